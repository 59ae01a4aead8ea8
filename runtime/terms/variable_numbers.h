// Numbers the unbound variables of a term, in the order in which they are met.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "runtime/terms/term.h"

namespace mj {

class VariableNumbers {
 public:
  uint32_t NumberOf(Term variable);
  uint32_t size() const { return static_cast<uint32_t>(variables_.size()); }
  Term operator[](uint32_t number) const { return variables_[number]; }

 private:
  std::vector<Term> variables_;
  absl::flat_hash_map<Term, uint32_t> numbers_;  // Only once a scan would be slow.
};

}  // namespace mj
