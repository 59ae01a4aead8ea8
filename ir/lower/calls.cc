#include <algorithm>

#include "ir/lower/builder.h"
#include "runtime/machine/profiler.h"

namespace mj::ir {
namespace {

bool IsSmall(Term constant, int& budget) {
  return !IsCons(constant) ||
         (--budget >= 0 && IsSmall(Head(constant), budget) && IsSmall(Tail(constant), budget));
}

// Of those that share state, only the ones that look at types and names are known not to. Reading
// text may call a token class's function.
bool MayRunOtherCode(const Builtin& builtin) {
  if (builtin.effect != Effect::kPure || builtin.is_foreign) return true;
  return builtin.reads == Reads::kProgram ? builtin.makes_variables : builtin.needs_lock;
}

}  // namespace

// Each version is lowered and compiled apart, so a function gets only a few shapes. One that takes
// functions has many more callers that differ.
bool Builder::HasRoomFor(const Function& function, const Mode& mode) const {
  constexpr int64_t kCalleesPerShape = 4;
  const bool by_callee = mode.callees != kNil;
  // Typed versions come only with the passes, so they must not take the room of others.
  const auto is_alike = [&](const auto& v) {
    return (v->mode.callees != kNil) == by_callee && v->mode.IsTyped() == mode.IsTyped();
  };
  return std::ranges::count_if(function.versions, is_alike) <
             runtime_.options.limits.specialisations * (by_callee ? kCalleesPerShape : 1) ||
         std::ranges::any_of(function.versions, [&](const auto& v) { return v->mode == mode; });
}

bool Builder::IsBranchingTest(const Goal& goal) const {
  if (goal.kind != Goal::Kind::kBuiltin || goal.next == nullptr) return false;
  const Goal& user = *goal.next;
  if (user.kind != Goal::Kind::kIf || user.arguments[0] != goal.out) return false;
  if (goal.out->binding != nullptr || goal.out->last_use != user.position) return false;
  const auto is_bool = [this](Node* node) { return TypeOfNode(node) == Type::kBool; };
  return IsTest(OpFor(*goal.builtin)) &&
         (goal.blocks.empty() || std::ranges::all_of(goal.arguments, is_bool));
}

void Builder::EmitBuiltin(const Builtin& builtin, std::span<const Operand> operands,
                          Emitter::Branches branches) {
  if (MayRunOtherCode(builtin)) {
    out_.is_current = false;
    calls_.push_back(nullptr);
  }
  out_.Emit(OpFor(builtin), operands, branches).builtin = &builtin;
}

void Builder::LowerBuiltin(Goal& goal, bool tail) {
  if (Node* known = Fold(goal)) return Unify(goal.out, known);
  const Builtin& builtin = *goal.builtin;
  if (builtin.makes_variables || builtin.effect != Effect::kPure) MakeDelayed();
  const bool is_shared =
      goal.blocks.empty() && (IsIn(OpFor(builtin), Family::kArithmetic) ||
                              OpFor(builtin) == Op::kCar || OpFor(builtin) == Op::kCdr);
  if (const Operand known = is_shared ? ComputedBefore(goal, &builtin) : kNone; known != kNone) {
    return UnifyValue(known, goal.out);
  }
  const Operands operands = MaterializeAll(goal.arguments);
  const auto run = [&](Label undecided) {
    EmitBuiltin(builtin, operands, {.unbound = undecided});
    if (builtin.answers == Answers::kMany) {
      out_.Emit(Op::kNext, {out_.Results(Type::kOther)}).over_list =
          &builtin == runtime_.program.core.superpose->builtin.get();
    }
    const Operand answer = out_.Results(builtin.result);
    if (is_shared) NoteComputed(&builtin, operands, answer);
    UnifyValue(answer, goal.out);
  };
  const auto is_bool = [this](Operand operand) {
    return out_.TypeOfOperand(operand) == Type::kBool;
  };
  if (goal.blocks.empty() || (IsTest(OpFor(builtin)) && std::ranges::all_of(operands, is_bool))) {
    return run(Label::kNone);
  }
  Join join = BeginJoin(goal, tail);
  const Label undecided = out_.NewLabel();
  Branch(join, [&] { run(undecided); });
  out_.Place(undecided);
  Branch(join, [&] { Lower(goal.blocks[0], tail); });
  EndJoin(join);
}

// The pattern as a Mode::shape, or kNone unless it is small and its variables are all fresh and
// distinct.
Term Builder::ShapeOf(Node* node, int& budget) {
  node = ResolveBuilt(node);
  if (--budget < 0 || node->kind == Node::Kind::kPartial) return kNone;
  if (node->kind == Node::Kind::kValue) {
    return node->IsConstant() && IsSmall(node->constant(), budget) ? node->constant() : kNone;
  }
  if (std::exchange(node->visit, arena_.visit) == arena_.visit) return kNone;
  if (node->kind == Node::Kind::kVariable) return kHole;
  Terms parts;
  for (Node* item : node->items) {
    if (parts.emplace_back(ShapeOf(item, budget)) == kNone) return kNone;
  }
  return runtime_.store.List(std::span<const Term>(parts).first(parts.size() - 1), parts.back());
}

bool Builder::IsSameResult(Node* a, Node* b) {
  a = ResolveBuilt(a);
  b = ResolveBuilt(b);
  return a == b || (a->IsConstant() && b->IsConstant() && a->value == b->value);
}

// Is a callee's answer for `out` this function's answer too?
bool Builder::Returns(Node* out) const { return mode_.expecting || IsSameResult(out, result_); }

// Would it be one, had nothing been inlined?
bool Builder::IsTailCall(const Goal& goal) const {
  if (!goal.is_last) return false;
  return inlined_.out != nullptr ? IsSameResult(goal.out, inlined_.out) : Returns(goal.out);
}

Mode Builder::ModeForResult(const Goal& call) {
  if (IsFresh(call.out)) return {};
  constexpr int kMostShapeNodes = 32;
  int budget = kMostShapeNodes;
  ++arena_.visit;
  const Mode mode{.shape = ShapeOf(call.out, budget)};
  return mode.shape != kNone && HasRoomFor(*call.function, mode) ? mode : Mode{.expecting = true};
}

// Adds to the mode what else is known here, as far as there is room for versions.
Operand Builder::EmitCall(const Goal& goal, Mode mode, const Operands& operands, bool is_tail) {
  // A pass may have made more follow it: its caller's goals, or a check of its result.
  const bool lost_tail = inlined_.out != nullptr || mode_.ProvesResult() ||
                         (goal.check != kNone && goal.blocks.empty());
  out_.origin.is_tail_call = lost_tail && IsTailCall(goal);
  mode.is_covered = is_tail && !goal.function->covers_tail_calls &&
                    (mode_.is_covered || code_.version->function->covers_tail_calls);
  mode.proved = ProvedTypesOf(goal);
  if (mode.proved != kNone && !HasRoomFor(*goal.function, mode)) mode.proved = kNone;
  mode.callees = CalleesOf(goal);
  if (mode.callees != kNil && !HasRoomFor(*goal.function, mode)) mode.callees = kNil;
  Instruction& call = out_.Emit(Op::kCall, operands, {});
  call.callee = &goal.function->In(mode);
  call.tail = is_tail;
  calls_.push_back(goal.function);
  return out_.Results(Type::kAny);
}

// `mark` is the size that the trail had before its arguments were built.
void Builder::AfterCall(const Goal& goal, size_t mark) {
  if (goal.function != code_.version->function) MarkRunning(/*starts=*/false);
  Refresh(mark, goal);
}

void Builder::LowerCall(Goal& goal, bool tail) {
  MakeDelayed();
  const size_t mark = trail_.size();
  Operands operands = MaterializeAll(goal.arguments);
  Mode mode = ModeForResult(goal);
  if (mode.expecting) operands.push_back(Materialize(goal.out));

  bool is_tail = tail && Returns(goal.out) && (mode_.expecting || !mode.expecting);
  if (!goal.blocks.empty() || mode_.check != kNone) {
    // The callee can take over one check, if it is of a type that a value has by its nature.
    const Term check = goal.blocks.empty() ? mode_.check : goal.check;
    is_tail &= mode == Mode{} && check != kNone && (mode_.check == kNone || mode_.check == check);
    if (is_tail) mode.check = check;
  }
  const Operand answer = EmitCall(goal, mode, operands, is_tail);
  if (mode == Mode{}) NoteComputed(goal.function, operands, answer);
  if (is_tail) return void(out_.Emit(Op::kReturn, {answer}));
  AfterCall(goal, mark);
  if (!mode.expecting && !ResolveBuilt(goal.out)->IsConstant()) UnifyValue(answer, goal.out);
  if (!goal.blocks.empty()) Lower(goal.blocks[0], tail);
}

void Builder::LowerDispatch(Goal& goal, bool tail) {
  out_.origin.is_tail_call = inlined_.out != nullptr && IsTailCall(goal);
  MakeDelayed();
  const size_t mark = trail_.size();
  Operands operands = MaterializeAll(goal.arguments);
  Dispatcher& dispatcher =
      *code_.dispatchers.emplace_back(std::make_unique<Dispatcher>(*goal.dispatcher));
  dispatcher.count = operands.size();
  dispatcher.expecting = !IsFresh(goal.out);
  dispatcher.origin = goal.origin;
  if (dispatcher.expecting) operands.push_back(Materialize(goal.out));
  const bool is_tail = tail && Returns(goal.out) && mode_.check == kNone &&
                       (mode_.expecting || !dispatcher.expecting);
  Instruction& call = out_.Emit(Op::kDispatch, operands, {});
  call.dispatcher = &dispatcher;
  calls_.push_back(nullptr);
  call.tail = is_tail;
  const Operand answer = out_.Results(Type::kAny);
  if (is_tail) return void(out_.Emit(Op::kReturn, {answer}));
  MarkRunning(/*starts=*/false);
  Refresh(mark, goal);
  if (!dispatcher.expecting) UnifyValue(answer, goal.out);
}

Operands Builder::PartsThatMayBeOpen(Node* node) {
  Operands checked;
  ++arena_.visit;
  Walk(node, [&](Node* part) {
    const Operand value = part->value;
    if (!value.IsRegister() || Excludes(out_.TypeOfOperand(value), Type::kExpression)) return;
    if (std::ranges::find(checked, value) == checked.end()) checked.push_back(value);
  });
  return checked;
}

void Builder::LowerAcyclic(const Goal& goal) {
  for (const Operand value : PartsThatMayBeOpen(goal.arguments[0])) {
    EmitBuiltin(*goal.builtin, {&value, 1}, {});
    out_.Results(Type::kBool);
  }
}

void Builder::LowerCopy(const Goal& goal) {
  if (goal.arguments.empty()) return;
  out_.Emit(Op::kCopy, MaterializeAll(goal.arguments), {});
  const uint32_t first = out_.Results(Type::kAny, goal.arguments.size()).reg();
  for (uint32_t i = 0; i < goal.arguments.size(); ++i)
    UnifyValue(Operand::Register(first + i), goal.out->items[i]);
}

void Builder::MarkRunning(bool starts) {
  if (runtime_.machine.profiler == nullptr) return;
  if (starts) profile_row_ = Profiler::OperandFor(ProfileRowOf(runtime_.machine, code_));
  EmitBuiltin(Profiler::Marker(), Operands{profile_row_, Bool(starts)}, {});
  out_.Results(Type::kBool);
}

void Builder::Finish() {
  if (!out_.reachable()) return;
  const size_t mark = trail_.size();
  const bool is_proved = mode_.ProvesResult() && TracksTypes() && IsProved(result_, mode_.check);
  const Operand result = mode_.expecting ? kTrue : Materialize(result_);
  Undo(mark);
  if (mode_.ProvesResult()) return ReturnProved(result, is_proved);
  const Type wanted = mode_.check == sym::kNumber ? Type::kNumber
                      : mode_.check == sym::kBool ? Type::kBool
                                                  : Type::kString;
  if (mode_.check == kNone || Within(out_.TypeOfOperand(result), wanted)) {
    return void(out_.Emit(Op::kReturn, {result}));
  }
  const Label doubtful = out_.NewLabel();
  const Builtin& test = *LiteralTest(runtime_.program, mode_.check);
  if (IsTest(OpFor(test))) {
    EmitBuiltin(test, {&result, 1}, {doubtful});
  } else {
    EmitBuiltin(test, {&result, 1}, {});
    out_.Emit(Op::kIsTrue, std::array{out_.Results(Type::kBool)}, {doubtful});
  }
  out_.Emit(Op::kReturn, {result});
  out_.Place(doubtful);
  ReturnChecked(*runtime_.program.core.checked, result);
}

void Builder::ReturnChecked(Function& check, Operand result) {
  Instruction& call = out_.Emit(Op::kCall, {result, mode_.check});
  call.callee = &check.Plain();
  call.tail = true;
  out_.Emit(Op::kReturn, {out_.Results(Type::kAny)});
}

}  // namespace mj::ir
