#include "runtime/terms/numbers.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/terms/print.h"

namespace mj {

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

std::partial_ordering CompareNumbers(Term a, Term b) {
  if (IsInt(a) && IsInt(b)) return IntValue(a) <=> IntValue(b);
  if (IsFloat(a) || IsFloat(b)) return ToDouble(a) <=> ToDouble(b);
  return mpz_cmp(BigView(a).get(), BigView(b).get()) <=> 0;
}

std::strong_ordering OrderNumbers(Term a, Term b) {
  if (IsInt(a) && IsInt(b)) return IntValue(a) <=> IntValue(b);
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

}  // namespace mj
