// Unification for the patterns of equations, `let` and `case`, where a handle that reads as an
// expression matches one. A variable still takes the handle itself.
#pragma once

#include "runtime/machine/unify.h"

namespace mj {

// Is a handle anywhere in it? False while no handle of this engine reads as an expression.
bool HoldsHandle(const SharedState& shared, Term term);

// The second attempt, after Unify() has failed with the trail at this height before it.
bool UnifyThroughHandles(Machine& m, Term a, Term b, uint64_t height);

// A failure may leave bindings, which backtracking undoes.
inline bool UnifyPattern(Machine& m, Term a, Term b) {
  const uint64_t height = m.trail_height;
  return Unify(m, a, b) || UnifyThroughHandles(m, a, b, height);
}
// Leaves no binding when it fails.
inline bool TryUnifyPattern(Machine& m, Term a, Term b) {
  const uint64_t height = m.trail_height;
  if (UnifyPattern(m, a, b)) return true;
  m.Undo(height);
  return false;
}

// True if a term is the ground `constant`, kUndecided if UnifyPattern() may yet hold, else false.
Outcome MatchConstant(Machine& m, Term term, Term constant);

}  // namespace mj
