// Runs a function and hands out its answers one at a time.
//
// A query is the bottom of the native stack. It resumes heap frames, backtracks, unwinds errors
// and does the work of safepoints. Queries nest, but only while the machine is at a safepoint.
#pragma once

#include <span>

#include "runtime/machine/machine.h"

namespace mj {

// What a builtin that runs at a safepoint returns to have its query stop for now. The query's next
// step calls it again with the same arguments, perhaps on another thread.
constexpr Outcome kSuspended = kNone;

class Query {
 public:
  // The code around a nested query expects no other machine to run meanwhile, unless it says so.
  enum class Sharing : uint8_t { kIfOutermost, kAllowed };

  Query(Machine& m, Version& version, std::span<const Term> arguments,
        Sharing sharing = Sharing::kIfOutermost);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  // Undoes the query's bindings.
  ~Query();

  // The next answer, valid until the machine runs again. kFail when there are no more. kUnwind
  // after an error, which Machine::error describes and Machine::RaiseAgain() passes on.
  // kSuspended if a builtin has returned that.
  Outcome Next();

 private:
  // What the machine does first in this step.
  Outcome Begin();
  Outcome Run(Outcome result);
  Outcome RunPending();
  // Moves to the nearest catch. Returns false if this query has none.
  bool FindCatch();

  Machine& m_;
  Root floor_;
  Version* start_;
  bool is_atomic_;
  bool is_suspended_ = false;
};

// Does the work that waits for a safepoint. The machine is at a safepoint. Returns false if that
// raised. The machine is exclusive before and after.
bool Poll(Machine& m);

}  // namespace mj
