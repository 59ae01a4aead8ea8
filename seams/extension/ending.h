// The end of an engine's work: an exit that running code asks for, errors that nobody has seen,
// and the closing of what lies outside the process's memory.
//
// Engine::Close() notifies Hooks::engine_ending, which stops the threads, and then `closing`.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "frontend/reader/sources.h"
#include "runtime/program/runtime.h"

namespace mj {

// A plugin asks for an exit by raising the signal (metta_control_signal exit STATUS). Given a whole
// (Error FORMAL CONTEXT), this is that status, or nothing for any other error.
std::optional<int> ExitStatusIn(Machine& m, Term error);

class Ending final : public Extension {
 public:
  explicit Ending(Sources& sources) : sources_(sources) {}

  // Keeps the report of the error that `m` has just raised, which no code is left to take. The
  // command prints it, and its status is then not 0.
  void ReportError(Machine& m);
  std::string TakeReports() { return std::exchange(reports_, {}); }

  // No MeTTa code runs from here on. The process may end without destroying the runtime.
  Handlers<void()> closing;

 private:
  Sources& sources_;
  std::string reports_;
};

}  // namespace mj
