#include "runtime/terms/numbers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <sys/mman.h>

#include <charconv>
#include <clocale>
#include <cmath>
#include <limits>

#include "runtime/machine/errors.h"
#include "runtime/runtime.h"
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
  m.Raise(Formal(m, "resource_error", {m.runtime.symbols.Intern("memory")}),
          absl::StrCat("needs ", bytes >> 20,
                       " MB to work on so large an integer, and the system refuses that memory"));
  return false;
}

size_t BytesOf(Term integer) { return IsInt(integer) ? 0 : LeafBytes(integer).size(); }

// Checks both arguments, then calls `exact` on two integers or `inexact` on anything else.
template <class Exact, class Inexact>
Term Binary(Machine& m, const Term* args, Exact exact, Inexact inexact) {
  const Term a = NumberArgument(m, args[0], 1);
  if (a == kLeave) return a;
  const Term b = NumberArgument(m, args[1], 2);
  if (b == kLeave) return b;
  return IsFloat(a) || IsFloat(b) ? inexact(a, b) : exact(a, b);
}

Term Exactly(Machine& m, void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr), Term a, Term b) {
  if (!CheckRoomFor(m, std::max(BytesOf(a), BytesOf(b)))) return kLeave;
  Big result;
  operation(result.get(), BigView(a).get(), BigView(b).get());
  return result.ToTerm(m);
}

Term ZeroDivisor(Machine& m) { return RaiseEvaluationError(m, "zero_divisor", "divides by zero"); }

template <class Holds>
Term Comparison(Machine& m, const Term* args, Holds holds) {
  const auto compare = [&](Term a, Term b) { return Bool(holds(CompareNumbers(a, b))); };
  return Binary(m, args, compare, compare);
}

// Of two numbers with one value, both `min` and `max` prefer the float.
Term Extreme(Machine& m, const Term* args, bool least) {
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

BigView::BigView(Term integer) {
  if (IsInt(integer)) {
    const int64_t n = IntValue(integer);
    limb_ = std::abs(n);
    mpz_roinit_n(value_, &limb_, n < 0 ? -1 : 1);
  } else {
    const auto size = static_cast<mp_size_t>(Payload(integer) >> 1);
    mpz_roinit_n(value_, reinterpret_cast<const mp_limb_t*>(Words(integer) + 1),
                 (Payload(integer) & 1) != 0 ? -size : size);
  }
}

Term Big::ToTerm(Machine& m) const {
  if (mpz_fits_slong_p(value_) != 0 && FitsInt(mpz_get_si(value_))) return Int(mpz_get_si(value_));
  const size_t limbs = mpz_size(value_);
  Term* at = m.Allocate(EvenWords(1 + limbs));
  at[0] = Header(Box::kBigInt, (limbs << 1) | (mpz_sgn(value_) < 0 ? 1 : 0));
  std::memcpy(at + 1, mpz_limbs_read(value_), limbs * sizeof(mp_limb_t));
  return Tagged(at, tag::kBox);
}

Term NumberArgument(Machine& m, Term argument, int position) {
  const Term t = Deref(argument);
  if (IsNumber(t)) return Plain(t);
  if (t == sym::kInf) return m.Float(std::numeric_limits<double>::infinity());
  if (t == sym::kNan) return m.Float(std::numeric_limits<double>::quiet_NaN());
  // As in PeTTa, an expression of one integer counts as that integer.
  if (IsCons(t) && Deref(Tail(t)) == kNil && IsInteger(Deref(Head(t))))
    return Plain(Deref(Head(t)));
  return RaiseBadArgument(m, position, "Number", t);
}

double ToDouble(Term number) {
  if (IsInt(number)) return static_cast<double>(IntValue(number));
  if (IsFloat(number)) return FloatValue(number);
  // GMP truncates. Keep 63 bits, with the last one set if any below it is, and round those.
  const BigView view(number);
  const size_t dropped = std::max<size_t>(mpz_sizeinbase(view.get(), 2), 63) - 63;
  Big top;
  mpz_tdiv_q_2exp(top.get(), view.get(), dropped);
  const uint64_t bits = mpz_get_ui(top.get()) | (mpz_scan1(view.get(), 0) < dropped ? 1 : 0);
  const int exponent = static_cast<int>(std::min<size_t>(dropped, 4096));
  return std::ldexp(static_cast<double>(bits), exponent) * mpz_sgn(view.get());
}

Term RaiseEvaluationError(Machine& m, std::string_view what, std::string message) {
  return m.Raise(Formal(m, "evaluation_error", {m.runtime.symbols.Intern(what)}),
                 std::move(message));
}

Term CheckedFloat(Machine& m, double result) {
  if (std::isfinite(result)) return m.Float(result);
  return std::isnan(result) ? RaiseEvaluationError(m, "undefined", "has no defined result here")
                            : RaiseEvaluationError(m, "float_overflow", "overflows a float");
}

bool CheckIntegerSize(Machine& m, double bits) {
  const size_t most = m.runtime.options.limits.integer_bits;
  if (bits <= static_cast<double>(most)) {
    return CheckRoomFor(m, static_cast<size_t>(std::max(bits, 0.0)) / 8);
  }
  m.Raise(Formal(m, "resource_error", {m.runtime.symbols.Intern("integer_size")}),
          absl::StrCat("would make an integer of more than ", most, " bits"));
  return false;
}

std::partial_ordering CompareNumbers(Term a, Term b) {
  if (IsInt(a) && IsInt(b)) return IntValue(a) <=> IntValue(b);
  if (IsFloat(a) || IsFloat(b)) return ToDouble(a) <=> ToDouble(b);
  return mpz_cmp(BigView(a).get(), BigView(b).get()) <=> 0;
}

std::strong_ordering OrderNumbers(Term a, Term b) {
  const auto is_nan = [](Term t) { return IsFloat(t) && std::isnan(FloatValue(t)); };
  if (is_nan(a) || is_nan(b)) return is_nan(b) <=> is_nan(a);
  if (IsFloat(a) && IsFloat(b)) return std::strong_order(FloatValue(a), FloatValue(b));
  if (IsFloat(a)) return 0 <=> OrderNumbers(b, a);
  if (!IsFloat(b)) return mpz_cmp(BigView(a).get(), BigView(b).get()) <=> 0;
  return mpz_cmp_d(BigView(a).get(), FloatValue(b)) < 0 ? std::strong_ordering::less
                                                        : std::strong_ordering::greater;
}

std::string PrintNumber(Term number) {
  if (IsInt(number)) return absl::StrCat(IntValue(number));
  if (IsFloat(number)) return PrintFloat(FloatValue(number));
  const BigView view(number);
  std::string text(mpz_sizeinbase(view.get(), 10) + 2, '\0');
  text.resize(std::strlen(mpz_get_str(text.data(), 10, view.get())));
  return text;
}

Term ParseNumber(Machine& m, std::string_view text) {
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
      static const locale_t kPlainLocale = newlocale(LC_ALL_MASK, "C", nullptr);
      number = strtod_l(std::string(text).c_str(), nullptr, kPlainLocale);
    }
    return std::isfinite(number) ? m.Float(number) : kFail;
  }
  int64_t n = 0;
  if (std::from_chars(text.begin(), text.end(), n).ec == std::errc{} && FitsInt(n)) return Int(n);
  Big big;
  mpz_set_str(big.get(), std::string(text).c_str(), 10);
  return big.ToTerm(m);
}

