// Translator rules: functions that run while their caller is compiled.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "runtime/program/program.h"

namespace mj {

class Rules {
 public:
  bool Has(Term name) const { return !rules_.empty() && rules_.contains(name); }
  void Add(Term name) { rules_.try_emplace(name); }
  void Remove(Term name) { rules_.erase(name); }
  void Trace(Marker&) const {}

 private:
  absl::flat_hash_map<Term, int> rules_;
};

void AddRuleBuiltins(Program& program);

}  // namespace mj
