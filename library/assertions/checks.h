// The builtins that the forms of this folder call, once they have gathered the answers.
#pragma once

#include "runtime/program/program.h"

namespace mj {

// How an assertion compares the answers of an expression with what is expected, in any order.
enum class Agreement : uint8_t {
  kEqual,
  kAlphaEqual,  // Up to the names of variables.
  kIncludes,    // There may be further answers.
};

struct Checks {
  Function* test;
  Function* test_without_expected;
  Function* tested;
  Function* rejoin_answers;
  Function* answers_agree;
  Function* result_agrees;
  Function* fail_assertion;
};
Checks AddChecks(Program& program);

}  // namespace mj
