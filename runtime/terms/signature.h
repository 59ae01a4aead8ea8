// A filter for unification: most terms that cannot unify differ in their signatures.
#pragma once

#include <span>

#include "runtime/terms/term.h"

namespace mj {

// A few bits about each of the first columns of a row or a pattern: what it is, and what its first
// elements are. Most rows with variables that cannot unify fail this one comparison.
struct Signature {
  static Signature Of(std::span<const Term> columns);
  bool Admits(const Signature& other) const {
    return ((bits ^ other.bits) & known & other.known) == 0;
  }

  uint64_t bits = 0;
  uint64_t known = 0;
};

}  // namespace mj
