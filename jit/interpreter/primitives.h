// The common cases of the builtins that have operations of their own. Each returns kNone for the
// builtin to decide.
#pragma once

#include <cmath>

#include "jit/interpreter/step.h"

namespace mj::ir {

template <Op kOp, class Number>
[[gnu::always_inline]] inline Term Ordered(Number a, Number b) {
  if constexpr (kOp == Op::kLess) return Bool(a < b);
  if constexpr (kOp == Op::kLessOrEqual) return Bool(a <= b);
  if constexpr (kOp == Op::kGreater) return Bool(a > b);
  if constexpr (kOp == Op::kGreaterOrEqual) return Bool(a >= b);
  return kNone;
}

// Integers keep their tag: it is zero, so sums, remainders and comparisons need no shift.
template <Op kOp>
[[gnu::always_inline]] inline Term OnInts(int64_t a, int64_t b) {
  int64_t c = 0;
  const auto checked = [&c](bool overflow) { return overflow ? kNone : static_cast<Term>(c); };
  if constexpr (kOp == Op::kAdd) return checked(__builtin_add_overflow(a, b, &c));
  if constexpr (kOp == Op::kSubtract) return checked(__builtin_sub_overflow(a, b, &c));
  if constexpr (kOp == Op::kMultiply) {
    return checked(__builtin_mul_overflow(a, b >> tag::kIntShift, &c));
  }
  if constexpr (kOp == Op::kDivide) return b > 0 && a % b == 0 ? Int(a / b) : kNone;
  if constexpr (kOp == Op::kModulo) {
    return b > 0 ? static_cast<Term>(a % b < 0 ? a % b + b : a % b) : kNone;
  }
  if constexpr (kOp == Op::kMinimum) return static_cast<Term>(std::min(a, b));
  if constexpr (kOp == Op::kMaximum) return static_cast<Term>(std::max(a, b));
  if constexpr (kOp == Op::kAbsolute) {
    return a >= 0 ? static_cast<Term>(a) : checked(__builtin_sub_overflow(0, a, &c));
  }
  return Ordered<kOp>(a, b);
}

template <Op kOp>
inline Term OnFloats(Machine& m, double a, double b) {
  const auto finite = [&m](double c) { return std::isfinite(c) ? m.Float(c) : kNone; };
  if constexpr (kOp == Op::kAdd) return finite(a + b);
  if constexpr (kOp == Op::kSubtract) return finite(a - b);
  if constexpr (kOp == Op::kMultiply) return finite(a * b);
  if constexpr (kOp == Op::kDivide) return finite(a / b);
  if constexpr (kOp == Op::kAbsolute) return finite(std::fabs(a));
  return Ordered<kOp>(a, b);
}

template <Op kOp>
[[gnu::always_inline]] inline Term OnNumbers(const Step& s, Term a, Term b) {
  if constexpr (kOp == Op::kAbsolute) b = a;
  if (IsInt(Term{Bits(a) | Bits(b)})) [[likely]] {
    s.Record(profile::kInts);
    return OnInts<kOp>(static_cast<int64_t>(a), static_cast<int64_t>(b));
  }
  const auto is_plain_float = [](Term t) {
    return IsBox(t) && Words(t)[0] == Header(Box::kFloat, 0);
  };
  const bool a_float = is_plain_float(a);
  const bool b_float = is_plain_float(b);
  if (!(a_float || IsInt(a)) || !(b_float || IsInt(b))) return kNone;
  s.Record(!a_float ? profile::kIntThenFloat : b_float ? profile::kFloats : profile::kFloatThenInt);
  return OnFloats<kOp>(s.m, a_float ? FloatValue(a) : static_cast<double>(IntValue(a)),
                       b_float ? FloatValue(b) : static_cast<double>(IntValue(b)));
}

// Different words are different terms if both are canonical, or if one is immediate and the other
// is neither a variable nor a box on the heap, which may be a stand-in.
template <bool kEqual>
[[gnu::always_inline]] inline Term OnEquality(const Step& s, Term a, Term b) {
  if (IsInt(Term{Bits(a) | Bits(b)})) {
    s.Record(profile::kInts);
    return Bool((a == b) == kEqual);
  }
  s.Record(profile::kOtherKinds);
  if (a == b) return Bool(kEqual);
  const auto differ = [](Term x, Term y) {
    return IsImmediate(x) && !IsVariable(y) && !IsHeapBox(y);
  };
  return differ(a, b) || differ(b, a) ? Bool(!kEqual) : kNone;
}

inline Term LengthOfShort(const Machine& m, Term list) {
  if (list == m.indexed_list) return m.indexed_length;
  int64_t cells = 0;
  for (; IsCons(list) && !IsFlat(list) && cells < kMostCellsCounted; list = Tail(list)) ++cells;
  if (IsFlat(list)) return Int(cells + std::ssize(FlatWords(list)));
  return list == kNil ? Int(cells) : kNone;
}

inline Term ElementOfArray(const Machine& m, Term list, uint64_t index) {
  if (list == m.indexed_list) return index < m.indexed_count ? m.indexed_elements[index] : kNone;
  if (!IsFlat(list) || index >= FlatWords(list).size()) return kNone;
  return FlatWords(list).rbegin()[index];
}

template <Op kOp>
[[gnu::always_inline]] inline Term FastPath(const Step& s, Term a, Term b) {
  if constexpr (TakesNumbers(kOp)) {
    return OnNumbers<kOp>(s, a, b);
  }
  if constexpr (IsIn(kOp, Family::kEquality)) {
    return OnEquality < kOp == Op::kEqual > (s, a, b);
  }
  s.Record(kOp == Op::kIsNumber ? profile::kInts : profile::kRan);
  if constexpr (kOp == Op::kCar) return IsCons(a) ? Head(a) : kNone;
  if constexpr (kOp == Op::kCdr) return IsCons(a) ? s.TailOf(a) : kNone;
  if constexpr (kOp == Op::kLength) return LengthOfShort(s.m, a);
  if constexpr (kOp == Op::kIndex) return IsInt(b) ? ElementOfArray(s.m, a, IntValue(b)) : kNone;
  if constexpr (IsIn(kOp, Family::kAggregate)) {
    return *s.at.builtin->run.function(s.m, std::array{a, b}.data());
  }
  if constexpr (kOp == Op::kAcyclic) return IsOpen(a) ? kNone : kTrue;
  if constexpr (kOp == Op::kAnd) return IsBool(a) && IsBool(b) ? Term{Bits(a) & Bits(b)} : kNone;
  if constexpr (kOp == Op::kOr) return IsBool(a) && IsBool(b) ? Term{Bits(a) | Bits(b)} : kNone;
  if constexpr (kOp == Op::kNot) return IsBool(a) ? Bool(a == kFalse) : kNone;
  if (IsVariable(a)) return kNone;
  if constexpr (kOp == Op::kIsVariable) return kFalse;
  if constexpr (kOp == Op::kIsNumber) {
    if (!IsInt(a)) s.Record(profile::kOtherKinds);
    return Bool(IsPlainNumber(a));
  }
  if constexpr (kOp == Op::kIsCallable) return Bool(s.m.MayBeCallable(a));
  return kNone;
}

}  // namespace mj::ir
