// Arithmetic on exact integers and floats. Every tier's slow path is here, so they all agree.
#pragma once

#include <string>

#include "runtime/machine/machine.h"
#include "runtime/terms/numbers.h"

namespace mj {

// A small integer if it fits one.
Term IntegerOf(Machine& m, const Big& big);

// The argument at `position` as a number, or kUnwind with an error raised.
Outcome NumberArgument(Machine& m, Term argument, int position);
// A float term, or the error for an infinite or undefined result.
Outcome CheckedFloat(Machine& m, double result);
Outcome RaiseEvaluationError(Machine& m, std::string_view what, std::string message);
// Raises if an integer of that many bits is past the limit.
bool CheckIntegerSize(Machine& m, double bits);

// The number that the whole of `text` spells, kNone if it spells none, or kFail if it spells a
// float that is out of range.
Outcome ParseNumber(Machine& m, std::string_view text);

// The operators. Each takes two terms and returns a term, or kUnwind with an error raised.
Outcome Add(Machine& m, const Term* args);
Outcome Subtract(Machine& m, const Term* args);
Outcome Multiply(Machine& m, const Term* args);
Outcome Divide(Machine& m, const Term* args);
Outcome Modulo(Machine& m, const Term* args);
Outcome Minimum(Machine& m, const Term* args);
Outcome Maximum(Machine& m, const Term* args);
Outcome Less(Machine& m, const Term* args);
Outcome LessOrEqual(Machine& m, const Term* args);
Outcome Greater(Machine& m, const Term* args);
Outcome GreaterOrEqual(Machine& m, const Term* args);
Outcome Absolute(Machine& m, const Term* args);

}  // namespace mj
