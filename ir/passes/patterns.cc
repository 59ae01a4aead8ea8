#include "ir/passes/goal_walk.h"
#include "ir/passes/passes.h"
#include "runtime/program/runtime.h"

namespace mj::ir {
namespace {

// The block, after a goal that gives the test its answer.
Block After(Arena& arena, const Goal& test, Term answer, Block block) {
  Goal* first = arena.New(Goal{.kind = Goal::Kind::kUnify,
                               .arguments = arena.Nodes(std::array{test.out, arena.Value(answer)}),
                               .origin = test.origin,
                               .next = block.first});
  return {first, block.last != nullptr ? block.last : first};
}

}  // namespace

void CompileUnifications(Unit& unit) {
  const Builtin* unifies = unit.runtime.program.core.unifies->builtin.get();
  Arena& arena = unit.arena;
  std::vector<std::pair<Goal*, Block*>> tests;
  ForEachGoal(unit.clauses, [&](Goal& goal, Block& block) {
    if (goal.kind == Goal::Kind::kBuiltin && goal.builtin == unifies && goal.next != nullptr &&
        goal.next->kind == Goal::Kind::kIf && goal.next->arguments[0] == goal.out) {
      tests.emplace_back(&goal, &block);
    }
  });
  // Inner ones first, while their blocks are where they were found.
  for (const auto [test, block] : std::views::reverse(tests)) {
    const Goal& choice = *test->next;
    if (block->last == &choice) block->last = test;
    *test = {.kind = Goal::Kind::kCase,
             .arguments = arena.Nodes(std::array{test->arguments[1], arena.Variable()}),
             .out = test->arguments[0],
             .blocks = arena.Blocks({After(arena, *test, kTrue, choice.blocks[0]),
                                     After(arena, *test, kFalse, choice.blocks[1])}),
             .builtin = unifies,
             .origin = test->origin,
             .next = choice.next};
  }
}

}  // namespace mj::ir
