#include "ir/lower/builder.h"

namespace mj::ir {

// Returns whether it has lowered the goal, and all that follows in its block.
bool Builder::TrySplit(Goal& goal, bool tail) {
  if (is_rare_) return false;
  if (goal.kind == Goal::Kind::kIfCurrent) return TrySplitIfCurrent(goal, tail);
  if (goal.kind == Goal::Kind::kCheck) return TrySplitCheck(goal, tail);
  if (goal.kind == Goal::Kind::kCall) {
    return TrySplitRepeatedCall(goal, tail) || TrySplitTypedCall(goal, tail);
  }
  return goal.kind == Goal::Kind::kBuiltin &&
         (TrySplitVariableHead(goal, tail) || TryUnroll(goal, tail));
}

bool Builder::Afford(const Goal& goal, size_t copies) {
  const size_t goals = copies * (goal.block_end - goal.end + 1);
  if (goals > spare_goals_) return false;
  spare_goals_ -= goals;
  return true;
}

void Builder::BranchWithRest(Join& join, const Goal& goal, Block block, bool is_rare) {
  is_rare_ = is_rare;
  Branch(join, [&] {
    Lower(block, join.tail && goal.next == nullptr);
    LowerFrom(goal.next, join.tail);
  });
  is_rare_ = false;
}

void Builder::Speculate(Goal& goal, bool tail, absl::FunctionRef<void(Label)> usually,
                        Block otherwise) {
  const Label rare = out_.NewLabel();
  Join join = BeginJoin(goal, tail, /*whole_rest=*/true);
  Branch(join, [&] {
    usually(rare);
    LowerFrom(goal.next, tail);
  });
  out_.Place(rare);
  BranchWithRest(join, goal, otherwise, /*is_rare=*/true);
  EndJoin(join);
}

void Builder::RequireCurrent(Label otherwise) {
  if (!out_.is_current) out_.Emit(Op::kIsCurrent, {}, {otherwise});
  out_.is_current = true;
}

bool Builder::TrySplitIfCurrent(Goal& goal, bool tail) {
  if (out_.is_current || !Afford(goal, 1)) return false;
  const auto usually = [&](Label outdated) {
    RequireCurrent(outdated);
    Lower(goal.blocks[0], tail && goal.next == nullptr);
  };
  Speculate(goal, tail, usually, goal.blocks[1]);
  return true;
}

// In (case ($a $b) ...), the key is a call only if $a is a function.
bool Builder::TrySplitVariableHead(Goal& test, bool tail) {
  if (!simplify_.tuples || OpFor(*test.builtin) != Op::kIsCallable || !IsBranchingTest(test)) {
    return false;
  }
  Goal& choice = *test.next;
  if (choice.next == nullptr || choice.next->kind != Goal::Kind::kCase || Decide(test) != kNone ||
      !Afford(choice, 1)) {
    return false;
  }
  // Closed parts also need no check for a cycle.
  const Goal& build = *choice.blocks[1].first;
  const auto usually = [&](Label rare) {
    const Label data = out_.NewLabel();
    EmitBuiltin(*test.builtin, MaterializeAll(test.arguments), {data});
    out_.Jump(rare);
    out_.Place(data);
    for (const Operand part : PartsThatMayBeOpen(build.arguments[1])) {
      out_.Emit(Op::kIsClosed, std::array{part}, {rare});
    }
    Unify(build.arguments[0], build.arguments[1]);
  };
  Goal* again = arena_.New(test);
  again->next = arena_.Only(choice).first;
  Speculate(choice, tail, usually, {again, again->next});
  return true;
}

bool Builder::TryUnroll(Goal& goal, bool tail) {
  if (!simplify_.unroll || goal.builtin != runtime_.program.core.superpose->builtin.get()) {
    return false;
  }
  Nodes elements;
  Node* rest = ResolveBuilt(goal.arguments[0]);
  for (; rest->kind == Node::Kind::kList; rest = ResolveBuilt(rest->items.back())) {
    elements.insert(elements.end(), rest->elements().begin(), rest->elements().end());
  }
  if (elements.empty() || !rest->IsConstant() || rest->value != kNil ||
      !Afford(goal, elements.size() - 1)) {
    return false;
  }
  Delay(goal.arguments[0]);
  Join join = BeginJoin(goal, tail, /*whole_rest=*/true);
  for (size_t i = 0; i < elements.size(); ++i) {
    const Label next = out_.NewLabel();
    if (i + 1 < elements.size()) out_.Emit(Op::kTry, {}, {next}).role = ChoiceRole::kBranch;
    Branch(join, [&] {
      Unify(goal.out, elements[i]);
      LowerFrom(goal.next, tail);
    });
    out_.Place(next);
  }
  EndJoin(join);
  return true;
}

}  // namespace mj::ir
