// Walks over one term. All skip what is known to be ground, and none recurses without a bound.
#pragma once

#include <span>

#include "runtime/machine/machine.h"
#include "runtime/terms/lists.h"

namespace mj {

// Copies the terms in place, with new variables that they share as before. The copies keep their
// present bindings through backtracking.
void CopyAll(Machine& m, std::span<Term> terms);
inline Term Copy(Machine& m, Term term) {
  term = Deref(term);
  if (IsOpen(term)) CopyAll(m, {&term, 1});
  return term;
}

bool IsCyclicSlowly(Machine& m, Term term);
inline bool IsCyclic(Machine& m, Term term) { return IsOpen(term) && IsCyclicSlowly(m, term); }

bool IsGround(Machine& m, Term term);

// The values of a template's slots during one use of it.
class SlotValues {
 public:
  Term& operator[](Term slot) {
    if (SlotNumber(slot) >= values_.size()) values_.resize(SlotNumber(slot) + 1, kNone);
    return values_[SlotNumber(slot)];
  }

 private:
  absl::InlinedVector<Term, 16> values_;
};

// A heap term from a template. Slots with no value yet become new variables.
Term Instantiate(Machine& m, Term stored, SlotValues& slots);
inline Term Instantiate(Machine& m, Term stored) {
  SlotValues slots;
  return Instantiate(m, stored, slots);
}
// Unifies with a template, building only the parts of it that a variable takes.
bool UnifyWithTemplate(Machine& m, Term term, Term stored, SlotValues& slots);

}  // namespace mj
