// Picks the rows of a small table of rules that may unify with a pattern, in one walk over it.
//
// It lays the rows over one another as a single tree. Each place in the tree has sets of rows, one
// bit for each, by what they have there.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "runtime/terms/term.h"

namespace mj {

class Sieve {
 public:
  using Rows = uint64_t;
  static constexpr uint32_t kMostRows = 64;

  uint32_t rows() const { return rows_; }
  size_t bytes() const { return places_.capacity() * sizeof(Place); }
  void Append(std::span<const Term> columns);
  // Never leaves out a row that unifies. A column of kNone takes anything.
  Rows Candidates(std::span<const Term> pattern) const;

 private:
  static constexpr size_t kMostElements = 6;
  struct Place {
    Rows fixed = 0;  // They have no variable here or above.
    Rows expressions = 0;
    std::array<Rows, 16> leaves{};  // By LeafClass().
    uint8_t count = 0;
    std::array<uint8_t, kMostElements> elements{};  // The places inside.
  };

  static size_t LeafClass(Term t) { return IsBox(t) ? 0 : (Bits(t) * 0x9E3779B97F4A7C15) >> 60; }
  void Note(size_t outer, size_t element, Term t, int depth);
  Rows Narrow(const Place& place, Term t, Rows rows) const {
    if (IsCons(t)) return NarrowByElements(place, t, rows);
    return IsVariable(t) ? rows : rows & (~place.fixed | place.leaves[LeafClass(Plain(t))]);
  }
  Rows NarrowByElements(const Place& place, Term t, Rows rows) const;

  uint32_t rows_ = 0;
  std::vector<Place> places_{1};  // The first is the whole row.
};

}  // namespace mj
