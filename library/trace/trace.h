// Shows the calls and answers of the functions that Options::traced names, and records those of
// all functions for a program that asks.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <optional>
#include <string>
#include <vector>

#include "runtime/program/runtime.h"

namespace mj {

class Tracer final : public Extension {
 public:
  explicit Tracer(Runtime& runtime);

  // Returns whether the name is now traced.
  bool Toggle(const std::string& name);
  void Set(const std::string& name, bool on);
  std::vector<std::string> NotCalled() const;

 private:
  struct Recording {
    Term names;  // A list, or a symbol for all.
    size_t most;
    Terms events;  // Stored terms.
  };

  Term Intercept(Machine& m, const Interception& call);
  void Trace(Marker& marker) const override {
    for (const Term name : called_) marker.Mark(name);
    if (!recording_) return;
    marker.Mark(recording_->names);
    for (const Term event : recording_->events) marker.Mark(event);
  }

  // The builtins. A record is (DEPTH SERIAL CELL), where the cell says if the call has answered.
  Outcome Call(Machine& m, const Term* args);
  Outcome NewestChoice(Machine& m, const Term* args);
  Outcome Answer(Machine& m, const Term* args);
  Outcome Resume(Machine& m, const Term* args);
  Outcome End(Machine& m, const Term* args);
  Outcome StartRecording(Machine& m, const Term* args);
  Outcome StopRecording(Machine& m, const Term* args);

  bool Shows(Machine& m, Term name) const;
  void Note(Machine& m, size_t depth, std::string_view kind, Term call, Term answer = kNil);
  void Write(size_t depth, std::string_view text) const;

  Runtime& runtime_;
  // For each thread, Machine::serial at the start of each running call, outermost first.
  absl::flat_hash_map<const Machine*, std::vector<int64_t>> running_;
  absl::flat_hash_set<Term> called_;
  std::optional<Recording> recording_;
};

}  // namespace mj
