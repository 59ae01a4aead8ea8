#include "ir/passes/goal_walk.h"
#include "ir/passes/passes.h"
#include "runtime/program/runtime.h"

namespace mj::ir {
namespace {

// The parameter, and the variables that the clause starts by unifying with it.
Nodes NamesOf(Node* parameter, const Clause& clause) {
  Nodes names{parameter};
  for (const Goal* goal = clause.body.first; goal != nullptr; goal = goal->next) {
    if (goal->kind == Goal::Kind::kUnify && goal->arguments[1] == parameter) {
      names.push_back(goal->arguments[0]);
    }
  }
  return names;
}

// (HEAD ARGUMENT...) becomes (if (== HEAD NAME) (NAME ARGUMENT...) (HEAD ARGUMENT...)).
void CallDirectly(Unit& unit, Goal& dispatch, Term name) {
  const Program& program = unit.runtime.program;
  Function* callee = program.Find(dispatch.dispatcher->scope, name, dispatch.arguments.size() - 1);
  if (callee == nullptr) return;
  unit.code.assumptions.AssumeName(program, name);
  Arena& arena = unit.arena;
  const Block call = arena.Only({.kind = Goal::Kind::kCall,
                                 .arguments = dispatch.arguments.subspan(1),
                                 .out = dispatch.out,
                                 .function = callee,
                                 .origin = dispatch.origin});
  const Block direct = arena.Only({.kind = Goal::Kind::kIfCurrent,
                                   .blocks = arena.Blocks({call, arena.Only(dispatch)}),
                                   .origin = dispatch.origin});
  Node* is_named = arena.Variable();
  Goal* choice = arena.New(Goal{.kind = Goal::Kind::kIf,
                                .arguments = arena.Nodes({&is_named, 1}),
                                .blocks = arena.Blocks({direct, arena.Only(dispatch)}),
                                .origin = dispatch.origin});
  Goal* test =
      arena.New(Goal{.kind = Goal::Kind::kBuiltin,
                     .arguments = arena.Nodes(std::array{dispatch.arguments[0], arena.Value(name)}),
                     .out = is_named,
                     .builtin = program.core.equal->builtin.get(),
                     .origin = dispatch.origin,
                     .next = choice});
  Replace(dispatch, Goal::Kind::kScope, arena.Blocks({{test, choice}}));
}

}  // namespace

void Specialise(Unit& unit) {
  for (Term at = unit.code.version->mode.callees; at != kNil; at = Tail(at)) {
    for (Clause& clause : unit.clauses) {
      const Nodes heads = NamesOf(clause.patterns[IntValue(Head(Head(at)))], clause);
      ForEachGoal(clause.body, [&](Goal& goal, Block&) {
        if (goal.kind == Goal::Kind::kDispatch && goal.dispatcher->resolve == ResolveApply &&
            std::ranges::count(heads, goal.arguments[0]) != 0) {
          CallDirectly(unit, goal, Tail(Head(at)));
        }
      });
    }
  }
}

}  // namespace mj::ir
