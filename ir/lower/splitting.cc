#include "ir/lower/builder.h"

namespace mj::ir {

// Returns whether it has lowered the goal, and all that follows in its block.
bool Builder::TrySplit(Goal& goal, bool tail) {
  if (is_rare_) return false;
  if (goal.kind == Goal::Kind::kIfCurrent) return TrySplitIfCurrent(goal, tail);
  if (goal.kind == Goal::Kind::kCheck) return TrySplitCheck(goal, tail);
  if (goal.kind == Goal::Kind::kCall) {
    return TrySplitRepeatedCall(goal, tail) || TrySplitTypedCall(goal, tail) ||
           TrySplitByKinds(goal, tail);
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

// Does the check of the call's result, or a goal soon after it, ask what kind that is?
static bool IsKindTested(const Goal& call) {
  constexpr int kMostGoals = 8;
  const Goal* at = call.next;
  for (int i = 0; i < kMostGoals && at != nullptr; ++i, at = at->next) {
    if (at->kind == Goal::Kind::kBuiltin && IsIn(OpFor(*at->builtin), Family::kKindTest) &&
        at->arguments[0] == call.out) {
      return true;
    }
  }
  return call.next != nullptr && !call.blocks.empty() && call.check != kNone;
}

bool Builder::TrySplitByKinds(Goal& call, bool tail) {
  if (!simplify_.kinds || !IsFresh(call.out) || !IsKindTested(call)) return false;
  const Type kinds = simplify_.kinds_of(*call.function);
  if (kinds == Type::kNothing || MayBe(kinds, Type::kOther) || !Afford(call, 1)) return false;
  MakeDelayed();
  const size_t mark = trail_.size();
  const Operand answer = EmitCall(call, {}, MaterializeAll(call.arguments), /*is_tail=*/false);
  AfterCall(call, mark);
  const Block check = call.blocks.empty() ? Block{} : call.blocks[0];
  const auto usually = [&](Label outdated) {
    RequireCurrent(outdated);
    out_.Emit(Op::kDeref, {answer});
    UnifyValue(out_.Results(kinds), call.out);
    Lower(check, /*tail=*/false);
  };
  Goal* plainly =
      arena_.New(Goal{.kind = Goal::Kind::kUnify,
                      .position = call.position,
                      .arguments = arena_.Nodes(std::array{arena_.Value(answer), call.out}),
                      .next = check.first});
  Speculate(call, tail, usually, {plainly, check.last != nullptr ? check.last : plainly});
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
