// Calls, loops, and the ways out of a body.
#include "jit/llvm/codegen.h"

namespace mj::jit {
namespace {

using ir::Op;

constexpr uint32_t kMostWeightInlinedInAll = 80;
constexpr uint32_t kMostUnrolledWeight = 10;

// The kind of number that a body has always found in a parameter, or any.
Type GuessParameter(const Body& body, uint32_t parameter) {
  Type type = Type::kNothing;
  for (const ir::Instruction& at : body.instructions) {
    const bool numeric = at.op >= Op::kAdd && at.op <= Op::kGreaterOrEqual &&
                         (at.op < Op::kCar || at.op > Op::kAcyclic);
    const uint8_t kinds = at.seen & ir::seen::kOperands;
    if (!numeric && (at.op != Op::kEqual || kinds != ir::seen::kInts)) continue;
    for (size_t i = 0; i < at.operand_count; ++i) {
      if (at.operands()[i] != Slot(parameter)) continue;
      const uint8_t ints =
          ir::seen::kInts | (i == 0 ? ir::seen::kIntThenFloat : ir::seen::kFloatThenInt);
      if ((kinds & ir::seen::kSlow) != 0) return Type::kAny;
      if ((kinds & ints) != 0) type = type | Type::kInt;
      if ((kinds & ~ints) != 0) type = type | Type::kFloat;
    }
  }
  return type == Type::kInt || type == Type::kFloat ? type : Type::kAny;
}

// Does a tail call lead back to `version`, here or in what is compiled in place?
bool Loops(const Body& body, const Version* version, int depth) {
  for (size_t i = 0; i < body.instructions.size(); ++i) {
    const Body::Notes& notes = body.notes[i];
    if (!body.instructions[i].tail) continue;
    if (notes.callee == version) return true;
    if (depth < kMostInlineDepth && notes.inlined != nullptr &&
        Loops(*notes.inlined, version, depth + 1)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Codegen::Val> Codegen::Operands(const Instruction& at) {
  std::vector<Val> values;
  for (const Term operand : at.operands()) values.push_back(Operand(operand));
  return values;
}

std::vector<Codegen::Word> Codegen::BoxedAll(std::vector<Val>& values, bool rarely) {
  std::vector<Word> words;
  words.reserve(values.size());
  for (Val& value : values) words.push_back(Boxed(value, rarely));
  return words;
}

llvm::CallInst* Codegen::CallEntry(Word code, Word entry, std::span<const Word> arguments) {
  llvm::SmallVector<Word, 8> values(1 + kRegisterArguments,
                                    llvm::PoisonValue::get(b_.getInt64Ty()));
  values[0] = entry;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i < kRegisterArguments) {
      values[1 + i] = arguments[i];
    } else {
      b_.CreateStore(arguments[i], Argument(i));
    }
  }
  llvm::CallInst* call = Invoke(b_.getInt64Ty(), code, values);
  call->setCallingConv(llvm::CallingConv::PreserveNone);
  return call;
}

// Ends the path with the body's outcome, which may be a status.
void Codegen::Deliver(Word outcome) {
  if (MayReturn()) {
    b_.CreateRet(outcome);
  } else {
    activation_->sink->rest.emplace_back(b_.GetInsertBlock(), outcome);
  }
  EndPath();
}

void Codegen::DeliverAnswer(Val answer) {
  if (activation_->sink == nullptr)
    return searches_ ? Continue(Boxed(answer)) : Deliver(Boxed(answer));
  activation_->sink->answers.push_back(
      {b_.GetInsertBlock(), {{answer}, nullptr, state_.checkpoint}});
  EndPath();
}

// Ends the path with whatever an entry returns.
void Codegen::DeliverCall(Word code, Word entry, std::span<const Word> arguments, bool rarely) {
  llvm::CallInst* call = CallEntry(code, entry, arguments);
  if (MayReturn()) {
    call->setTailCallKind(llvm::CallInst::TCK_MustTail);
  } else if (!rarely) {
    NoteEffect();
    Unless(b_.CreateNot(HasTag(call, tag::kMask, tag::kStatus)), [&] { Deliver(call); });
    return DeliverAnswer({.word = call});
  }
  Deliver(call);
}

void Codegen::PassLeave() {
  if (state_.base != nullptr) Help(Helper::kRelease, {state_.base});
  Deliver(Constant(kLeave));
}

void Codegen::OnStatus(const Instruction& at, Word status) {
  if (at.unbound != 0) {
    Unless(b_.CreateNot(Equals(status, kUndecided)),
           [&] { Follow(at.unbound, ir::seen::kUnbound); });
  }
  NoteEffect();
  const bool waits = !at.tail && !ir::IsPrimitive(at.op);
  if (!waits || (at.seen & ir::seen::kFailed) != 0)
    Unless(Equals(status, kLeave), [&] { Fail(); }, /*likely=*/false);
  if (waits) return Transfer(Helper::kSuspend, *at.site, status);
  if (at.op == Op::kDispatch) Help(Helper::kNoteError, {Address(at.site)});
  PassLeave();
}

void Codegen::Receive(const Instruction& at, Word outcome) {
  Unless(b_.CreateNot(HasTag(outcome, tag::kMask, tag::kStatus)), [&] { OnStatus(at, outcome); });
  NoteEffect();
  Define(at, {.word = outcome});
}

void Codegen::Return(Val answer) {
  if (state_.base != nullptr) {
    Unless(
        b_.CreateICmpEQ(Choice(), state_.base),
        [&, copy = answer]() mutable {
          Deliver(Help(Helper::kLeaveWithAnswer, {Boxed(copy), state_.base}));
        },
        /*likely=*/false);
  }
  DeliverAnswer(answer);
}

void Codegen::EmitBody(const Body& body, std::vector<Val> arguments, Sink* sink,
                       Activation* caller) {
  const int depth = activation_ == nullptr ? 0 : activation_->depth + 1;
  Activation& activation = activations_.emplace_back(Activation{body, sink, caller, depth});
  activation.edges.resize(body.instructions.size());
  activation_ = &activation;
  index_ = 0;
  arguments.resize(body.registers);
  state_ = {std::move(arguments), nullptr, state_.checkpoint};
  const bool builds_list = depth == 0 && sink != nullptr;
  if (builds_list || Loops(body, body.version, 0)) BeginLoop(activation);
  Goto(0);
  EmitFrom(activation, 0);
}

void Codegen::BeginLoop(Activation& activation) {
  const Body& body = activation.body;
  EnsureCheckpoint();
  std::vector<Val> arguments(state_.registers.begin(), state_.registers.begin() + body.parameters);
  activation.loop = NewBlock();
  std::vector<Val> values;
  Aside(activation.loop, [&] {
    for (uint32_t i = 0; i < body.parameters; ++i) {
      const Type type =
          plan_.speculates && plan_.guesses_parameters ? GuessParameter(body, i) : Type::kAny;
      Val& value = values.emplace_back(Val{.type = type});
      (type == Type::kFloat ? value.real : value.word) =
          b_.CreatePHI(type == Type::kFloat ? b_.getDoubleTy() : b_.getInt64Ty(), 2);
    }
  });
  activation.loop_values = values;
  Repeat(activation, arguments);
  b_.SetInsertPoint(activation.loop);
  std::ranges::copy(values, state_.registers.begin());
  NoteEffect();
  Unless(b_.CreateICmpNE(StackLimit(), Constant(Machine::kAttention)), [&] {
    const std::vector<Word> words = BoxedAll(values, /*rarely=*/true);
    DeliverCall(Stub(Helper::kInterrupt), Address(body.version), words, true);
  });
}

void Codegen::Repeat(Activation& activation, std::vector<Val>& arguments) {
  std::vector<llvm::Value*> values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type type = activation.loop_values[i].type;
    Block* exit = type != Type::kAny && arguments[i].type != type ? Exit() : nullptr;
    values.push_back(type == Type::kFloat ? AsFloat(arguments[i], exit)
                     : type == Type::kInt ? AsInt(arguments[i], exit)
                                          : Boxed(arguments[i]));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Val& phi = activation.loop_values[i];
    llvm::cast<llvm::PHINode>(phi.real != nullptr ? phi.real : phi.word)
        ->addIncoming(values[i], b_.GetInsertBlock());
  }
  b_.CreateBr(activation.loop);
  EndPath();
}

// Recursion under `cons` as a loop, which links each cell to the one before.
void Codegen::EmitListLoop(const Body& body, std::vector<Val> arguments) {
  llvm::IRBuilder<> start(&function_->getEntryBlock(), function_->getEntryBlock().begin());
  Sink sink{.hole = start.CreateAlloca(b_.getInt64Ty()),
            .open = start.CreateAlloca(b_.getInt64Ty())};
  llvm::Value* first = start.CreateAlloca(b_.getInt64Ty());
  Word first_address = b_.CreatePtrToInt(first, b_.getInt64Ty());
  b_.CreateStore(first_address, sink.hole);
  b_.CreateStore(Constant(uint64_t{0}), sink.open);
  EmitBody(body, std::move(arguments), &sink, nullptr);

  activation_ = nullptr;
  std::vector<Edge> ends = std::move(sink.answers);
  for (const auto& [block, outcome] : sink.rest) ends.push_back({block, {{Val{.word = outcome}}}});
  if (!Merge(ends, [](uint32_t) { return true; })) return;
  Word last = Boxed(state_.registers[0]);
  Word hole = Load(sink.hole);
  // Statuses have the open bit too.
  Unless(HasTag(b_.CreateOr(last, Load(sink.open)), tag::kOpen, 0),
         [&] { Deliver(Help(Helper::kFinishList, {first_address, hole, last})); });
  b_.CreateStore(last, At(hole, 0));
  Deliver(Load(first));
}

void Codegen::EmitCall(const Instruction& at, std::vector<Val> arguments) {
  Activation& self = *activation_;
  const Body::Notes& notes = self.body.notes[index_];
  if (self.depth == 0 && self.sink != nullptr && state_.base == nullptr && ir::BuildsList(at)) {
    // The guards come first, since an exit must not find the cell linked.
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (self.loop_values[i].type == Type::kFloat) AsFloat(arguments[i], Exit());
      if (self.loop_values[i].type == Type::kInt) AsInt(arguments[i], Exit());
    }
    const std::span<const Term> parts = (&at)[1].operands();
    Word hole = nullptr;
    Word cells = Cells(parts.first(parts.size() - 1), nullptr, &hole);
    b_.CreateStore(cells, At(Load(self.sink->hole), 0));
    b_.CreateStore(hole, self.sink->hole);
    b_.CreateStore(b_.CreateOr(Load(self.sink->open), cells), self.sink->open);
    return Repeat(self, arguments);
  }
  if (at.tail && state_.base != nullptr) {
    Unless(
        b_.CreateICmpEQ(Choice(), state_.base),
        [&] {
          std::vector<Val> copies = arguments;
          EmitOutOfLine(at, Address(notes.callee), BoxedAll(copies));
          if (Reachable()) Goto(at.next);
        },
        /*likely=*/false);
    state_.base = nullptr;
    state_.newest = nullptr;
  }
  for (Activation* outer = &self; at.tail && outer != nullptr; outer = outer->caller) {
    if (outer->body.version != notes.callee || outer->loop == nullptr) continue;
    return Repeat(*outer, arguments);
  }
  const bool recursive = notes.callee == plan_.bodies[0]->version && plan_.site == nullptr;
  const Body* callee = notes.inlined;
  const bool stays_at_bottom = Searches() && (at.tail || notes.leaves);
  if (callee != nullptr && callee->generates && (!stays_at_bottom || self.depth != 0))
    callee = nullptr;
  if (callee != nullptr && self.depth < (recursive ? 1 : kMostInlineDepth) &&
      (!recursive || callee->weight <= kMostUnrolledWeight) &&
      inlined_weight_ + callee->weight <= kMostWeightInlinedInAll) {
    if (llvm::none_of(callee->instructions, ir::BuildsList))
      return EmitInlined(at, *callee, std::move(arguments));
  }
  EmitOutOfLine(at, Address(notes.callee), BoxedAll(arguments));
}

void Codegen::EmitOutOfLine(const Instruction& at, Word entry, std::span<const Word> arguments) {
  const bool saves_first = !at.tail && Searches() && activation_->body.notes[index_].leaves;
  if (saves_first) PushContinuation(*at.site);
  Word code = CodeOf(entry);
  if (saves_first || (at.tail && state_.base == nullptr))
    return DeliverCall(code, entry, arguments, /*rarely=*/false);
  Receive(at, CallEntry(code, entry, arguments));
}

void Codegen::EmitInlined(const Instruction& at, const Body& callee, std::vector<Val> arguments) {
  inlined_weight_ += callee.weight;
  if (plan_.relocator != nullptr && (&callee != plan_.bodies[0].get() || plan_.site != nullptr))
    Require(b_.CreateIsNotNull(FromTable(plan_.relocator->SlotOfGuard(callee))), Exit());
  Activation* self = activation_;
  if (at.tail) return EmitBody(callee, std::move(arguments), self->sink, self), EndPath();

  const uint32_t index = index_;
  // A generator's first answer comes straight here, and its others through the frame.
  Sink sink{.has_frame = Searches() && self->body.notes[index].leaves};
  Word continuation = sink.has_frame ? PushContinuation(*at.site) : nullptr;
  if (sink.has_frame) state_.newest = nullptr;
  const State before = state_;
  EmitBody(callee, std::move(arguments), &sink, nullptr);
  activation_ = self;
  index_ = index;

  std::vector<Edge> slow;
  for (const auto& [block, outcome] : sink.rest) {
    if (outcome == Constant(kFail)) {
      state_ = before;
      b_.SetInsertPoint(block);
      Fail();
    } else {
      slow.push_back({block, {{Val{.word = outcome}}}});
    }
  }
  if (Merge(slow, [](uint32_t) { return true; })) {
    Word outcome = state_.registers[0].word;
    state_ = before;
    Unless(
        b_.CreateNot(HasTag(outcome, tag::kMask, tag::kStatus)), [&] { OnStatus(at, outcome); },
        false);
    // An answer from the interpreter stays there, so that it does not spoil what is known here.
    Define(at, {.word = outcome});
    Transfer(Helper::kExit, *self->body.notes[index + at.next].before, Address(plan_.native));
  }
  if (!Merge(sink.answers, [](uint32_t) { return true; })) return EndPath();
  const Val answer = state_.registers[0];
  const bool had_effect = state_.checkpoint != before.checkpoint;
  state_ = before;
  if (had_effect) NoteEffect();
  if (sink.has_frame) b_.CreateStore(continuation, Field(offsetof(Registers, continuation)));
  Define(at, answer);
}

void Codegen::EmitDispatch(const Instruction& at) {
  const Body::Notes& notes = activation_->body.notes[index_];
  if (notes.callee != nullptr) {
    std::vector<Val> arguments = Operands(at);
    Word head = Deref(Boxed(arguments[0]));
    arguments.erase(arguments.begin());
    if (notes.from_partial) {
      Require(HasTag(head, 6, tag::kBox), Exit());
      Require(Equals(Part(head, 0), Header(Box::kPartial, SymbolId(notes.name))), Exit());
      Word list = Part(head, 1);
      for (uint32_t i = 0; i < notes.captured; ++i, list = Part(list, 1)) {
        Require(HasTag(list, 6, tag::kCons), Exit());
        arguments.insert(arguments.begin() + i, {.word = Part(list, 0)});
      }
      Require(Equals(list, kNil), Exit());
    } else {
      Require(Equals(head, notes.name), Exit());
    }
    return EmitCall(at, std::move(arguments));
  }

  PassOperands(at);
  NoteEffect();

  Word resolver = Address(reinterpret_cast<void*>(at.dispatcher->resolve));
  Word entry = Invoke(b_.getInt64Ty(), resolver, {Address(at.dispatcher)});
  Unless(
      b_.CreateIsNotNull(entry),
      [&] {
        Receive(at, Load(Field(offsetof(Registers, outcome))));
        Goto(at.next);
      },
      /*likely=*/false);
  std::array<Word, kRegisterArguments> arguments{};
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = Load(Argument(i));
  if (at.tail && state_.base != nullptr) {
    Unless(
        b_.CreateICmpEQ(Choice(), state_.base),
        [&] {
          EmitOutOfLine(at, entry, arguments);
          Goto(at.next);
        },
        /*likely=*/false);
    state_.base = nullptr;
  }
  EmitOutOfLine(at, entry, arguments);
}

}  // namespace mj::jit
