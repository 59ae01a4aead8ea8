// Walks over two terms at once. None recurses without a bound, all end on cyclic terms, and a part
// that is shared costs only once.
#pragma once

#include <compare>

#include "runtime/machine/machine.h"

namespace mj {

bool UnifySlowly(Machine& m, Term a, Term b);
// For a trial that is undone: no relation hears of it.
bool UnifyWithoutWaking(Machine& m, Term a, Term b);
bool IdenticalSlowly(Machine& m, Term a, Term b);

// No occurs check. A failure may leave bindings, which backtracking undoes.
inline bool Unify(Machine& m, Term a, Term b) {
  return a == b || (!(IsCanonical(a) && IsCanonical(b)) && UnifySlowly(m, a, b));
}
// The meaning of `==`. It also compares templates, slot by slot.
inline bool Identical(Machine& m, Term a, Term b) {
  return a == b || (!(IsCanonical(a) && IsCanonical(b)) && IdenticalSlowly(m, a, b));
}

// Leaves no binding when it fails.
inline bool TryUnify(Machine& m, Term a, Term b) {
  if (!IsOpen(a) && !IsOpen(b)) return Identical(m, a, b);
  const uint64_t height = m.trail_height;
  if (Unify(m, a, b)) return true;
  m.Undo(height);
  return false;
}
// Leaves no binding at all.
inline bool Unifiable(Machine& m, Term a, Term b) {
  if (!IsOpen(a) && !IsOpen(b)) return Identical(m, a, b);
  const uint64_t height = m.trail_height;
  const bool unifies = Unify(m, a, b);
  m.Undo(height);
  return unifies;
}

// Equal up to a renaming of variables.
bool Variant(Machine& m, Term a, Term b);
// The order of `sort-atom`: variables, numbers, strings, (), symbols, expressions, partials.
std::strong_ordering Compare(Machine& m, Term a, Term b);

enum class HashBy : uint8_t {
  kName,      // Equal for variants, in every process.
  kIndex,     // Equal for variants. Quicker, but it lasts only while something holds the symbols.
  kIdentity,  // As kIndex, but tells variables apart. It lasts until a binding or a collection.
};
uint64_t HashTerm(Machine& m, Term term, HashBy by = HashBy::kIndex);

}  // namespace mj
