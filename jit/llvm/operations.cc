// Building and matching terms.
#include "jit/llvm/codegen.h"

namespace mj::jit {

using ir::Op;

void Codegen::Emit(const Instruction& at) {
  switch (at.op) {
    case Op::kMove:
      return Define(at, Operand(at.a));
    case Op::kDeref: {
      const Val& value = Operand(at.a);
      return Define(at,
                    Excludes(value.type, Type::kNothing) ? value : Val{.word = Deref(value.word)});
    }
    case Op::kNewVariable: {
      Word cell = Allocate(2);
      Word variable = b_.CreateAdd(cell, Constant(tag::kVariable));
      Word serial = Load(Field(offsetof(Registers, serial)));
      b_.CreateStore(variable, At(cell, 0));
      b_.CreateStore(serial, At(cell, 1));
      b_.CreateStore(b_.CreateAdd(serial, Constant(Int(1))), Field(offsetof(Registers, serial)));
      return Define(at, {.word = variable});
    }
    case Op::kList: {
      Word tail = Boxed(at.operands().back());
      return Define(at, {.word = Cells(at.operands().first(at.operand_count - 1), tail),
                         .type = Type::kExpression});
    }
    case Op::kPartial: {
      Word list = Boxed(at.b);
      Word box = Allocate(2);
      b_.CreateStore(Constant(Header(Box::kPartial, SymbolId(at.a))), At(box, 0));
      b_.CreateStore(list, At(box, 1));
      return Define(
          at, {.word = b_.CreateAdd(box, b_.CreateOr(b_.CreateAnd(list, tag::kOpen), tag::kBox))});
    }
    case Op::kCopy:
      return EmitCopy(at);
    case Op::kUnify:
    case Op::kTryUnify:
      return EmitUnify(at);
    case Op::kUnpack:
      return EmitUnpack(at);
    case Op::kIsConstant:
    case Op::kIsTrue:
      return EmitIsConstant(at);
    case Op::kJump:
      return;
    case Op::kCall:
      return EmitCall(at, Operands(at));
    case Op::kDispatch:
      return EmitDispatch(at);
    case Op::kBuiltin: {
      PassOperands(at);
      if (at.builtin->needs_lock) {
        Word locked = b_.CreateLoad(b_.getInt8Ty(), Field(offsetof(Registers, locked)));
        Sometimes(b_.CreateIsNull(locked), [&] { Help(Helper::kLock, {}); });
      }
      Word code = Address(reinterpret_cast<void*>(at.builtin->run));
      return Receive(at, Invoke(b_.getInt64Ty(), code, {Argument(0)}));
    }
    case Op::kReturn:
      return Return(Operand(at.a));
    case Op::kFail:
      return Fail();
    case Op::kMark:
      return Define(
          at, {.word = Choice(), .is_floor = state_.base == nullptr, .newest = state_.newest});
    case Op::kCut:
    case Op::kDrop:
    case Op::kEndCatch:
      return EmitCut(at);
    case Op::kTry:
      return EmitTry(at);
    case Op::kCaught: {
      Word error = Load(Field(offsetof(Registers, caught)));
      Unless(b_.CreateNot(Equals(error, kNone)), [&] { Fail(); }, /*likely=*/false);
      b_.CreateStore(Constant(kNone), Field(offsetof(Registers, caught)));
      NoteEffect();
      return Define(at, {.word = error});
    }
    case Op::kOpen:
      PassOperands(at);
      return Receive(at, Help(Helper::kOpenMatch, {Constant(at.operand_count - 1)}));
    case Op::kNext:
      return EmitNext(at, nullptr);
#define MJ_OP(name, spelling, operands)
#define MJ_PRIMITIVE(name, spelling, operands, builtin) case Op::k##name:
#include "ir/ops.def"
      return EmitPrimitive(at);
  }
}

void Codegen::PassOperands(const Instruction& at) {
  for (size_t i = 0; i < at.operand_count; ++i)
    b_.CreateStore(Boxed(at.operands()[i]), Argument(i));
}

// Ends the path by the outcome of a test.
void Codegen::Decide(const Instruction& at, llvm::Value* holds) {
  if (holds == b_.getFalse()) return Follow(at.otherwise, ir::seen::kOtherwise);
  const bool expects_otherwise = Expects(at.otherwise, ir::seen::kOtherwise);
  if (!Expects(at.next, ir::seen::kNext) && holds != b_.getTrue()) {
    Require(b_.CreateNot(holds), Exit());
    return Goto(at.otherwise);
  }
  Unless(holds, [&] { Follow(at.otherwise, ir::seen::kOtherwise); }, /*likely=*/!expects_otherwise);
  Follow(at.next, ir::seen::kNext);
}

llvm::Value* Codegen::IsVariableOr(uint64_t other_tag, Word term) {
  // A bit for each value of the low five, so that this is one bit test.
  const uint32_t low =
      (1 << tag::kVariable) | (1 << (tag::kVariable | tag::kStored)) | (1 << other_tag);
  llvm::Value* tags = b_.CreateAnd(b_.CreateTrunc(term, b_.getInt32Ty()), 31);
  return b_.CreateIsNotNull(b_.CreateAnd(b_.CreateShl(b_.getInt32(1), tags), low | (low << 16)));
}

llvm::Value* Codegen::IsVariableOrHandle(Word term) {
  llvm::Value* stored_box = HasTag(term, tag::kMask, tag::kBox | tag::kStored);
  // Any other term reads a word that is no header.
  Word header = Load(b_.CreateSelect(stored_box, At(b_.CreateAnd(term, ~tag::kMask), 0),
                                     Field(offsetof(Registers, serial))));
  return b_.CreateOr(IsVariable(term), Equals(header, Header(Box::kHandle, 0)));
}

// Ends the path of a match that has failed at `culprit`. That decides nothing if it is a variable,
// or a handle where an expression was wanted.
void Codegen::Mismatch(const Instruction& at, Word culprit) {
  const bool wants_expression = at.op == Op::kUnpack || (at.op == Op::kIsConstant && at.b == kNil);
  const auto undecided = [&] {
    if (!wants_expression) return IsVariable(culprit);
    // Precompiled code is never made again, so it cannot wait to be told of stored boxes.
    const bool exact = MeetsVariables(at) || plan_.relocator != nullptr;
    return exact ? IsVariableOrHandle(culprit) : IsVariableOr(tag::kBox | tag::kStored, culprit);
  };
  if (!MeetsVariables(at)) {
    if (Expects(at.otherwise, ir::seen::kOtherwise)) Require(b_.CreateNot(undecided()), Exit());
  } else if (at.unbound != 0) {
    Unless(b_.CreateNot(undecided()), [&] { Follow(at.unbound, ir::seen::kUnbound); }, false);
  }
  Follow(at.otherwise, ir::seen::kOtherwise);
}

void Codegen::EmitUnpack(const Instruction& at) {
  const bool derefs = MeetsVariables(at);
  const bool mismatches =
      (at.seen & (ir::seen::kOtherwise | ir::seen::kUnbound)) != 0 || !Knows(at);
  Word list = Boxed(at.a);
  std::vector<Edge> failures;
  const auto check = [&](Word& term, llvm::function_ref<llvm::Value*()> holds) {
    if (derefs) term = Deref(term);
    if (!mismatches) return Require(holds(), Exit());
    Block* failure = NewBlock();
    Require(holds(), failure, /*likely=*/false);
    failures.push_back({failure, {{Val{.word = term}}}});
  };
  const auto next_element = [&] {
    check(list, [&] { return HasTag(list, 6, tag::kCons); });
    Word element = Part(list, 0);
    list = Part(list, 1);
    return element;
  };

  // The cells of an expression usually lie together, and its last is often on the next line.
  if (const int cells = static_cast<int>(at.results) + (at.b != kNone ? 1 : 0);
      cells > 2 && !at.open_tail)
    Prefetch(At(list, 2 * (cells - 1)), /*writes=*/false);
  if (at.b != kNone) {
    Word head = next_element();
    check(head, [&] { return Equals(head, at.b); });
  }
  std::vector<Word> results;
  while (results.size() + (at.open_tail ? 1 : 0) < at.results) results.push_back(next_element());
  if (at.open_tail) {
    results.push_back(list);
  } else {
    check(list, [&] { return Equals(list, kNil); });
  }

  const State before = state_;
  if (!derefs && IsSlot(at.a)) Operand(at.a).type = Type::kExpression;
  for (uint32_t i = 0; i < results.size(); ++i) Define(at, {.word = results[i]}, i);
  Follow(at.next, ir::seen::kNext);
  if (!Merge(failures, [](uint32_t) { return true; })) return;
  Word culprit = state_.registers[0].word;
  state_ = before;
  Mismatch(at, culprit);
}

void Codegen::EmitIsConstant(const Instruction& at) {
  Val& value = Operand(at.a);
  const Term constant = at.op == Op::kIsTrue ? kTrue : at.b;
  if (constant == kTrue && value.truth != nullptr) return Decide(at, value.truth);
  Word term = Boxed(value);
  const bool plain = Excludes(value.type, Type::kNothing);
  const bool may_stand_in = IsInt(constant) && !Excludes(value.type, Type::kBigInt);
  if (IsImmediate(constant) && plain && !may_stand_in) return Decide(at, Equals(term, constant));
  if (!IsImmediate(constant)) {
    Word same = Help(Helper::kMatchConstant, {term, Constant(constant)});
    Unless(b_.CreateNot(Equals(same, kUndecided)), [&] { Follow(at.unbound, ir::seen::kUnbound); });
    return Decide(at, Equals(same, kTrue));
  }
  if (MeetsVariables(at)) term = Deref(term);
  const bool usually = Knows(at) && (at.seen & ~ir::seen::kSlow) == ir::seen::kNext;
  const auto mismatch = [&] {
    if (may_stand_in) {
      const auto otherwise = [&] { Follow(at.otherwise, ir::seen::kOtherwise); };
      Unless(b_.CreateNot(HasTag(term, 7, 0)), otherwise, /*likely=*/false);
      Unless(b_.CreateNot(HasTag(term, tag::kMask, tag::kBox)), [&] {
        Unless(HasTag(Part(term, 0), kStandInFlag, kStandInFlag), otherwise, /*likely=*/false);
        Decide(at, Equals(Part(term, 2), constant));
      });
    }
    Mismatch(at, term);
  };
  Unless(Equals(term, constant), mismatch, usually);
  Follow(at.next, ir::seen::kNext);
}

// Ends the path if `variable` is unbound and `value` is no variable, and otherwise goes on.
void Codegen::EmitBind(const Instruction& at, Word variable, Word value) {
  Block* general = NewBlock();
  Require(b_.CreateAnd(IsVariable(variable), b_.CreateNot(IsVariable(value))), general);
  llvm::Value* cell = At(b_.CreateSub(variable, Constant(tag::kVariable)), 0);
  Require(b_.CreateICmpEQ(Load(cell), variable), general);
  Word height = Load(Field(offsetof(Registers, trail_height)));
  Require(b_.CreateICmpULT(height, Load(Field(offsetof(Registers, trail_capacity)))), general);
  llvm::Value* trail = b_.CreateLoad(b_.getPtrTy(), Field(offsetof(Registers, trail)));
  b_.CreateStore(variable, b_.CreateGEP(b_.getInt64Ty(), trail, height));
  b_.CreateStore(b_.CreateAdd(height, Constant(1)), Field(offsetof(Registers, trail_height)));
  b_.CreateStore(value, cell);
  Goto(at.next);
  b_.SetInsertPoint(general);
}

void Codegen::EmitUnify(const Instruction& at) {
  Word a = Boxed(at.a);
  Word b = Boxed(at.b);
  const auto refuse = [&] { at.op == Op::kUnify ? Fail() : Goto(at.otherwise); };
  Unless(b_.CreateICmpNE(a, b), [&] { Goto(at.next); }, /*likely=*/false);
  constexpr Type kImmediate = Type::kInt | Type::kBool | Type::kSymbol;
  if (Within(Operand(at.a).type, kImmediate) && Within(Operand(at.b).type, kImmediate))
    return refuse();
  NoteEffect();
  if (Knows(at) && at.op == Op::kUnify) {
    // An unbound variable takes a value.
    if ((at.seen & ir::seen::kBindsFirst) != 0) EmitBind(at, a, b);
    if ((at.seen & ir::seen::kBindsSecond) != 0) EmitBind(at, b, a);
  }
  Word unifies = Help(at.op == Op::kUnify ? Helper::kUnify : Helper::kTryUnify, {a, b});
  Unless(b_.CreateIsNotNull(unifies), refuse, /*likely=*/false);
}

void Codegen::EmitCopy(const Instruction& at) {
  Word open = Constant(uint64_t{0});
  for (const Term operand : at.operands()) {
    if (!Excludes(Operand(operand).type, Type::kExpression))
      open = b_.CreateOr(Boxed(operand), open);
  }
  Unless(HasTag(open, tag::kOpen, 0), [&] {
    PassOperands(at);
    Help(Helper::kCopyArguments, {Constant(at.results)});
    for (uint32_t i = 0; i < at.results; ++i) Define(at, {.word = Load(Argument(i))}, i);
    Goto(at.next);
  });
  for (uint32_t i = 0; i < at.results; ++i) Define(at, Operand(at.operands()[i]), i);
}

}  // namespace mj::jit
