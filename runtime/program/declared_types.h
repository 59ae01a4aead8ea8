// What &self declares about symbols, kept where a type check can reach it in one probe.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <span>

#include "runtime/terms/term.h"

namespace mj {

class DeclaredTypes {
 public:
  // Both terms are those of a row of Program::declarations(), which keeps them alive.
  void Add(Term subject, Term type) {
    if (IsSymbol(subject)) {
      types_[subject].push_back(type);
    } else {
      ++other_subjects_;
    }
  }
  void Remove(Term subject, Term type) {
    if (IsSymbol(subject)) {
      auto& types = types_[subject];
      types.erase(std::ranges::find(types, type));
      if (types.empty()) types_.erase(subject);
    } else {
      --other_subjects_;
    }
  }

  // Is every declaration about a symbol?
  bool IsComplete() const { return other_subjects_ == 0; }
  std::span<const Term> Of(Term symbol) const {
    const auto found = types_.find(symbol);
    return found == types_.end() ? std::span<const Term>() : found->second;
  }

 private:
  absl::flat_hash_map<Term, absl::InlinedVector<Term, 1>> types_;
  size_t other_subjects_ = 0;
};

}  // namespace mj
