// Reading and comparing exact integers and floats. machine/arithmetic.h makes new ones.
#pragma once

#include <gmp.h>

#include <compare>
#include <string>

#include "runtime/terms/term.h"

namespace mj {

// An integer term as GMP sees it, without a copy.
class BigView {
 public:
  explicit BigView(Term integer);
  BigView(const BigView&) = delete;
  BigView& operator=(const BigView&) = delete;
  mpz_srcptr get() const { return value_; }

 private:
  mp_limb_t limb_ = 0;
  mpz_t value_;
};

// A GMP integer under construction.
class Big {
 public:
  Big() { mpz_init(value_); }
  Big(const Big&) = delete;
  Big& operator=(const Big&) = delete;
  ~Big() { mpz_clear(value_); }
  mpz_ptr get() { return value_; }
  mpz_srcptr get() const { return value_; }

 private:
  mpz_t value_;
};

// Rounds to nearest. A big integer may give an infinity.
double ToDouble(Term number);

// By value: 1 and 1.0 are equivalent, and NaN is unordered.
std::partial_ordering CompareNumbers(Term a, Term b);

// A total order, in which a float precedes the integer of the same value.
std::strong_ordering OrderNumbers(Term a, Term b);

std::string PrintNumber(Term number);

}  // namespace mj
