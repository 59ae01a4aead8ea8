#include "ir/lower/builder.h"

namespace mj::ir {

void Builder::Number(Block block) {
  CheckStack();
  for (Goal* goal = block.first; goal != nullptr; goal = goal->next) {
    goal->position = ++position_;
    const auto use = [this](Node* part) { part->last_use = position_; };
    ++arena_.visit;
    for (Node* argument : goal->arguments) {
      argument->items.empty() ? use(argument) : Walk(argument, use);
    }
    if (goal->out != nullptr) goal->out->items.empty() ? use(goal->out) : Walk(goal->out, use);
    for (const Clause& clause : goal->clauses) {
      for (Node* pattern : clause.patterns) Walk(pattern, use);
      Walk(clause.result, use);
    }
    for (const Clause& clause : goal->clauses) Number(clause.body);
    for (const Block inner : goal->blocks) Number(inner);
    goal->end = position_;
  }
  for (Goal* goal = block.first; goal != nullptr; goal = goal->next) goal->block_end = position_;
}

void Builder::LowerFrom(Goal* first, bool tail) {
  CheckStack();
  if (first == nullptr && tail) return Finish();
  for (Goal* goal = first; goal != nullptr && out_.reachable(); goal = goal->next) {
    position_ = goal->position;
    out_.origin = goal->origin;
    out_.origin.caller = inlined_.caller;
    if (TrySplit(*goal, tail)) return;
    if (IsBranchingTest(*goal)) {
      Goal* test = std::exchange(goal, goal->next);
      LowerIf(*goal, test, tail && goal->next == nullptr);
    } else {
      Lower(*goal, tail && goal->next == nullptr);
    }
  }
}

// In tail position a goal also returns the result, and so leaves nothing reachable.
void Builder::Lower(Goal& goal, bool tail) {
  switch (goal.kind) {
    case Goal::Kind::kUnify:
      Unify(goal.arguments[0], goal.arguments[1]);
      break;
    case Goal::Kind::kBuiltin:
      LowerBuiltin(goal, tail);
      break;
    case Goal::Kind::kCall:
      LowerCall(goal, tail);
      break;
    case Goal::Kind::kDispatch:
      LowerDispatch(goal, tail);
      break;
    case Goal::Kind::kMatch:
      LowerMatch(goal);
      break;
    case Goal::Kind::kAcyclic:
      LowerAcyclic(goal);
      break;
    case Goal::Kind::kCopy:
      LowerCopy(goal);
      break;
    case Goal::Kind::kIf:
      LowerIf(goal, nullptr, tail);
      break;
    case Goal::Kind::kCase:
      LowerCase(goal, tail);
      break;
    case Goal::Kind::kOr:
      LowerOr(goal, tail);
      break;
    case Goal::Kind::kSoftIf:
      LowerSoftIf(goal, tail);
      break;
    case Goal::Kind::kScope:
    case Goal::Kind::kOnce:
      LowerScope(goal.blocks[0], goal.has_cut, goal.kind == Goal::Kind::kOnce, tail);
      break;
    case Goal::Kind::kCatch:
      LowerCatch(goal, tail);
      break;
    case Goal::Kind::kCheck:
      Lower(goal.blocks[0], tail);
      break;
    case Goal::Kind::kCut:
      out_.Emit(Op::kCut, {barrier_});
      break;
    case Goal::Kind::kFail:
      out_.Emit(Op::kFail);
      break;
    case Goal::Kind::kIfCurrent:
      Lower(goal.blocks[out_.is_current && !is_rare_ ? 0 : 1], tail);
      break;
    case Goal::Kind::kInlined:
      LowerInlined(goal, tail);
      break;
  }
  if (tail) Finish();
}

void Builder::NoteOutputs(Node* node, uint32_t end, Join& join) {
  Walk(node, [&](Node* part) {
    if (part->kind == Node::Kind::kVariable && part->last_use > end) {
      join.outputs.emplace_back(part, out_.NewRegisters(1, Type::kNothing));
    }
  });
}

// An inlined callee reaches the variables around it only through its arguments and its result.
void Builder::NoteOutputs(const Goal& goal, uint32_t end, Join& join) {
  CheckStack();
  for (Node* argument : goal.arguments) NoteOutputs(argument, end, join);
  if (goal.out != nullptr) NoteOutputs(goal.out, end, join);
  for (const Block block : goal.blocks) {
    // What a block that ends in failure binds is never seen.
    const bool fails = block.last != nullptr && block.last->kind == Goal::Kind::kFail;
    for (Goal* inner = block.first; inner != nullptr && !fails; inner = inner->next) {
      NoteOutputs(*inner, end, join);
    }
  }
}

Builder::Join Builder::BeginJoin(const Goal& goal, bool tail, bool whole_rest) {
  Join join{tail, out_.NewLabel(), {}};
  if (tail) return join;
  const uint32_t end = whole_rest ? goal.block_end : goal.end;
  ++arena_.visit;
  for (Node* delayed : delayed_) NoteOutputs(delayed, end, join);
  for (const Goal* at = &goal; at != nullptr && at->position <= end; at = at->next) {
    NoteOutputs(*at, end, join);
  }
  return join;
}

void Builder::Branch(Join& join, Action action) {
  const size_t mark = trail_.size();
  const size_t delayed = delayed_.size();
  const uint32_t position = position_;
  const uint32_t first_new = out_.NewRegisters(0, Type::kAny);
  if (out_.reachable()) action();
  if (join.tail) Finish();
  for (const auto& [variable, reg] : join.outputs) {
    if (!out_.reachable()) break;
    const Operand value = Materialize(variable);
    out_.Move(reg, value,
              join.outputs.size() == 1 && value.IsRegister() && value.reg() >= first_new);
  }
  out_.Jump(join.end);
  Undo(mark);
  delayed_.resize(delayed);
  position_ = position;
}

void Builder::EndJoin(const Join& join) {
  out_.Place(join.end);
  for (const auto& [variable, reg] : join.outputs)
    Bind(variable, arena_.Value(Operand::Register(reg)));
}

// With `test`, the condition is that builtin, which branches instead of answering.
void Builder::LowerIf(Goal& goal, Goal* test, bool tail) {
  Term known = kNone;
  if (test != nullptr) {
    known = Decide(*test);
  } else if (const Node* condition = Resolve(goal.arguments[0]);
             condition->kind != Node::Kind::kValue || condition->IsConstant()) {
    known = Bool(condition->IsConstant() && condition->value == kTrue);
  }
  if (known != kNone) return Lower(goal.blocks[known == kTrue ? 0 : 1], tail);

  const Label otherwise = out_.NewLabel();
  if (test != nullptr) {
    EmitBuiltin(*test->builtin, MaterializeAll(test->arguments), {otherwise});
  } else {
    out_.Emit(Op::kIsTrue, std::array{Materialize(goal.arguments[0])}, {otherwise});
  }
  Join join = BeginJoin(goal, tail);
  Branch(join, [&] { Lower(goal.blocks[0], tail); });
  out_.Place(otherwise);
  Branch(join, [&] { Lower(goal.blocks[1], tail); });
  EndJoin(join);
}

// Goes to `next`, with nothing bound, unless the key of a `case` unifies with the pattern.
void Builder::EmitCaseTest(const Goal& goal, Node* pattern, Label next) {
  const auto try_unify = [&](Node* a, Node* b) {
    const Operands both = MaterializeAll(std::array{a, b});
    if (goal.builtin == nullptr) return void(out_.Emit(Op::kTryUnify, both, {next}));
    EmitBuiltin(*goal.builtin, both, {});
    out_.Emit(Op::kIsTrue, std::array{out_.Results(Type::kBool)}, {next});
  };
  const Label unbound = out_.NewLabel();
  const auto quick = [&] {
    Equalities equalities;
    Read(goal.out, pattern, {next, unbound}, equalities);
    Nodes values;
    Nodes patterns;
    for (const auto& [value, part] : equalities) {
      if (simplify_.tuples && equalities.size() > 1) {
        out_.Emit(Op::kIsSame, std::array{value, Materialize(part)}, {next, unbound});
      } else {
        values.push_back(arena_.Value(value));
        patterns.push_back(part);
      }
    }
    // All at once, so that a later failure leaves no earlier binding.
    if (values.size() == 1) try_unify(values[0], patterns[0]);
    if (values.size() > 1) try_unify(arena_.List(values), arena_.List(patterns));
  };
  BothWays(unbound, quick, [&] { try_unify(goal.out, pattern); });
  if (const Node* key = ResolveBuilt(goal.out); key->kind == Node::Kind::kValue) {
    NoteMatched(key->value, pattern);
  }
}

void Builder::LowerCase(Goal& goal, bool tail) {
  if (simplify_.tuples && !is_rare_) {
    Delay(goal.out);
  } else {
    Materialize(goal.out);
  }
  if (goal.builtin != nullptr) Delay(goal.arguments[0]);
  Join join = BeginJoin(goal, tail);
  for (size_t i = 0; i < goal.blocks.size(); ++i) {
    const Label next = i + 1 < goal.blocks.size() ? out_.NewLabel() : out_.fail();
    Branch(join, [&] {
      EmitCaseTest(goal, goal.arguments[i], next);
      Lower(goal.blocks[i], tail);
    });
    if (next != out_.fail()) out_.Place(next);
  }
  out_.Emit(Op::kFail);
  EndJoin(join);
}

void Builder::LowerOr(Goal& goal, bool tail) {
  Join join = BeginJoin(goal, tail);
  for (size_t i = 0; i < goal.blocks.size(); ++i) {
    const Label next = out_.NewLabel();
    if (i + 1 < goal.blocks.size()) out_.Emit(Op::kTry, {}, {next}).role = goal.role;
    Branch(join, [&] { Lower(goal.blocks[i], tail); });
    out_.Place(next);
  }
  out_.Emit(Op::kFail);
  EndJoin(join);
}

void Builder::LowerSoftIf(Goal& goal, bool tail) {
  Join join = BeginJoin(goal, tail);
  const Label otherwise = out_.NewLabel();
  out_.Emit(Op::kTry, {}, {otherwise}).role = goal.role;
  const Operand choice = out_.Results(Type::kOther);
  Branch(join, [&] {
    Lower(goal.blocks[0], /*tail=*/false);
    out_.Emit(Op::kDrop, {choice});
    Lower(goal.blocks[1], tail);
  });
  out_.Place(otherwise);
  Branch(join, [&] { Lower(goal.blocks[2], tail); });
  EndJoin(join);
}

void Builder::LowerCatch(Goal& goal, bool tail) {
  Join join = BeginJoin(goal, tail);
  const Label handler = out_.NewLabel();
  const Operand ended = Materialize(arena_.Variable());
  out_.Emit(Op::kTry, std::array{ended}, {handler});
  const Operand choice = out_.Results(Type::kOther);
  Branch(join, [&] {
    LowerScope(goal.blocks[0], goal.has_cut, /*once=*/false, /*tail=*/false);
    out_.Emit(Op::kEndCatch, {choice, ended});
  });
  out_.Place(handler);
  Branch(join, [&] {
    out_.Emit(Op::kCaught);
    UnifyValue(out_.Results(Type::kExpression), goal.out);
    Lower(goal.blocks[1], tail);
  });
  EndJoin(join);
}

void Builder::LowerScope(Block block, bool has_cut, bool once, bool tail) {
  const Operand outer = barrier_;
  if (has_cut || once) {
    out_.Emit(Op::kMark);
    barrier_ = out_.Results(Type::kOther);
  }
  Lower(block, tail && !once);
  if (once) out_.Emit(Op::kCut, {barrier_});
  barrier_ = outer;
}

}  // namespace mj::ir
