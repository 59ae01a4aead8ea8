// What each relation can conclude: exact values where it has them, and otherwise bounds.
#include <cmath>
#include <numeric>

#include "runtime/machine/arithmetic.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/propagation.h"
#include "runtime/machine/unify.h"
#include "runtime/terms/variable_numbers.h"

namespace mj {
namespace {

using Bound = Domain::Bound;
constexpr Bound kNoBound = Domain::kNoBound;

Progress HoldsIf(bool holds) { return holds ? Progress::kHolds : Progress::kFails; }
Progress WaitsIf(bool may_hold) { return may_hold ? Progress::kWaits : Progress::kFails; }
bool IsBounded(Bound bound) { return bound != kNoBound && bound != -kNoBound; }
Bound FlooredQuotient(Bound a, Bound b) {
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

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

Progress SolveExactly(Machine& m, Relation relation, Term a, Term b, Term result) {
  for (const Term part : {a, b, result}) {
    if (!IsVariable(part) && !IsInteger(part)) return Progress::kFails;
  }
  if (!IsVariable(a) && !IsVariable(b)) return Equate(m, result, Solve(m, relation, a, b));
  if (relation == Relation::kSum) return Sum(m, a, b, result);
  if (relation == Relation::kDifference) return Sum(m, result, b, a);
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

// A sum of unknowns, each times a factor, and a constant.
struct LinearSum {
  struct Unknown {
    int64_t factor;
    Term variable;
  };

  // Returns false if the part is no integer.
  bool Include(Machine& m, int64_t factor, Term part) {
    part = Plain(Deref(part));
    if (IsVariable(part)) return unknowns.push_back({factor, part}), true;
    const Outcome product = IsInteger(part) ? Apply(Multiply, m, Int(factor), part) : kFail;
    const Outcome total = IsStatus(product) ? product : Apply(Add, m, constant, *product);
    if (!IsStatus(total)) constant = *total;
    return !IsStatus(total);
  }
  // Leaves each variable once.
  void Merge() {
    std::ranges::sort(unknowns, {}, [](Unknown one) { return VariableSerial(one.variable); });
    size_t kept = 0;
    for (const Unknown one : unknowns) {
      if (kept == 0 || unknowns[kept - 1].variable != one.variable) {
        unknowns[kept++] = one;
      } else if ((unknowns[kept - 1].factor += one.factor) == 0) {
        --kept;
      }
    }
    unknowns.resize(kept);
  }

  Term constant = Int(0);
  absl::InlinedVector<Unknown, 8> unknowns;
};

// For `sign` times the sum to be at most zero. Its constant is small.
bool NarrowFromAbove(Propagation& round, const LinearSum& sum, int sign) {
  struct Ends {
    Bound least;
    Bound most;
  };
  absl::InlinedVector<Ends, 8> terms;
  Bound total = Bound{sign} * IntValue(sum.constant);  // Of the least values that are bounded.
  size_t unbounded = 0;
  for (const auto [factor, variable] : sum.unknowns) {
    const Domain domain = round.DomainOf(variable);
    const int64_t scale = sign * factor;
    const auto scaled = [scale](Bound end) {
      return end * (IsBounded(end) ? scale : scale > 0 ? 1 : -1);
    };
    const auto [least, most] = std::minmax({scaled(domain.low()), scaled(domain.high())});
    terms.push_back({least, most});
    total += IsBounded(least) ? least : 0;
    unbounded += IsBounded(least) ? 0 : 1;
  }
  for (size_t i = 0; i < terms.size(); ++i) {
    const auto [least, most] = terms[i];
    const Bound room = (IsBounded(least) ? least : 0) - total;
    if (unbounded > (IsBounded(least) ? 0 : 1) || most <= room) continue;
    const Bound factor = Bound{sign} * sum.unknowns[i].factor;
    const Domain allowed = factor > 0 ? Domain::Between(-kNoBound, FlooredQuotient(room, factor))
                                      : Domain::Between(-FlooredQuotient(room, -factor), kNoBound);
    if (!round.Narrow(sum.unknowns[i].variable, allowed)) return false;
  }
  return true;
}

bool NarrowToZero(Propagation& round, const LinearSum& sum) {
  const int64_t constant = IntValue(sum.constant);
  int64_t divisor = 0;
  for (const auto [factor, variable] : sum.unknowns) divisor = std::gcd(divisor, factor);
  if (constant % divisor != 0) return false;
  const auto [a, x] = sum.unknowns.front();
  const auto [b, y] = sum.unknowns.back();
  if (sum.unknowns.size() != 2 || std::abs(a) != 1 || std::abs(b) != 1) {
    return NarrowFromAbove(round, sum, 1) && NarrowFromAbove(round, sum, -1);
  }
  // One is the other moved along, so its holes carry over too.
  const int sign = a == b ? -1 : 1;
  return round.Narrow(x, round.DomainOf(y).Moved(sign, Bound{-a} * constant)) &&
         round.Narrow(y, round.DomainOf(x).Moved(sign, Bound{-b} * constant));
}

Progress StepSum(Propagation& round, Relation relation, LinearSum& sum) {
  sum.Merge();
  if (sum.unknowns.empty()) {
    const std::partial_ordering order = CompareNumbers(sum.constant, Int(0));
    return HoldsIf(relation == Relation::kAtMostZero
                       ? order <= 0
                       : (order == 0) == (relation == Relation::kZero));
  }
  const bool has_one = sum.unknowns.size() == 1;
  const auto [factor, variable] = sum.unknowns[0];
  if (has_one && relation == Relation::kZero)
    return Factor(round.m, variable, Int(-factor), sum.constant);
  if (!IsInt(sum.constant)) return Progress::kWaits;
  if (relation == Relation::kZero) return WaitsIf(NarrowToZero(round, sum));
  const int64_t constant = IntValue(sum.constant);
  // A domain then says all that the relation does.
  const bool is_domain = has_one && Domain::IsExact(Bound{2} * constant);
  if (relation == Relation::kAtMostZero) {
    const bool may_hold = NarrowFromAbove(round, sum, 1);
    return is_domain ? HoldsIf(may_hold) : WaitsIf(may_hold);
  }
  if (!is_domain) return Progress::kWaits;
  const Domain barred = constant % factor == 0 ? Domain::Only(Int(-constant / factor)) : Domain();
  return HoldsIf(round.Narrow(variable, barred.Complement()));
}

// For a relation that is itself to go on waiting.
bool NarrowBySum(Propagation& round, std::initializer_list<LinearSum::Unknown> parts,
                 Relation relation = Relation::kZero) {
  LinearSum sum;
  const auto include = [&](LinearSum::Unknown one) {
    return sum.Include(round.m, one.factor, one.variable);
  };
  return std::ranges::all_of(parts, include) && StepSum(round, relation, sum) != Progress::kFails;
}

bool NarrowProduct(Propagation& round, Term a, Term b, Term product) {
  if (IsVariable(a)) std::swap(a, b);
  if (IsInt(a) && std::abs(IntValue(a)) <= kMostFactor)
    return NarrowBySum(round, {{IntValue(a), b}, {-1, product}});
  const Domain x = round.DomainOf(a);
  const Domain y = round.DomainOf(b);
  if (x.is_finite() && y.is_finite()) {
    const auto [low, high] = std::minmax(
        {x.low() * y.low(), x.low() * y.high(), x.high() * y.low(), x.high() * y.high()});
    if (!round.Narrow(product, Domain::Between(low, high))) return false;
  }
  if (a == b && !round.Narrow(product, Domain::Between(0, kNoBound))) return false;
  const Domain z = round.DomainOf(product);
  if (!z.is_finite() || (a != b && !z.Intersection(Domain::Only(Int(0))).empty())) return true;
  Bound most = std::max(-z.low(), z.high());
  if (a == b) most = static_cast<Bound>(std::sqrt(static_cast<long double>(most)));
  return round.Narrow(a, Domain::Between(-most, most)) &&
         round.Narrow(b, Domain::Between(-most, most));
}

// Only a known, positive divisor tells anything.
bool NarrowDivision(Propagation& round, Relation relation, Term a, Term b, Term result) {
  if (!IsInt(b) || IntValue(b) <= 0) return true;
  const Bound divisor = IntValue(b);
  if (relation == Relation::kModulo) return round.Narrow(result, Domain::Between(0, divisor - 1));
  const bool floors = relation == Relation::kFlooredQuotient;
  const auto divided = [&](Bound end) {
    return !IsBounded(end) ? end : floors ? FlooredQuotient(end, divisor) : end / divisor;
  };
  const Domain x = round.DomainOf(a);
  if (!round.Narrow(result, Domain::Between(divided(x.low()), divided(x.high())))) return false;
  const Domain z = round.DomainOf(result);
  const auto multiplied = [&](Bound end, Bound spare) {
    return IsBounded(end) ? (end * divisor) + spare : end;
  };
  return round.Narrow(
      a, Domain::Between(multiplied(z.low(), floors || z.low() > 0 ? 0 : 1 - divisor),
                         multiplied(z.high(), floors || z.high() >= 0 ? divisor - 1 : 0)));
}

bool NarrowExtreme(Propagation& round, bool is_least, Term a, Term b, Term result) {
  const int64_t sign = is_least ? 1 : -1;
  const Domain x = round.DomainOf(a);
  const Domain y = round.DomainOf(b);
  return round.Narrow(result,
                      Domain::Between(std::min(x.low(), y.low()), std::max(x.high(), y.high()))) &&
         NarrowBySum(round, {{sign, result}, {-sign, a}}, Relation::kAtMostZero) &&
         NarrowBySum(round, {{sign, result}, {-sign, b}}, Relation::kAtMostZero);
}

Progress StepFunction(Propagation& round, Relation relation, Term a, Term b, Term result) {
  const Progress progress = SolveExactly(round.m, relation, a, b, result);
  if (progress != Progress::kWaits) return progress;
  if (relation <= Relation::kDifference) {
    return WaitsIf(
        NarrowBySum(round, {{1, a}, {relation == Relation::kSum ? 1 : -1, b}, {-1, result}}));
  }
  if (relation == Relation::kProduct) return WaitsIf(NarrowProduct(round, a, b, result));
  if (relation <= Relation::kModulo) return WaitsIf(NarrowDivision(round, relation, a, b, result));
  return WaitsIf(NarrowExtreme(round, relation == Relation::kMinimum, a, b, result));
}

// One of the parts has the value. A variable may be one too.
bool KeepToOne(Propagation& round, const Terms& parts, Term value) {
  if (!IsVariable(value) && !IsInteger(value)) return false;
  const auto has_it = [&](Term part) { return Identical(round.m, part, value); };
  if (std::ranges::count_if(parts, has_it) > 1) return false;
  if (!IsInt(value) || !Domain::IsExact(IntValue(value))) return true;
  const Domain rest = Domain::Only(value).Complement();
  return std::ranges::all_of(
      parts, [&](Term part) { return !IsVariable(part) || round.Narrow(part, rest); });
}

Progress StepAllDifferent(Propagation& round, Term list, Term changed) {
  const Terms parts = PartsOf(list);
  const auto keep_to_one = [&](Term value) { return KeepToOne(round, parts, Plain(Deref(value))); };
  return WaitsIf(changed != kNone ? keep_to_one(changed) : std::ranges::all_of(parts, keep_to_one));
}

// It fails once unifying the two needs no value for any variable but the `universal` ones.
Progress StepDistinct(Machine& m, Term a, Term b, Term universal) {
  VariableNumbers variables;
  const auto number = [&](Term variable) { variables.NumberOf(variable); };
  ForEachVariable(universal, number);
  const uint32_t first_other = variables.size();
  for (const Term side : {a, b}) ForEachVariable(side, number);
  const uint64_t height = m.trail_height;
  const bool unifies = UnifyWithoutWaking(m, a, b);
  VariableNumbers values;
  bool is_free = true;
  for (uint32_t i = first_other; i < variables.size() && is_free; ++i) {
    const Term value = Deref(variables[i]);
    is_free = IsVariable(value) && values.NumberOf(value) == i - first_other;
  }
  m.Undo(height);
  return !unifies ? Progress::kHolds : WaitsIf(!is_free);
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
    default:
      return kFail;
  }
}

Progress Step(Propagation& round, Relation relation, Term a, Term b, Term result, Term changed) {
  if (relation < Relation::kZero) {
    return StepFunction(round, relation, Plain(Deref(a)), Plain(Deref(b)), Plain(Deref(result)));
  }
  if (relation == Relation::kAllDifferent) return StepAllDifferent(round, a, changed);
  if (relation == Relation::kDistinct) return StepDistinct(round.m, a, b, result);
  if (relation == Relation::kIn) return HoldsIf(round.Narrow(a, Domain::Read(b)));
  LinearSum sum{.constant = b};
  for (; a != kNil; a = Tail(Tail(a))) {
    if (!sum.Include(round.m, IntValue(Head(a)), Head(Tail(a)))) return Progress::kFails;
  }
  return StepSum(round, relation, sum);
}

}  // namespace mj
