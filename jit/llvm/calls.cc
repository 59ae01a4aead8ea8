// Calls, which may become loops or be inlined.
#include "jit/llvm/codegen.h"
#include "jit/llvm/operations.h"

namespace mj::jit {
namespace {

using ir::Op;

constexpr uint32_t kMostWeightInlinedInAll = 80;
constexpr uint32_t kMostUnrolledWeight = 10;

// The kind of number that a body has always found in a parameter, or any.
Type GuessParameter(const Body& body, uint32_t parameter) {
  Type type = Type::kNothing;
  for (const ir::Instruction& at : body.instructions) {
    const bool numeric = ir::TakesNumbers(at.op);
    const ir::profile::Bits kinds = at.profile & ir::profile::kOperands;
    if (!numeric && (at.op != Op::kEqual || kinds != ir::profile::kInts)) continue;
    for (size_t i = 0; i < at.operand_count; ++i) {
      if (at.operands()[i] != ir::Operand::Register(parameter)) continue;
      const ir::profile::Bits ints =
          ir::profile::kInts | (i == 0 ? ir::profile::kIntThenFloat : ir::profile::kFloatThenInt);
      if ((kinds & ir::profile::kSlow) != 0) return Type::kAny;
      if ((kinds & ints) != 0) type = type | Type::kInt;
      if ((kinds & ~ints) != 0) type = type | Type::kFloat;
    }
  }
  return type == Type::kInt || type == Type::kFloat ? type : Type::kAny;
}

// Does a tail call lead back to `version`, here or in what is inlined?
bool Loops(const Body& body, const Version* version, int depth) {
  for (size_t i = 0; i < body.instructions.size(); ++i) {
    const Body::Details& details = body.details[i];
    if (!body.instructions[i].tail) continue;
    if (details.callee == version) return true;
    if (depth < kMostInlineDepth && details.inlined != nullptr &&
        Loops(*details.inlined, version, depth + 1)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void Codegen::EmitBody(const Body& body, std::vector<Value> arguments, Sink* sink,
                       Activation* caller) {
  const int depth = current == nullptr ? 0 : current->depth + 1;
  Activation& activation = activations_.emplace_back(Activation{body, sink, caller, depth});
  activation.edges.resize(body.instructions.size());
  current = &activation;
  position = 0;
  arguments.resize(body.registers);
  path = {std::move(arguments), nullptr, path.checkpoint};
  const bool builds_list = depth == 0 && sink != nullptr;
  if (builds_list || Loops(body, body.version, 0)) BeginLoop(activation);
  Goto(0);
  EmitFrom(activation, 0);
}

void Codegen::BeginLoop(Activation& activation) {
  const Body& body = activation.body;
  EnsureCheckpoint();
  std::vector<Value> arguments(path.registers.begin(), path.registers.begin() + body.parameters);
  activation.loop = NewBlock();
  std::vector<Value> values;
  EmitElsewhere(activation.loop, [&] {
    for (uint32_t i = 0; i < body.parameters; ++i) {
      const Type type =
          plan.speculates && plan.guesses_parameters ? GuessParameter(body, i) : Type::kAny;
      Value& value = values.emplace_back(Value{.type = type});
      (type == Type::kFloat ? value.real : value.word) =
          build.CreatePHI(type == Type::kFloat ? build.getDoubleTy() : build.getInt64Ty(), 2);
    }
  });
  activation.loop_values = values;
  Repeat(activation, arguments);
  build.SetInsertPoint(activation.loop);
  std::ranges::copy(values, path.registers.begin());
  NoteEffect();
  Unless(build.CreateICmpNE(StackLimit(), Constant(Machine::kStopRequested)), [&] {
    const std::vector<Word> words = BoxedAll(values, /*rarely=*/true);
    DeliverCall(Stub(Helper::kInterrupt), Address(body.version), words, true);
  });
}

void Codegen::Repeat(Activation& activation, std::vector<Value>& arguments) {
  std::vector<llvm::Value*> values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type type = activation.loop_values[i].type;
    Block* deoptimise = type != Type::kAny && arguments[i].type != type ? Deoptimise() : nullptr;
    values.push_back(type == Type::kFloat ? AsFloat(arguments[i], deoptimise)
                     : type == Type::kInt ? AsInt(arguments[i], deoptimise)
                                          : Boxed(arguments[i]));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Value& phi = activation.loop_values[i];
    llvm::cast<llvm::PHINode>(phi.real != nullptr ? phi.real : phi.word)
        ->addIncoming(values[i], build.GetInsertBlock());
  }
  build.CreateBr(activation.loop);
  EndPath();
}

// Recursion under `cons` as a loop, which links each cell to the one before.
void Codegen::EmitListLoop(const Body& body, std::vector<Value> arguments) {
  llvm::IRBuilder<> start(&function_->getEntryBlock(), function_->getEntryBlock().begin());
  Sink sink{.hole = start.CreateAlloca(build.getInt64Ty()),
            .open = start.CreateAlloca(build.getInt64Ty())};
  llvm::Value* first = start.CreateAlloca(build.getInt64Ty());
  Word first_address = build.CreatePtrToInt(first, build.getInt64Ty());
  build.CreateStore(first_address, sink.hole);
  build.CreateStore(Constant(uint64_t{0}), sink.open);
  EmitBody(body, std::move(arguments), &sink, nullptr);

  current = nullptr;
  std::vector<Edge> ends = std::move(sink.answers);
  for (const auto& [block, outcome] : sink.rest)
    ends.push_back({block, {{Value{.word = outcome}}}});
  if (!Merge(ends, [](uint32_t) { return true; })) return;
  Word last = Boxed(path.registers[0]);
  Word hole = Load(sink.hole);
  // Statuses have the open bit too.
  Unless(HasTag(build.CreateOr(last, Load(sink.open)), tag::kOpen, 0),
         [&] { Deliver(CallHelper(Helper::kFinishList, {first_address, hole, last})); });
  build.CreateStore(last, At(hole, 0));
  Deliver(Load(first));
}

void Codegen::EmitCall(const Instruction& at, std::vector<Value> arguments) {
  Activation& self = *current;
  const Body::Details& details = self.body.details[position];
  if (self.depth == 0 && self.sink != nullptr && path.base == nullptr && ir::BuildsList(at)) {
    // The guards come first, since deoptimising must not find the cell linked.
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (self.loop_values[i].type == Type::kFloat) AsFloat(arguments[i], Deoptimise());
      if (self.loop_values[i].type == Type::kInt) AsInt(arguments[i], Deoptimise());
    }
    const std::span<const ir::Operand> parts = (&at)[1].operands();
    Word hole = nullptr;
    Word cells = Cells(parts.first(parts.size() - 1), nullptr, &hole);
    build.CreateStore(cells, At(Load(self.sink->hole), 0));
    build.CreateStore(hole, self.sink->hole);
    build.CreateStore(build.CreateOr(Load(self.sink->open), cells), self.sink->open);
    return Repeat(self, arguments);
  }
  if (at.tail && path.base != nullptr) {
    Unless(
        build.CreateICmpEQ(Choice(), path.base),
        [&] {
          std::vector<Value> copies = arguments;
          EmitOutOfLine(at, Address(details.callee), BoxedAll(copies));
          if (Reachable()) Goto(at.next);
        },
        /*likely=*/false);
    path.base = nullptr;
    path.newest = nullptr;
  }
  for (Activation* outer = &self; at.tail && outer != nullptr; outer = outer->caller) {
    if (outer->body.version != details.callee || outer->loop == nullptr) continue;
    return Repeat(*outer, arguments);
  }
  const bool recursive = details.callee == plan.bodies[0]->version && plan.resume_point == nullptr;
  const Body* callee = details.inlined;
  const bool stays_at_bottom = Searches() && (at.tail || details.unwinds);
  if (callee != nullptr && callee->generates && (!stays_at_bottom || self.depth != 0))
    callee = nullptr;
  if (callee != nullptr && self.depth < (recursive ? 1 : kMostInlineDepth) &&
      (!recursive || callee->weight <= kMostUnrolledWeight) &&
      inlined_weight_ + callee->weight <= kMostWeightInlinedInAll) {
    if (llvm::none_of(callee->instructions, ir::BuildsList))
      return EmitInlined(at, *callee, std::move(arguments));
  }
  EmitOutOfLine(at, Address(details.callee), BoxedAll(arguments));
}

void Codegen::EmitOutOfLine(const Instruction& at, Word entry, std::span<const Word> arguments) {
  const bool saves_first = !at.tail && Searches() && current->body.details[position].unwinds;
  if (saves_first) PushContinuation(*this, *at.resume_point);
  Word code = CodeOf(entry);
  if (saves_first || (at.tail && path.base == nullptr))
    return DeliverCall(code, entry, arguments, /*rarely=*/false);
  Receive(at, CallEntry(code, entry, arguments));
}

void Codegen::EmitInlined(const Instruction& at, const Body& callee, std::vector<Value> arguments) {
  inlined_weight_ += callee.weight;
  if (plan.relocator != nullptr &&
      (&callee != plan.bodies[0].get() || plan.resume_point != nullptr))
    Require(build.CreateIsNotNull(FromTable(plan.relocator->SlotOfGuard(callee))), Deoptimise());
  Activation* self = current;
  if (at.tail) {
    EmitBody(callee, std::move(arguments), self->sink, self);
    return EndPath();
  }

  const uint32_t index = position;
  // A generator's first answer comes straight here, and its others through the frame.
  Sink sink{.has_frame = Searches() && self->body.details[index].unwinds};
  Word continuation = sink.has_frame ? PushContinuation(*this, *at.resume_point) : nullptr;
  if (sink.has_frame) path.newest = nullptr;
  const State before = path;
  EmitBody(callee, std::move(arguments), &sink, nullptr);
  current = self;
  position = index;

  std::vector<Edge> slow;
  for (const auto& [block, outcome] : sink.rest) {
    if (outcome == Constant(kFail)) {
      path = before;
      build.SetInsertPoint(block);
      Fail();
    } else {
      slow.push_back({block, {{Value{.word = outcome}}}});
    }
  }
  if (Merge(slow, [](uint32_t) { return true; })) {
    Word outcome = path.registers[0].word;
    path = before;
    Unless(
        build.CreateNot(HasTag(outcome, tag::kMask, tag::kStatus)), [&] { OnStatus(at, outcome); },
        false);
    // An answer from the interpreter stays there, so that it does not spoil what is known here.
    Define(at, {.word = outcome});
    Transfer(Helper::kDeoptimise, *self->body.details[index + at.next].before,
             Address(plan.native));
  }
  if (!Merge(sink.answers, [](uint32_t) { return true; })) return EndPath();
  const Value answer = path.registers[0];
  const bool had_effect = path.checkpoint != before.checkpoint;
  path = before;
  if (had_effect) NoteEffect();
  if (sink.has_frame) build.CreateStore(continuation, Field(offsetof(Registers, continuation)));
  Define(at, answer);
}

void Codegen::EmitDispatch(const Instruction& at) {
  const Body::Details& details = current->body.details[position];
  if (details.callee != nullptr) {
    std::vector<Value> arguments = ValuesOf(at);
    Word head = Deref(Boxed(arguments[0]));
    arguments.erase(arguments.begin());
    if (details.from_partial) {
      Require(HasTag(head, tag::kPointerMask, tag::kBox), Deoptimise());
      Require(Equals(Part(head, 0), Header(Box::kPartial, SymbolId(details.name))), Deoptimise());
      Word list = Part(head, 1);
      for (uint32_t i = 0; i < details.captured; ++i, list = Tail(list)) {
        Require(IsCons(list), Deoptimise());
        arguments.insert(arguments.begin() + i, {.word = Head(list)});
      }
      Require(Equals(list, kNil), Deoptimise());
    } else {
      Require(Equals(head, details.name), Deoptimise());
    }
    return EmitCall(at, std::move(arguments));
  }

  PassOperands(at);
  NoteEffect();

  Word resolver = Address(reinterpret_cast<void*>(at.dispatcher->resolve));
  Word entry = Invoke(build.getInt64Ty(), resolver, {Address(at.dispatcher)});
  Unless(
      build.CreateIsNotNull(entry),
      [&] {
        Receive(at, Load(Field(offsetof(Registers, outcome))));
        Goto(at.next);
      },
      /*likely=*/false);
  std::array<Word, kRegisterArguments> arguments{};
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = Load(Argument(i));
  if (at.tail && path.base != nullptr) {
    Unless(
        build.CreateICmpEQ(Choice(), path.base),
        [&] {
          EmitOutOfLine(at, entry, arguments);
          Goto(at.next);
        },
        /*likely=*/false);
    path.base = nullptr;
  }
  EmitOutOfLine(at, entry, arguments);
}

}  // namespace mj::jit
