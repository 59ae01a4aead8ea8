#include "runtime/spaces/sieve.h"

namespace mj {

// What lies too deep or too far along is not noted, and so narrows nothing.
void Sieve::Note(size_t outer, size_t element, Term t, int depth) {
  constexpr int kMostDepth = 5;
  constexpr size_t kMostPlaces = 128;
  if (element >= kMostElements || element > places_[outer].count) return;
  if (element == places_[outer].count) {
    if (places_.size() == kMostPlaces) return;
    places_[outer].elements[places_[outer].count++] = places_.size();
    places_.emplace_back();
  }
  if (IsSlot(t)) return;
  const size_t at = places_[outer].elements[element];
  const Rows row = Rows{1} << rows_;
  places_[at].fixed |= row;
  (IsCons(t) ? places_[at].expressions : places_[at].leaves[LeafClass(t)]) |= row;
  for (size_t i = 0; depth < kMostDepth && i < kMostElements && IsCons(t); ++i, t = Tail(t))
    Note(at, i, Head(t), depth + 1);
}

void Sieve::Append(std::span<const Term> columns) {
  for (size_t i = 0; i < columns.size(); ++i) Note(0, i, columns[i], 0);
  ++rows_;
}

Sieve::Rows Sieve::NarrowByElements(const Place& place, Term t, Rows rows) const {
  rows &= ~place.fixed | place.expressions;
  if ((rows & place.expressions) == 0) return rows;
  for (size_t i = 0; i < place.count && IsCons(t); ++i, t = Tail(t))
    rows = Narrow(places_[place.elements[i]], Deref(Head(t)), rows);
  return rows;
}

Sieve::Rows Sieve::Candidates(std::span<const Term> pattern) const {
  Rows rows = ~Rows{0} >> (kMostRows - rows_);
  for (size_t i = 0; i < places_[0].count; ++i) {
    if (pattern[i] != kNone) rows = Narrow(places_[places_[0].elements[i]], pattern[i], rows);
  }
  return rows;
}

}  // namespace mj
