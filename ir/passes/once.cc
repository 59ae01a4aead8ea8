#include "ir/passes/goal_walk.h"
#include "ir/passes/passes.h"

namespace mj::ir {
namespace {

// Nothing in a block comes after its last goal, so no later answer of that goal is asked for.
void TakeFirstAnswer(Block block) {
  CheckStack();
  Goal* goal = block.last;
  if (goal == nullptr) return;
  if (goal->kind == Goal::Kind::kBuiltin && goal->builtin->first_answer != nullptr) {
    goal->builtin = goal->builtin->first_answer->builtin.get();
  } else if (goal->kind == Goal::Kind::kIf || goal->kind == Goal::Kind::kCase ||
             goal->kind == Goal::Kind::kScope || goal->kind == Goal::Kind::kIfCurrent) {
    std::ranges::for_each(goal->blocks, TakeFirstAnswer);
  }
  for (const Clause& clause : goal->clauses) TakeFirstAnswer(clause.body);
}

}  // namespace

void TakeFirstAnswers(Unit& unit) {
  ForEachGoal(unit.clauses, [](const Goal& goal, Block&) {
    if (goal.kind == Goal::Kind::kOnce) TakeFirstAnswer(goal.blocks[0]);
  });
}

}  // namespace mj::ir
