// What the atoms of a large table have in common, and its rows therefore leave out.
//
// A layout is a stored expression of symbols, with kField wherever the atoms differ:
//
//   atom     (binds (protein P1) (protein P2) 7)
//   layout   (binds (protein 0)  (protein 0)  0)
//   row                      P1           P2  7
//
// So a nested expression is never stored, and its parts are columns like any other.
#pragma once

#include <span>

#include "runtime/machine/machine.h"
#include "runtime/terms/lists.h"

namespace mj {

class Store;

constexpr Term kField = Int(0);
// In the place of a layout: the row has each element of its atom.
constexpr Term kWhole = kNone;
constexpr size_t kMostFields = 40;
using Fields = std::array<Term, kMostFields>;

// Equations and declarations stay whole, since the program reads their rows.
bool MayHaveLayout(Term head, size_t length);
// The most that two atoms or layouts share, given their elements. They have one head and length.
Term CommonLayout(Store& store, std::span<const Term> a, std::span<const Term> b);
// Could CommonLayout() have given this stored term?
bool IsLayout(Store& store, Term term);
// Of a layout, or of any place in one.
uint32_t CountFields(Term place);

// Writes an atom's row. False if the atom does not fit.
bool Pack(Term layout, std::span<const Term> elements, Term* row);
// What stands at a place of the layout, made by a machine or the store from the next fields.
template <class Maker>
Term Unpack(Maker& maker, Term place, const Term*& fields) {
  if (!IsCons(place)) return place == kField ? *fields++ : place;
  Terms parts;
  for (; place != kNil; place = Tail(place)) {
    const Term part = Head(place);
    parts.push_back(part == kField ? *fields++ : IsCons(part) ? Unpack(maker, part, fields) : part);
  }
  return maker.List(std::span<const Term>(parts));
}
inline Term AtomOf(Machine& m, Term layout, std::span<const Term> row) {
  const Term* fields = row.data();
  return layout != kWhole ? Unpack(m, layout, fields) : m.List(row);
}
// A stored row, as it is in a more general layout. Or in any that it fits, if it is whole.
Terms Repack(Store& store, Term from, std::span<const Term> row, Term to);

// A pattern for atoms, as one for the rows of a layout.
//
// A *hole* is a place where the pattern has a variable or an output. Its fields become outputs,
// from which FillHoles() makes its value.
struct RowPattern {
  RowPattern(Term layout, std::span<const Term> elements);

  std::span<const Term> fields() const { return {fields_.data(), width_}; }
  // What FillHoles() takes, or () if the outputs are right as they are.
  Term HolesToFill(Machine& m) const { return needs_filling_ ? m.List(holes_) : kNil; }

  bool may_match;

 private:
  Fields fields_;
  size_t width_;
  absl::InlinedVector<Term, 16>
      holes_;  // For each, its place and its variable, or () for an output.
  bool needs_filling_ = false;
};

// Turns the outputs of a row, in Machine::args, into the pattern's outputs and bindings.
bool FillHoles(Machine& m, Term holes);

}  // namespace mj
