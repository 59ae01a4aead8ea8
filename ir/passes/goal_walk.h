// What the passes over goals share.
#pragma once

#include <absl/functional/function_ref.h>

#include "ir/goals/goals.h"
#include "runtime/base/native_stack.h"

namespace mj::ir {

// Visits each goal, with the block that it is in, after those inside it. So `visit` may replace the
// goal with one that contains it.
inline void ForEachGoal(Block& block, absl::FunctionRef<void(Goal&, Block&)> visit) {
  CheckStack();
  for (Goal* goal = block.first; goal != nullptr; goal = goal->next) {
    for (Clause& clause : goal->clauses) ForEachGoal(clause.body, visit);
    for (Block& inner : goal->blocks) ForEachGoal(inner, visit);
    visit(*goal, block);
  }
}

inline void ForEachGoal(std::span<Clause> clauses, absl::FunctionRef<void(Goal&, Block&)> visit) {
  for (Clause& clause : clauses) ForEachGoal(clause.body, visit);
}

inline void Replace(Goal& goal, Goal::Kind kind, std::span<Block> blocks) {
  goal = {.kind = kind, .blocks = blocks, .origin = goal.origin, .next = goal.next};
}

}  // namespace mj::ir
