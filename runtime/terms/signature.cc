#include "runtime/terms/signature.h"

#include <algorithm>

namespace mj {

Signature Signature::Of(std::span<const Term> columns) {
  constexpr size_t kColumns = 4;
  constexpr int kElements = 3;
  Signature signature;
  // Four bits for an immediate term, or for the immediate that an expression starts with.
  const auto note = [&signature](Term t, size_t shift) {
    const bool nested = IsCons(t);
    if (nested) t = Deref(Head(t));
    if (!IsImmediate(t)) return;
    signature.bits |= (((Bits(t) >> 4) ^ (Bits(t) >> 8) ^ (nested ? 5 : 0)) & 15) << shift;
    signature.known |= uint64_t{15} << shift;
  };
  for (size_t column = 0; column < std::min(columns.size(), kColumns); ++column) {
    Term t = Deref(columns[column]);
    note(t, 16 * column);
    for (size_t i = 1; i <= kElements && IsCons(t); ++i) {
      t = Deref(Tail(t));
      if (IsCons(t)) note(Deref(Head(t)), 16 * column + 4 * i);
    }
  }
  return signature;
}

}  // namespace mj
