#include "runtime/machine/constraints.h"

#include <absl/container/flat_hash_set.h>

#include "runtime/machine/arithmetic.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/unify.h"
#include "runtime/memory/store.h"

namespace mj {
namespace {

enum class Progress : uint8_t { kFails, kWaits, kHolds };

Outcome Apply(Outcome (*operation)(Machine&, const Term*), Machine& m, Term a, Term b) {
  return operation(m, std::array{a, b}.data());
}

Outcome Quotient(Machine& m, Term a, Term b, bool floored) {
  if (b == Int(0)) return kFail;
  Big quotient;
  (floored ? mpz_fdiv_q : mpz_tdiv_q)(quotient.get(), BigView(a).get(), BigView(b).get());
  return IntegerOf(m, quotient);
}

// The caller goes on to wake the relations of what this binds.
Progress Equate(Machine& m, Term part, Outcome value) {
  if (IsStatus(value)) return Progress::kFails;
  if (!IsVariable(part)) return Identical(m, part, *value) ? Progress::kHolds : Progress::kFails;
  if (part != value) m.Bind(part, *value);
  return Progress::kHolds;
}

// unknown * known = product
Progress Factor(Machine& m, Term unknown, Term known, Term product) {
  if (known == Int(0)) return Equate(m, product, Int(0));
  if (IsVariable(product)) return Progress::kWaits;
  if (Apply(Modulo, m, product, known) != Int(0)) return Progress::kFails;
  return Equate(m, unknown, Apply(Divide, m, product, known));
}

Progress Sum(Machine& m, Term a, Term b, Term sum) {
  if (!IsVariable(a) && !IsVariable(b)) return Equate(m, sum, Apply(Add, m, a, b));
  if (IsVariable(sum)) {
    return a == sum ? Equate(m, b, Int(0)) : b == sum ? Equate(m, a, Int(0)) : Progress::kWaits;
  }
  if (a == b) return Factor(m, a, Int(2), sum);
  if (IsVariable(a)) std::swap(a, b);
  return IsVariable(a) ? Progress::kWaits : Equate(m, b, Apply(Subtract, m, sum, a));
}

Progress Step(Machine& m, Relation relation, Term a, Term b, Term result) {
  for (const Term part : {a, b, result}) {
    if (!IsVariable(part) && !IsInteger(part)) return Progress::kFails;
  }
  if (!IsVariable(a) && !IsVariable(b)) return Equate(m, result, Solve(m, relation, a, b));
  if (relation == Relation::kSum) return Sum(m, a, b, result);
  if (relation == Relation::kDifference) return Sum(m, result, b, a);
  if (relation >= Relation::kLess) return a == b ? Progress::kFails : Progress::kWaits;
  if (relation >= Relation::kFlooredQuotient && relation <= Relation::kModulo) {
    return b == Int(0) ? Progress::kFails : Progress::kWaits;
  }
  if (IsVariable(a)) std::swap(a, b);
  if (IsVariable(a)) return Progress::kWaits;
  if (relation == Relation::kProduct) return Factor(m, b, a, result);
  if (IsVariable(result) || Identical(m, a, result)) return Progress::kWaits;
  const bool beyond = (CompareNumbers(a, result) > 0) == (relation == Relation::kMinimum);
  return beyond ? Equate(m, b, result) : Progress::kFails;
}

// A waiting relation is the list (KIND A B RESULT SOLVED). SOLVED is a variable that is bound once
// the relation holds, and whose serial number gives the relation's age.
struct Waiting {
  explicit Waiting(Term list) {
    for (Term* part : {&kind, &a, &b, &result, &solved}) {
      *part = Plain(Deref(Head(list)));
      list = Tail(list);
    }
  }
  bool IsActive(int64_t since) const {
    return IsVariable(solved) && VariableSerial(solved) >= since;
  }

