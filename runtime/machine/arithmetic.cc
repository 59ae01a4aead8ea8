#include "runtime/machine/arithmetic.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <sys/mman.h>

#include <charconv>
#include <clocale>
#include <cmath>
#include <limits>

#include "runtime/base/locale.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/shared_state.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

// GMP cannot go on once the system has refused it memory. So before it works on a large integer,
// this asks for enough to compute it, keep it and print it, and raises if that is refused.
bool CheckRoomFor(Machine& m, size_t integer_bytes) {
  constexpr size_t kLeastChecked = size_t{128} << 10;
  constexpr size_t kWorkingFactor = 20;
  if (integer_bytes < kLeastChecked) return true;
  const size_t bytes = integer_bytes * kWorkingFactor;
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room != MAP_FAILED) {
    munmap(room, bytes);
    return true;
  }
  m.Raise(Formal(m, "resource_error", {m.shared.symbols.Intern("memory")}),
          absl::StrCat("needs ", bytes >> 20,
                       " MB to work on so large an integer, and the system refuses that memory"));
  return false;
}

size_t BytesOf(Term integer) { return IsInt(integer) ? 0 : LeafBytes(integer).size(); }

// Checks both arguments, then calls `exact` on two integers or `inexact` on anything else.
template <class Exact, class Inexact>
Outcome Binary(Machine& m, const Term* args, Exact exact, Inexact inexact) {
  const Outcome a = NumberArgument(m, args[0], 1);
  if (a == kUnwind) return a;
  const Outcome b = NumberArgument(m, args[1], 2);
  if (b == kUnwind) return b;
  return IsFloat(*a) || IsFloat(*b) ? inexact(*a, *b) : exact(*a, *b);
}

Outcome Exactly(Machine& m, void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr), Term a, Term b) {
  if (!CheckRoomFor(m, std::max(BytesOf(a), BytesOf(b)))) return kUnwind;
  Big result;
  operation(result.get(), BigView(a).get(), BigView(b).get());
  return IntegerOf(m, result);
}

Outcome ZeroDivisor(Machine& m) {
  return RaiseEvaluationError(m, "zero_divisor", "divides by zero");
}

template <class Holds>
Outcome Comparison(Machine& m, const Term* args, Holds holds) {
  const auto compare = [&](Term a, Term b) { return Bool(holds(CompareNumbers(a, b))); };
  return Binary(m, args, compare, compare);
}

// Of two numbers with one value, both `min` and `max` prefer the float.
Outcome Extreme(Machine& m, const Term* args, bool least) {
  const auto pick = [least](Term a, Term b) {
    const std::partial_ordering order = CompareNumbers(a, b);
    if (order == std::partial_ordering::unordered) return std::isnan(ToDouble(a)) ? a : b;
    if (order == 0 && IsFloat(a) != IsFloat(b)) return IsFloat(a) ? a : b;
    return (OrderNumbers(a, b) < 0) == least ? a : b;
  };
  return Binary(m, args, pick, pick);
}

// The quotient for a divisor that is past the range of floats.
double DivideByHuge(double dividend, Term divisor) {
  constexpr long kFurthestExponent = 4096;
  long exponent = 0;
  const double mantissa = mpz_get_d_2exp(&exponent, BigView(divisor).get());
  // The mantissa is below 1, so dividing by it first could overflow.
  return std::ldexp(dividend / (2 * mantissa),
                    1 - static_cast<int>(std::min(exponent, kFurthestExponent)));
}

size_t SkipDigits(std::string_view text, size_t at) {
  while (at < text.size() && absl::ascii_isdigit(text[at])) ++at;
  return at;
}

}  // namespace

Term IntegerOf(Machine& m, const Big& big) {
  const mpz_srcptr value = big.get();
  if (mpz_fits_slong_p(value) != 0 && FitsInt(mpz_get_si(value))) return Int(mpz_get_si(value));
  const size_t limbs = mpz_size(value);
  Term* at = m.Allocate(EvenWords(1 + limbs));
  at[0] = Header(Box::kBigInt, (limbs << 1) | (mpz_sgn(value) < 0 ? 1 : 0));
  std::memcpy(at + 1, mpz_limbs_read(value), limbs * sizeof(mp_limb_t));
  return Tagged(at, tag::kBox);
}

