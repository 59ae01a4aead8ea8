// Walks over one term. None recurses without a bound, and a part that is shared costs only once.
#pragma once

#include <span>

#include "runtime/machine/machine.h"
#include "runtime/terms/lists.h"
#include "runtime/terms/sharing.h"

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

// A lower bound on the bytes of a term's text, which repeats each shared part.
// The count stops once it has passed `most`. Strings and big integers count by their bytes.
size_t LeastTextSize(Term term, size_t most);

// Calls `visit`, from left to right, on what is not compound in a term and on the names of its
// partial applications. One in a shared part may be visited once or several times.
template <bool kSkipsGround = false, class Visit>
void ForEachLeaf(Term term, Visit visit) {
  SharedParts<Term> shared;
  for (Terms work{term}; !work.empty();) {
    const Term t = Deref(work.back());
    work.pop_back();
    if (kSkipsGround && !IsOpen(t)) continue;
    if (!IsCompound(t)) {
      visit(t);
    } else if (shared.Meet(t) != Meeting::kAgain) {
      work.insert(work.end(), {SecondPart(t), FirstPart(t)});
    }
  }
}
template <class Visit>
void ForEachVariable(Term term, Visit visit) {
  ForEachLeaf</*kSkipsGround=*/true>(term, visit);
}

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

  // Most templates are small, and plain recursion is quickest for them. It has this many steps.
  int quick_steps = 1024;
  SharedParts<Term, Term> copies;  // Of the template's parts, after that.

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
// The same for the columns of a row, which share their slots.
inline Terms InstantiateAll(Machine& m, std::span<const Term> columns) {
  Terms values;
  SlotValues slots;
  for (const Term column : columns) {
    values.push_back(IsOpen(column) ? Instantiate(m, column, slots) : column);
  }
  return values;
}
// Unifies with a template, building only the parts of it that a variable takes.
bool UnifyWithTemplate(Machine& m, Term term, Term stored, SlotValues& slots);

}  // namespace mj
