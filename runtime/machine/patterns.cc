#include "runtime/machine/patterns.h"

#include <absl/container/flat_hash_set.h>

#include "runtime/machine/shared_state.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/lists.h"

namespace mj {
namespace {

bool IsExpression(Term t) { return IsCons(t) || t == kNil; }

// Saves making the elements of a long handle for a pattern that cannot take them.
bool MayHaveLength(Term pattern, int64_t length) {
  if (length < 0) return true;
  for (; IsCons(pattern) && length > 0; --length) pattern = Deref(Tail(pattern));
  return IsVariable(pattern) || IsHandle(pattern) || (pattern == kNil && length == 0);
}

// A unification cannot raise, so an error in a handle's callback ends the run at the next
// safepoint.
Outcome ElementsOf(Machine& m, Term handle) {
  const Outcome elements = Handle::Of(handle).Elements(m);
  if (elements == kUnwind) {
    m.postponed_error = "a pattern could not read the elements of a handle: " + m.error.message;
    m.RequestSafepoint();
  }
  return elements;
}

}  // namespace

bool HoldsHandle(const SharedState& shared, Term term) {
  if (!shared.handles_have_elements) return false;
  absl::flat_hash_set<Term> seen;
  for (Terms work{term}; !work.empty();) {
    const Term t = Deref(work.back());
    work.pop_back();
    if (IsHandle(t)) return true;
    if (IsCons(t) && seen.insert(t).second) work.insert(work.end(), {Tail(t), Head(t)});
  }
  return false;
}

bool UnifyThroughHandles(Machine& m, Term a, Term b, uint64_t height) {
  if (!m.shared.handles_have_elements) [[likely]] {
    return false;
  }
  m.Undo(height);
  // Only a walk this long can be going round a cycle.
  constexpr int kStepsOnTrust = 64;
  absl::flat_hash_set<std::pair<Term, Term>> seen;
  absl::InlinedVector<std::pair<Term, Term>, 8> work{{a, b}};
  for (int steps = 0; !work.empty(); ++steps) {
    Term x = Deref(work.back().first);
    Term y = Deref(work.back().second);
    work.pop_back();
    if (x == y || (steps > kStepsOnTrust && !seen.emplace(x, y).second)) continue;
    if (IsHandle(y)) std::swap(x, y);
    if (IsHandle(x) && IsExpression(y)) {
      if (!MayHaveLength(y, Handle::Of(x).Length())) return false;
      const Outcome elements = ElementsOf(m, x);
      if (IsStatus(elements)) return false;
      x = *elements;
    }
    if (IsCons(x) && IsCons(y)) {
      work.emplace_back(Tail(x), Tail(y));
      work.emplace_back(Head(x), Head(y));
    } else if (!Unify(m, x, y)) {
      return false;
    }
  }
  return true;
}

Outcome MatchConstant(Machine& m, Term term, Term constant) {
  if (Identical(m, term, constant)) return kTrue;
  if (!IsOpen(term) && !m.shared.handles_have_elements) return kFalse;
  const uint64_t height = m.trail_height;
  const bool unifies = UnifyPattern(m, term, constant);
  m.Undo(height);
  return unifies ? kUndecided : kFalse;
}

}  // namespace mj
