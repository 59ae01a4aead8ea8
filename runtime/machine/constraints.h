// Relations that wait until enough of their parts is known, and the domains that they narrow.
//
// A variable on which a relation waits is bound to a constrained one, which has its relations and
// its domain (an attributed variable, in Prolog's words). The unification that binds it wakes only
// those, and solves what it can or fails, so no other code has to know. Backtracking takes all of
// it back, and a relation is freed with its variables.
#pragma once

#include "runtime/machine/domain.h"

namespace mj {

// Relates A, B and RESULT. From kZero on there is no result, and the part is 0.
enum class Relation : uint8_t {
  kSum,
  kDifference,
  kProduct,
  kFlooredQuotient,
  kQuotient,
  kModulo,
  kMinimum,
  kMaximum,
  // A is (FACTOR PART FACTOR PART...), and B a constant. These say what their total is.
  kZero,
  kAtMostZero,
  kNonZero,
  kAllDifferent,  // A is a list of integers.
  kDistinct,      // Any two terms, whatever values the variables in the list RESULT have.
  kIn,            // B is a Domain.
};

struct Comparison {
  std::string_view name;
  Relation relation;  // Of sign * (A - B) + constant.
  int sign;
  int constant;
};
inline constexpr std::array<Comparison, 6> kComparisons{{{"#=", Relation::kZero, 1, 0},
                                                         {"#\\=", Relation::kNonZero, 1, 0},
                                                         {"#<", Relation::kAtMostZero, 1, 1},
                                                         {"#=<", Relation::kAtMostZero, 1, 0},
                                                         {"#>", Relation::kAtMostZero, -1, 1},
                                                         {"#>=", Relation::kAtMostZero, -1, 0}}};

// Such a sum's factors are no larger, so that its bounds cannot overflow.
constexpr int64_t kMostFactor = int64_t{1} << 40;

// The result for two integers, or kFail if they have none, or kUnwind if it is too large.
Outcome Solve(Machine& m, Relation relation, Term a, Term b);
// Returns false, perhaps with bindings, if it cannot hold.
bool Constrain(Machine& m, Relation relation, Term a, Term b, Term result = Int(0));
// The same, but it then leaves no binding.
bool TryConstrain(Machine& m, Relation relation, Term a, Term b);
// Of an integer or a variable.
Domain DomainOf(Machine& m, Term part);

// A plain copy of a term is free of relations, so these go with it as a list of (KIND A B RESULT):
// those that wait on its variables, directly or through others. With `since`, only those made at or
// after that Machine::serial.
Term WaitingRelations(Machine& m, Term term, int64_t since = 0);
// Adds a copy of such a list. Returns false, perhaps with bindings, if it cannot hold.
bool ResumeRelations(Machine& m, Term relations);
// The term with its relations, if it has any, under a head that no program can spell. They are
// those of `variables` too.
Term PackRelations(Machine& m, Term term, Term variables = kNil);
// The term in a copy of that, or kFail.
Outcome UnpackRelations(Machine& m, Term packed);
// No present relation wakes or is listed, until backtracking brings them back.
void SetRelationsAside(Machine& m);

bool PropagateSlowly(Machine& m, uint64_t height);
// Follows up the bindings made since the trail had this height, with the occurs check if it is on.
inline bool Propagate(Machine& m, uint64_t height) {
  return !m.ChecksBindings() || PropagateSlowly(m, height);
}

}  // namespace mj
