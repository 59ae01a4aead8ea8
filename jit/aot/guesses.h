// The profile that the interpreter would record, guessed without running anything.
//
// Kinds of value flow from constants and from the program's own calls, through all bodies, until
// nothing changes. Where that shows integers, floats, or no variable, the code is compiled for
// those and deoptimises on anything else. Where it shows nothing, the code is general.
#pragma once

#include <span>
#include <vector>

#include "ir/code/code.h"

namespace mj::aot {

struct Subject {
  enum class Role : uint8_t {
    kCallee,    // Wanted only if another is guessed to call it.
    kExported,  // If nothing here calls it, something else will.
    kValue,     // A dispatch may call it with anything.
    kForm,      // It runs once.
  };

  ir::Code* code;
  Role role;
  // What Guess() finds: whether its start, and which of its resume points, may get hot.
  bool starts = false;
  std::vector<uint32_t> resume_points;
};

// Overwrites Instruction::profile in every body.
void Guess(std::span<Subject> subjects);

}  // namespace mj::aot
