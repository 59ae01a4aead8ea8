// How an assertion compares the answers of an expression with what is expected, in any order.
#pragma once

#include <cstdint>

namespace mj {

enum class Agreement : uint8_t {
  kEqual,
  kAlphaEqual,  // Up to the names of variables.
  kIncludes,    // There may be further answers.
};

}  // namespace mj
