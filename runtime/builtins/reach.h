// What a restricted space without the `process` grant can see: its own atoms and its own state.
#pragma once

#include <absl/strings/str_cat.h>

#include "runtime/builtins/capabilities.h"
#include "runtime/program/runtime.h"

namespace mj {

// Returns false after raising. A null space is one that does not exist.
inline bool PermitsReading(Machine& m, const Space* space, std::string_view operation) {
  return space == m.runtime.confined_to || space == &m.runtime.program.declarations() ||
         Permits(m, Capability::kProcess, operation);
}

class OwnStateCells final : public Extension {
 public:
  explicit OwnStateCells(Runtime& runtime) : states_(runtime.states) {}

  // The name under which a cell is kept, or kUnwind.
  Outcome NameOf(Machine& m, Term name, std::string_view operation) {
    if (!anonymous_.empty()) [[unlikely]] {
      if (const auto found = anonymous_.find(name); found != anonymous_.end()) return found->second;
    }
    if (m.runtime.confined_to == nullptr) [[likely]] {
      return name;
    }
    return Confined(m, name, operation);
  }

  // The name of a cell that goes with the last term that mentions it.
  Term NewAnonymous(Machine& m) {
    const Term name = m.runtime.symbols.Private(absl::StrCat("state-#", ++last_anonymous_));
    anonymous_.emplace(name, Int(last_anonymous_));
    return name;
  }
  bool IsAnonymous(Term name) const { return anonymous_.contains(name); }

  void Trace(Marker& marker) const override {
    for (const auto& [key, own] : names_) {
      marker.Mark(key.second);
      marker.Mark(own);
    }
  }
  void ForgetUnmarked(const Marker& marker) override {
    absl::erase_if(anonymous_, [&](const auto& entry) {
      if (marker.HasSymbol(SymbolId(entry.first))) return false;
      states_.Erase(entry.second);
      return true;
    });
    absl::erase_if(names_, [this](const auto& entry) {
      if (entry.first.first->marked) return false;
      states_.Erase(entry.second);
      return true;
    });
  }

 private:
  [[gnu::noinline]] Outcome Confined(Machine& m, Term name, std::string_view operation) {
    const Space* space = m.runtime.confined_to;
    if ((space->grants & GrantBit(Capability::kProcess)) != 0) {
      return Permits(m, Capability::kProcess, operation) ? name : kUnwind;
    }
    const auto [own, added] = names_.try_emplace({space, name});
    if (added) own->second = m.runtime.symbols.Private("state");
    return own->second;
  }

  StateCells& states_;
  absl::flat_hash_map<std::pair<const Space*, Term>, Term> names_;
  absl::flat_hash_map<Term, Term> anonymous_;  // Each is kept under a number.
  int64_t last_anonymous_ = 0;
};

}  // namespace mj
