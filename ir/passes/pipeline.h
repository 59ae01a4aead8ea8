// The optimiser. A body goes through it once it is warm, and every back end runs what comes out.
//
//   goals -> passes over goals -> ir/lower, with its simplifications -> passes over instructions
#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <vector>

#include "ir/goals/goals.h"
#include "runtime/base/options.h"

namespace mj::ir {

// A body as goals.
struct Unit {
  Runtime& runtime;
  Arena& arena;
  std::span<Clause> clauses;
  Code& code;  // It has its version and its assumptions, to which a pass may add.
  // New goals for a function's equations, in `arena`, and what they assume. None if a call of it
  // does more than run them, or if they cannot be had without effects.
  absl::FunctionRef<std::span<Clause>(Function&, Assumptions&)> translate;
  // Does a call with ground arguments have no effect, and at most one answer? If so, the code now
  // assumes it.
  absl::FunctionRef<bool(Function&)> is_pure;
  // The kinds of a function's answers. Unless they include Type::kOther, the code now assumes them.
  absl::FunctionRef<Type(Function&)> kinds_of;
};

// In the order in which they run.
std::vector<std::string> PassNames();
bool HasPassesOn(const Options& options);

// Fills in the unit's code. `inspect` is shown the IR after each pass for which `wants` holds.
void Optimise(Unit& unit, absl::FunctionRef<bool(std::string_view pass)> wants,
              absl::FunctionRef<void(std::string_view pass, const Code&)> inspect);

}  // namespace mj::ir