Outcome NumberArgument(Machine& m, Term argument, int position) {
  const Term t = Deref(argument);
  if (IsNumber(t)) return Plain(t);
  if (t == sym::kInf) return m.Float(std::numeric_limits<double>::infinity());
  if (t == sym::kNan) return m.Float(std::numeric_limits<double>::quiet_NaN());
  // As in PeTTa, an expression of one integer counts as that integer.
  if (IsCons(t) && Deref(Tail(t)) == kNil && IsInteger(Deref(Head(t))))
    return Plain(Deref(Head(t)));
  return RaiseBadArgument(m, position, "Number", t);
}

Outcome RaiseEvaluationError(Machine& m, std::string_view what, std::string message) {
  return m.Raise(Formal(m, "evaluation_error", {m.shared.symbols.Intern(what)}),
                 std::move(message));
}

Outcome CheckedFloat(Machine& m, double result) {
  if (std::isfinite(result)) return m.Float(result);
  return std::isnan(result) ? RaiseEvaluationError(m, "undefined", "has no defined result here")
                            : RaiseEvaluationError(m, "float_overflow", "overflows a float");
}

bool CheckIntegerSize(Machine& m, double bits) {
  const size_t most = m.shared.options.limits.integer_bits;
  if (bits <= static_cast<double>(most)) {
    return CheckRoomFor(m, static_cast<size_t>(std::max(bits, 0.0)) / 8);
  }
  m.Raise(Formal(m, "resource_error", {m.shared.symbols.Intern("integer_size")}),
          absl::StrCat("would make an integer of more than ", most, " bits"));
  return false;
}

Outcome ParseNumber(Machine& m, std::string_view text) {
  const auto signed_at = [&](size_t at) {
    return at < text.size() && (text[at] == '+' || text[at] == '-') ? at + 1 : at;
  };
  const size_t whole = SkipDigits(text, signed_at(0));
  if (whole == signed_at(0)) return kNone;
  size_t end = whole;
  if (end < text.size() && text[end] == '.') {
    end = SkipDigits(text, end + 1);
    if (end == whole + 1) return kNone;
  }
  if (end < text.size() && (text[end] == 'e' || text[end] == 'E')) {
    const size_t digits = signed_at(end + 1);
    end = SkipDigits(text, digits);
    if (end == digits) return kNone;
  }
  if (end != text.size()) return kNone;
  if (text[0] == '+') text.remove_prefix(1);

  if (end != whole) {
    double number = 0;
    if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{}) {
      // Too small to tell from zero is fine; too large is not.
      number = strtod_l(std::string(text).c_str(), nullptr, PlainLocale());
    }
    return std::isfinite(number) ? m.Float(number) : kFail;
  }
  int64_t n = 0;
  if (std::from_chars(text.begin(), text.end(), n).ec == std::errc{} && FitsInt(n)) return Int(n);
  Big big;
  mpz_set_str(big.get(), std::string(text).c_str(), 10);
  return IntegerOf(m, big);
}

Outcome Add(Machine& m, const Term* args) {
  return Binary(
      m, args,
      [&](Term a, Term b) {
        const bool is_small = IsInt(a) && IsInt(b) && FitsInt(IntValue(a) + IntValue(b));
        return is_small ? Int(IntValue(a) + IntValue(b)) : Exactly(m, mpz_add, a, b);
      },
      [&](Term a, Term b) { return CheckedFloat(m, ToDouble(a) + ToDouble(b)); });
}

Outcome Subtract(Machine& m, const Term* args) {
  return Binary(
      m, args,
      [&](Term a, Term b) {
        const bool is_small = IsInt(a) && IsInt(b) && FitsInt(IntValue(a) - IntValue(b));
        return is_small ? Int(IntValue(a) - IntValue(b)) : Exactly(m, mpz_sub, a, b);
      },
      [&](Term a, Term b) { return CheckedFloat(m, ToDouble(a) - ToDouble(b)); });
}