  Term kind, a, b, result, solved;
};

// Machine::constraints has a row while any relation may be waiting. The newest row is the age
// below which relations are set aside.
std::optional<int64_t> OldestInForce(Machine& m) {
  const Term rows = Machine::LiveRows(m.constraints);
  return rows == kNil ? std::nullopt : std::optional(IntValue(Tail(Head(rows))));
}

void AddWaiter(Machine& m, Term variable, Term relation) {
  variable = Deref(variable);
  if (!IsVariable(variable)) return;
  if (!IsConstrained(variable)) {
    const Term cell = m.NewCell(kNil);
    Term* at = m.Allocate(4);
    at[0] = Tagged(at, tag::kVariable);
    at[1] = Term{Bits(Words(variable)[1]) | kConstrainedBit};
    at[2] = cell;
    at[3] = kNil;
    m.Bind(std::exchange(variable, at[0]), at[0]);
  }
  Term rows = CellContent(RelationsOf(variable));
  m.PushRow(rows, relation, VariableSerial(variable));
  m.SetCell(RelationsOf(variable), rows);
}

// Calls `visit` on the relations of a constrained variable until it returns false.
template <class Visit>
bool AllRelationsOf(Term variable, Visit visit) {
  Term rows = CellContent(RelationsOf(variable));
  for (Machine::LiveRows(rows); rows != kNil; rows = Tail(rows)) {
    if (!visit(Tail(Head(rows)))) return false;
  }
  return true;
}

// The variable has just been bound, to a value or to another variable.
bool Wake(Machine& m, Term variable, int64_t since) {
  return AllRelationsOf(variable, [&](Term relation) {
    const Waiting one(relation);
    if (!one.IsActive(since)) return true;
    const auto kind = static_cast<Relation>(IntValue(one.kind));
    const Progress progress = Step(m, kind, one.a, one.b, one.result);
    if (progress == Progress::kHolds) m.Bind(one.solved, kTrue);
    if (progress == Progress::kWaits) AddWaiter(m, variable, relation);
    return progress != Progress::kFails;
  });
}

// What it binds joins the end of the trail, which is therefore the work list.
bool WakeSince(Machine& m, uint64_t height) {
  const std::optional<int64_t> since = OldestInForce(m);
  for (; since && height < m.trail_height; ++height) {
    if (IsConstrained(m.trail[height]) && !Wake(m, m.trail[height], *since)) return false;
  }
  return true;
}

}  // namespace

Outcome Solve(Machine& m, Relation relation, Term a, Term b) {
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
  const uint64_t height = m.trail_height;
  const Progress progress = Step(m, relation, a, b, result);
  if (progress != Progress::kWaits) return progress == Progress::kHolds && WakeSince(m, height);
  if (!OldestInForce(m)) m.PushRow(m.constraints, Int(0));
  m.trail_capacity = 0;
  const Term waiting = m.List({Int(static_cast<int>(relation)), a, b, result, m.NewVariable()});
  for (const Term part : {a, b, result}) AddWaiter(m, part, waiting);
  return true;
}

Term WaitingRelations(Machine& m, Term term, int64_t since) {
  const std::optional<int64_t> oldest = OldestInForce(m);
  if (!oldest) return kNil;
  VariableNumbers reached;
  ForEachVariable(term, [&](Term variable) { reached.NumberOf(variable); });
  // A recursion that repeats a relation must not seem to have a new answer.
  absl::flat_hash_set<std::array<Term, 4>> distinct;
  Terms relations;
  for (uint32_t i = 0; i < reached.size(); ++i) {
    if (!IsConstrained(reached[i])) continue;
    AllRelationsOf(reached[i], [&](Term relation) {
      const Waiting one(relation);
      const std::array parts{one.kind, one.a, one.b, one.result};
      if (!one.IsActive(std::max(since, *oldest)) || !distinct.insert(parts).second) return true;
      relations.push_back(m.List(parts));
      for (const Term part : parts) {
        if (IsVariable(part)) reached.NumberOf(part);
      }
      return true;
    });
  }
  return m.List(relations);
}

bool ResumeRelations(Machine& m, Term relations) {
  for (Term at = Deref(relations); IsCons(at); at = Deref(Tail(at))) {
    Terms parts;
    Elements(Head(at), parts);
    if (!Constrain(m, static_cast<Relation>(IntValue(parts[0])), Plain(parts[1]), Plain(parts[2]),
                   Plain(parts[3]))) {
      return false;
    }
  }
  return true;
}

void SetRelationsAside(Machine& m) {
  if (OldestInForce(m)) m.PushRow(m.constraints, m.serial);
}

bool PropagateSlowly(Machine& m, uint64_t height) {
  for (uint64_t i = height; m.occurs_check && i < m.trail_height; ++i) {
    const Term value = Deref(m.trail[i]);
    if (!IsVariable(value) && IsCyclic(m, value)) return false;
  }
  const bool holds = m.constraints == kNil || WakeSince(m, height);
  m.NoteChecksChanged();
  return holds;
}

}  // namespace mj
