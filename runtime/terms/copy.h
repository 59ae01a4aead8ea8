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
  // kNone if the slot has no value yet.
  Term& operator[](Term slot) {
    const uint32_t number = SlotNumber(slot);
    if (number >= first_.size()) [[unlikely]] {
      return Further(number);
    }
    if (((used_ >> number) & 1) == 0) first_[number] = kNone;
    used_ |= 1U << number;
    return first_[number];
  }

 private:
  Term& Further(uint32_t number);

  uint32_t used_ = 0;
  std::array<Term, 32> first_;
  std::vector<Term> rest_;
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