Term Add(Machine& m, const Term* args) {
  return Binary(
      m, args,
      [&](Term a, Term b) {
        const bool is_small = IsInt(a) && IsInt(b) && FitsInt(IntValue(a) + IntValue(b));
        return is_small ? Int(IntValue(a) + IntValue(b)) : Exactly(m, mpz_add, a, b);
      },
      [&](Term a, Term b) { return CheckedFloat(m, ToDouble(a) + ToDouble(b)); });
}

Term Subtract(Machine& m, const Term* args) {
  return Binary(
      m, args,
      [&](Term a, Term b) {
        const bool is_small = IsInt(a) && IsInt(b) && FitsInt(IntValue(a) - IntValue(b));
        return is_small ? Int(IntValue(a) - IntValue(b)) : Exactly(m, mpz_sub, a, b);
      },
      [&](Term a, Term b) { return CheckedFloat(m, ToDouble(a) - ToDouble(b)); });
}

Term Multiply(Machine& m, const Term* args) {
  return Binary(
      m, args,
      [&](Term a, Term b) {
        int64_t product = 0;
        if (IsInt(a) && IsInt(b) &&
            !__builtin_mul_overflow(static_cast<int64_t>(a), IntValue(b), &product)) {
          return static_cast<Term>(product);
        }
        const size_t bits =
            mpz_sizeinbase(BigView(a).get(), 2) + mpz_sizeinbase(BigView(b).get(), 2);
        return CheckIntegerSize(m, static_cast<double>(bits)) ? Exactly(m, mpz_mul, a, b) : kLeave;
      },
      [&](Term a, Term b) { return CheckedFloat(m, ToDouble(a) * ToDouble(b)); });
}

Term Divide(Machine& m, const Term* args) {
  const auto inexact = [&](Term a, Term b) {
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
        if (!CheckRoomFor(m, BytesOf(a))) return kLeave;
        return mpz_divisible_p(BigView(a).get(), BigView(b).get()) != 0
                   ? Exactly(m, mpz_divexact, a, b)
                   : inexact(a, b);
      },
      inexact);
}

Term Modulo(Machine& m, const Term* args) {
  return Binary(
      m, args,
      [&](Term a, Term b) {
        if (b == Int(0)) return ZeroDivisor(m);
        if (!IsInt(a) || !IsInt(b)) return Exactly(m, mpz_fdiv_r, a, b);
        const int64_t rest = IntValue(a) % IntValue(b);
        return Int(rest != 0 && (rest < 0) != (IntValue(b) < 0) ? rest + IntValue(b) : rest);
      },
      [&](Term a, Term b) { return RaiseTypeError(m, "integer", IsFloat(a) ? a : b); });
}

Term Minimum(Machine& m, const Term* args) { return Extreme(m, args, /*least=*/true); }
Term Maximum(Machine& m, const Term* args) { return Extreme(m, args, /*least=*/false); }
Term Less(Machine& m, const Term* args) {
  return Comparison(m, args, [](auto order) { return order < 0; });
}
Term LessOrEqual(Machine& m, const Term* args) {
  return Comparison(m, args, [](auto order) { return order <= 0; });
}
Term Greater(Machine& m, const Term* args) {
  return Comparison(m, args, [](auto order) { return order > 0; });
}
Term GreaterOrEqual(Machine& m, const Term* args) {
  return Comparison(m, args, [](auto order) { return order >= 0; });
}

Term Absolute(Machine& m, const Term* args) {
  const Term t = NumberArgument(m, args[0], 1);
  if (t == kLeave) return t;
  if (IsFloat(t)) return m.Float(std::fabs(FloatValue(t)));
  if (IsInt(t) && t != Int(kMinInt)) return Int(std::abs(IntValue(t)));
  if (!CheckRoomFor(m, BytesOf(t))) return kLeave;
  Big result;
  mpz_abs(result.get(), BigView(t).get());
  return result.ToTerm(m);
}

}  // namespace mj
