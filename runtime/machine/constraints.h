// Integer relations that wait until enough of their parts is known.
//
// A variable on which a relation waits is bound to a constrained one, which lists its relations (an
// attributed variable, in Prolog's words). The unification that binds it wakes only those, and
// solves what it can or fails, so no other code has to know. Backtracking takes all of it back, and
// a relation is freed with its variables.
#pragma once

#include "runtime/machine/machine.h"

namespace mj {

// Relates A, B and RESULT. The comparisons have no result.
enum class Relation : uint8_t {
  kSum,
  kDifference,
  kProduct,
  kFlooredQuotient,
  kQuotient,
  kModulo,
  kMinimum,
  kMaximum,
  kLess,
  kGreater,
  kUnequal,
};

// The result for two integers, or kFail if they have none, or kUnwind if it is too large.
// A comparison gives 0 if it holds.
Outcome Solve(Machine& m, Relation relation, Term a, Term b);
// Each part is an integer or a variable. Returns false, perhaps with bindings, if it cannot hold.
bool Constrain(Machine& m, Relation relation, Term a, Term b, Term result);

// A copy of a term is free of relations, so these go with it as a list of plain terms: those that
// wait on its variables, directly or through others. With `since`, only those made at or after
// that Machine::serial.
Term WaitingRelations(Machine& m, Term term, int64_t since = 0);
// Adds a copy of such a list. Returns false, perhaps with bindings, if it cannot hold.
bool ResumeRelations(Machine& m, Term relations);
// No present relation wakes or is listed, until backtracking brings them back.
void SetRelationsAside(Machine& m);

bool PropagateSlowly(Machine& m, uint64_t height);
// Follows up the bindings made since the trail had this height, with the occurs check if it is on.
inline bool Propagate(Machine& m, uint64_t height) {
  return !m.ChecksBindings() || PropagateSlowly(m, height);
}

}  // namespace mj
