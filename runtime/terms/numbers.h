// Exact integers and floats. Every tier's slow path is here, so they all agree.
#pragma once

#include <gmp.h>

#include <compare>
#include <string>

#include "runtime/machine/machine.h"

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
  Term ToTerm(Machine& m) const;

 private:
  mpz_t value_;
};

// The argument at `position` as a number, or kLeave with an error raised.
Term NumberArgument(Machine& m, Term argument, int position);
// Rounds to nearest. A big integer may give an infinity.
double ToDouble(Term number);
// A float term, or the error for an infinite or undefined result.
Term CheckedFloat(Machine& m, double result);
Term RaiseEvaluationError(Machine& m, std::string_view what, std::string message);
// Raises if an integer of that many bits is past the limit.
bool CheckIntegerSize(Machine& m, double bits);

// By value: 1 and 1.0 are equivalent, and NaN is unordered.
std::partial_ordering CompareNumbers(Term a, Term b);
// A total order, in which a float precedes the integer of the same value.
std::strong_ordering OrderNumbers(Term a, Term b);

std::string PrintNumber(Term number);
// The number that the whole of `text` spells, kNone if it spells none, or kFail if it spells a
// float that is out of range.
Term ParseNumber(Machine& m, std::string_view text);

// The operators. Each takes two terms and returns a term, or kLeave with an error raised.
Term Add(Machine& m, const Term* args);
Term Subtract(Machine& m, const Term* args);
Term Multiply(Machine& m, const Term* args);
Term Divide(Machine& m, const Term* args);
Term Modulo(Machine& m, const Term* args);
Term Minimum(Machine& m, const Term* args);
Term Maximum(Machine& m, const Term* args);
Term Less(Machine& m, const Term* args);
Term LessOrEqual(Machine& m, const Term* args);
Term Greater(Machine& m, const Term* args);
Term GreaterOrEqual(Machine& m, const Term* args);
Term Absolute(Machine& m, const Term* args);

}  // namespace mj
