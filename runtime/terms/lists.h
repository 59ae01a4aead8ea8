// Reading expressions as lists.
#pragma once

#include <absl/container/inlined_vector.h>

#include "runtime/terms/term.h"

namespace mj {

using Terms = absl::InlinedVector<Term, 8>;

// Calls `visit` on each element, dereferenced, and returns what ends the list: () for a proper
// one, an unbound variable for a partial one, kNone for a cyclic one.
template <class Visit>
Term ForEachElement(Term list, Visit visit) {
  // Brent's method. Only a step through a variable can close a cycle.
  Term landmark = kNone;
  size_t steps = 0;
  for (list = Deref(list); IsCons(list);) {
    visit(Deref(Head(list)));
    list = Tail(list);
    if (!IsVariable(list)) continue;
    list = Deref(list);
    if (list == landmark) return kNone;
    if (std::has_single_bit(++steps)) landmark = list;
  }
  return list;
}

inline Term EndOfList(Term list) {
  return ForEachElement(list, [](Term) {});
}
inline bool IsList(Term t) { return EndOfList(t) == kNil; }

// Appends the elements to `out`, and returns what ends the list.
template <class Out>
Term Elements(Term list, Out& out) {
  for (; IsCons(list) && !IsOpen(list); list = Tail(list)) {
    if (IsFlat(list)) {
      for (size_t i = FlatWords(list).size(); i-- > 0;) out.push_back(Words(list)[i]);
      return kNil;
    }
    out.push_back(Head(list));
  }
  if (list == kNil) return kNil;
  return ForEachElement(list, [&out](Term element) { out.push_back(element); });
}

// The elements of a proper list that starts with `head` and has `size` elements in all.
inline bool IsForm(Term t, Term head, size_t size, Terms& parts) {
  t = Deref(t);
  if (!IsCons(t) || Deref(Head(t)) != head) return false;
  parts.clear();
  return Elements(t, parts) == kNil && parts.size() == size;
}

// The elements of a proper list, and none for any other term.
inline Terms PartsOf(Term t) {
  Terms parts;
  if (Elements(t, parts) != kNil) parts.clear();
  return parts;
}

}  // namespace mj
