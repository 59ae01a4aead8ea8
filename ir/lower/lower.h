// From goals to IR; see builder.h.
#pragma once

#include <functional>

#include "ir/goals/goals.h"

namespace mj::ir {

// The passes that need what the builder knows on each path, and so run as part of it.
struct Simplifications {
  bool fresh = false;   // Marks the unifications that cannot make a cycle; see `is_fresh`.
  bool fold = false;    // Computes a builtin of what is known.
  bool reuse = false;   // Takes the parts of a value from the last pattern that it matched.
  bool share = false;   // Uses again the answer of a pure call or builtin with the same operands.
  bool types = false;   // Drops the type checks that are proved; see types.cc.
  bool kinds = false;   // Drops the tests of an answer that its function's kinds settle.
  bool tuples = false;  // Matches an expression that is being built without building it.
  bool unroll = false;  // Lowers what follows `superpose` once for each element that is known.
  bool rules = false;   // Compiles the rows of a small table that has variables; see rules.cc.
  std::function<bool(Function&)> is_pure;  // See Unit::is_pure.
  std::function<Type(Function&)> kinds_of;
};

// Infers the mode of every unification and the type of every register, and fills in `code`,
// whose version must be set. The clauses stay as they are, and can be built again.
void Build(Runtime& runtime, Arena& arena, std::span<Clause> clauses, Code& code,
           const Simplifications& simplify = {});

}  // namespace mj::ir
