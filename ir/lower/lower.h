// From goals to IR; see builder.h.
#pragma once

#include "ir/goals/goals.h"

namespace mj::ir {

// Infers the mode of every unification and the type of every register, and fills in `code`,
// whose version must be set.
void Build(Runtime& runtime, Arena& arena, std::span<Clause> clauses, Code& code);

}  // namespace mj::ir
