// Integer relations that wait until enough of their parts is known.
//
// A waiting relation marks its variables. The unification that binds one of them solves what it
// can, or fails, so no other code has to know. Backtracking takes all of it back.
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

// The result for two integers, or kFail if they have none, or kLeave if it is too large.
// A comparison gives 0 if it holds.
Term Solve(Machine& m, Relation relation, Term a, Term b);
// Each part is an integer or a variable. Returns false, perhaps with bindings, if it cannot hold.
bool Constrain(Machine& m, Relation relation, Term a, Term b, Term result);

// A copy of an answer is free of relations, so these go with it as a list of plain terms.
Term WaitingRelations(Machine& m);
// Those that wait now and were not among `before`.
Term RelationsSince(Machine& m, Term before);
// Adds a copy of such a list. Returns false, perhaps with bindings, if it cannot hold.
bool ResumeRelations(Machine& m, Term relations);
// Until backtracking brings them back.
void SetRelationsAside(Machine& m);

bool PropagateSlowly(Machine& m, uint64_t height);
// Follows up the bindings made since the trail had this height, with the occurs check if it is on.
inline bool Propagate(Machine& m, uint64_t height) {
  return !m.ChecksBindings() || PropagateSlowly(m, height);
}

}  // namespace mj
