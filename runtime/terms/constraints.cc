#include "runtime/terms/constraints.h"

#include <absl/container/flat_hash_set.h>

#include "runtime/terms/copy.h"
#include "runtime/terms/numbers.h"
#include "runtime/terms/unify.h"

namespace mj {
namespace {

// In a variable's serial number, below the number.
constexpr uint64_t kConstrained = 4;

enum class Outcome : uint8_t { kFails, kWaits, kHolds };

Term Apply(Term (*operation)(Machine&, const Term*), Machine& m, Term a, Term b) {
  return operation(m, std::array{a, b}.data());
}

Term Quotient(Machine& m, Term a, Term b, bool floored) {
  if (b == Int(0)) return kFail;
  Big quotient;
  (floored ? mpz_fdiv_q : mpz_tdiv_q)(quotient.get(), BigView(a).get(), BigView(b).get());
  return quotient.ToTerm(m);
}

// The caller is already going over every relation, so this does not start another round.
Outcome Equate(Machine& m, Term part, Term value) {
  if (IsStatus(value)) return Outcome::kFails;
  if (!IsVariable(part)) return Identical(m, part, value) ? Outcome::kHolds : Outcome::kFails;
  if (part != value) m.Bind(part, value);
  return Outcome::kHolds;
}

// unknown * known = product
Outcome Factor(Machine& m, Term unknown, Term known, Term product) {
  if (known == Int(0)) return Equate(m, product, Int(0));
  if (IsVariable(product)) return Outcome::kWaits;
  if (Apply(Modulo, m, product, known) != Int(0)) return Outcome::kFails;
  return Equate(m, unknown, Apply(Divide, m, product, known));
}

Outcome Sum(Machine& m, Term a, Term b, Term sum) {
  if (!IsVariable(a) && !IsVariable(b)) return Equate(m, sum, Apply(Add, m, a, b));
  if (IsVariable(sum)) {
    return a == sum ? Equate(m, b, Int(0)) : b == sum ? Equate(m, a, Int(0)) : Outcome::kWaits;
  }
  if (a == b) return Factor(m, a, Int(2), sum);
  if (IsVariable(a)) std::swap(a, b);
  return IsVariable(a) ? Outcome::kWaits : Equate(m, b, Apply(Subtract, m, sum, a));
}

Outcome Step(Machine& m, Relation relation, Term a, Term b, Term result) {
  for (const Term part : {a, b, result}) {
    if (!IsVariable(part) && !IsInteger(part)) return Outcome::kFails;
  }
  if (!IsVariable(a) && !IsVariable(b)) return Equate(m, result, Solve(m, relation, a, b));
  if (relation == Relation::kSum) return Sum(m, a, b, result);
  if (relation == Relation::kDifference) return Sum(m, result, b, a);
  if (relation >= Relation::kLess) return a == b ? Outcome::kFails : Outcome::kWaits;
  if (relation >= Relation::kFlooredQuotient && relation <= Relation::kModulo) {
    return b == Int(0) ? Outcome::kFails : Outcome::kWaits;
  }
  if (IsVariable(a)) std::swap(a, b);
  if (IsVariable(a)) return Outcome::kWaits;
  if (relation == Relation::kProduct) return Factor(m, b, a, result);
  if (IsVariable(result) || Identical(m, a, result)) return Outcome::kWaits;
  const bool beyond = (CompareNumbers(a, result) > 0) == (relation == Relation::kMinimum);
  return beyond ? Equate(m, b, result) : Outcome::kFails;
}

void SetWaiting(Machine& m, Term relations) {
  m.PushRow(m.constraints, relations);
  m.trail_capacity = 0;
}

// Goes over `relations`, each a list (RELATION A B RESULT), until nothing more is bound.
bool Settle(Machine& m, Term relations) {
  for (uint64_t height = UINT64_MAX; height != m.trail_height;) {
    height = m.trail_height;
    Term waiting = kNil;
    for (; relations != kNil; relations = Tail(relations)) {
      Terms parts;
      Elements(Head(relations), parts);
      const auto relation = static_cast<Relation>(IntValue(parts[0]));
      const Outcome outcome = Step(m, relation, Plain(parts[1]), Plain(parts[2]), Plain(parts[3]));
      if (outcome == Outcome::kFails) return false;
      if (outcome == Outcome::kHolds) continue;
      waiting = m.Cons(Head(relations), waiting);
      for (const Term part : parts) {
        if (IsVariable(part)) Words(part)[1] = Term{Bits(Words(part)[1]) | kConstrained};
      }
    }
    relations = waiting;
  }
  SetWaiting(m, relations);
  return true;
}

}  // namespace

Term Solve(Machine& m, Relation relation, Term a, Term b) {
  switch (relation) {
    case Relation::kSum:
      return Apply(Add, m, a, b);
    case Relation::kDifference:
      return Apply(Subtract, m, a, b);
    case Relation::kProduct:
      return Apply(Multiply, m, a, b);
    case Relation::kFlooredQuotient:
    case Relation::kQuotient:
      if (IsInt(a) && IsInt(b) && IntValue(a) >= 0 && IntValue(b) > 0)
        return Int(IntValue(a) / IntValue(b));
      return Quotient(m, a, b, relation == Relation::kFlooredQuotient);
    case Relation::kModulo:
      return b == Int(0) ? kFail : Apply(Modulo, m, a, b);
    case Relation::kMinimum:
      return Apply(Minimum, m, a, b);
    case Relation::kMaximum:
      return Apply(Maximum, m, a, b);
    case Relation::kLess:
      return CompareNumbers(a, b) < 0 ? Int(0) : kFail;
    case Relation::kGreater:
      return CompareNumbers(a, b) > 0 ? Int(0) : kFail;
    case Relation::kUnequal:
      return CompareNumbers(a, b) != 0 ? Int(0) : kFail;
  }
}

bool Constrain(Machine& m, Relation relation, Term a, Term b, Term result) {
  return Settle(
      m, m.Cons(m.List({Int(static_cast<int>(relation)), a, b, result}), WaitingRelations(m)));
}

Term WaitingRelations(Machine& m) {
  const Term rows = Machine::LiveRows(m.constraints);
  return rows == kNil ? kNil : Tail(Head(rows));
}

Term RelationsSince(Machine& m, Term before) {
  absl::flat_hash_set<Term> old;
  ForEachElement(before, [&](Term one) { old.insert(one); });
  Term added = kNil;
  ForEachElement(WaitingRelations(m), [&](Term one) {
    if (!old.contains(one)) added = m.Cons(one, added);
  });
  return added;
}

bool ResumeRelations(Machine& m, Term relations) {
  Terms added;
  Elements(relations, added);
  return added.empty() || Settle(m, m.List(added, WaitingRelations(m)));
}

void SetRelationsAside(Machine& m) {
  if (WaitingRelations(m) != kNil) SetWaiting(m, kNil);
}

bool PropagateSlowly(Machine& m, uint64_t height) {
  const auto is_cyclic = [&m](Term t) { return IsCyclic(m, t); };
  if (m.occurs_check && std::any_of(m.trail + height, m.trail + m.trail_height, is_cyclic))
    return false;
  const auto is_constrained = [](Term t) { return (Bits(Words(t)[1]) & kConstrained) != 0; };
  return std::none_of(m.trail + height, m.trail + m.trail_height, is_constrained) ||
         Settle(m, WaitingRelations(m));
}

}  // namespace mj