Outcome Multiply(Machine& m, const Term* args) {
  return Binary(
      m, args,
      [&](Term a, Term b) -> Outcome {
        int64_t product = 0;
        if (IsInt(a) && IsInt(b) &&
            !__builtin_mul_overflow(static_cast<int64_t>(a), IntValue(b), &product)) {
          return static_cast<Term>(product);
        }
        const size_t bits =
            mpz_sizeinbase(BigView(a).get(), 2) + mpz_sizeinbase(BigView(b).get(), 2);
        return CheckIntegerSize(m, static_cast<double>(bits)) ? Exactly(m, mpz_mul, a, b) : kUnwind;
      },
      [&](Term a, Term b) { return CheckedFloat(m, ToDouble(a) * ToDouble(b)); });
}

Outcome Divide(Machine& m, const Term* args) {
  const auto inexact = [&](Term a, Term b) -> Outcome {
    const double dividend = ToDouble(a);
    const double divisor = ToDouble(b);
    if (std::isinf(divisor) && !IsFloat(b) && std::isfinite(dividend)) {
      return m.Float(DivideByHuge(dividend, b));
    }
    return divisor == 0 && dividend != 0 ? ZeroDivisor(m) : CheckedFloat(m, dividend / divisor);
  };
  return Binary(
      m, args,
      [&](Term a, Term b) {
        if (b == Int(0)) return ZeroDivisor(m);
        if (IsInt(a) && IsInt(b) && b != Int(-1)) {
          return IntValue(a) % IntValue(b) == 0 ? Int(IntValue(a) / IntValue(b)) : inexact(a, b);
        }
        if (!CheckRoomFor(m, BytesOf(a))) return kUnwind;
        return mpz_divisible_p(BigView(a).get(), BigView(b).get()) != 0
                   ? Exactly(m, mpz_divexact, a, b)
                   : inexact(a, b);
      },
      inexact);
}

Outcome Modulo(Machine& m, const Term* args) {
  return Binary(
      m, args,
      [&](Term a, Term b) -> Outcome {
        if (b == Int(0)) return ZeroDivisor(m);
        if (!IsInt(a) || !IsInt(b)) return Exactly(m, mpz_fdiv_r, a, b);
        const int64_t rest = IntValue(a) % IntValue(b);
        return Int(rest != 0 && (rest < 0) != (IntValue(b) < 0) ? rest + IntValue(b) : rest);
      },
      [&](Term a, Term b) { return RaiseTypeError(m, "integer", IsFloat(a) ? a : b); });
}

Outcome Minimum(Machine& m, const Term* args) { return Extreme(m, args, /*least=*/true); }
Outcome Maximum(Machine& m, const Term* args) { return Extreme(m, args, /*least=*/false); }
Outcome Less(Machine& m, const Term* args) {
  return Comparison(m, args, [](auto order) { return order < 0; });
}
Outcome LessOrEqual(Machine& m, const Term* args) {
  return Comparison(m, args, [](auto order) { return order <= 0; });
}
Outcome Greater(Machine& m, const Term* args) {
  return Comparison(m, args, [](auto order) { return order > 0; });
}
Outcome GreaterOrEqual(Machine& m, const Term* args) {
  return Comparison(m, args, [](auto order) { return order >= 0; });
}

Outcome Absolute(Machine& m, const Term* args) {
  const Outcome t = NumberArgument(m, args[0], 1);
  if (t == kUnwind) return t;
  if (IsFloat(*t)) return m.Float(std::fabs(FloatValue(*t)));
  if (IsInt(*t) && t != Int(kMinInt)) return Int(std::abs(IntValue(*t)));
  if (!CheckRoomFor(m, BytesOf(*t))) return kUnwind;
  Big result;
  mpz_abs(result.get(), BigView(*t).get());
  return IntegerOf(m, result);
}

}  // namespace mj
