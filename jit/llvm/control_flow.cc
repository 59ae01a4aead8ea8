#include "jit/llvm/control_flow.h"

namespace mj::jit {

using ir::Op;

void ControlFlow::Goto(uint32_t distance) {
  const uint32_t target = position + distance;
  if (current->body.instructions[target].op == Op::kFail) return Fail();
  current->edges[target].push_back({build.GetInsertBlock(), path});
  EndPath();
}

void ControlFlow::Follow(uint32_t distance, ir::profile::Bits profile) {
  if (Expects(distance, profile)) return Goto(distance);
  build.CreateBr(Deoptimise());
  EndPath();
}

// Ends the path by the outcome of a test.
void ControlFlow::Decide(const Instruction& at, llvm::Value* holds) {
  if (holds == build.getFalse()) return Follow(at.otherwise, ir::profile::kOtherwise);
  const bool expects_otherwise = Expects(at.otherwise, ir::profile::kOtherwise);
  if (!Expects(at.next, ir::profile::kNext) && holds != build.getTrue()) {
    Require(build.CreateNot(holds), Deoptimise());
    return Goto(at.otherwise);
  }
  Unless(
      holds, [&] { Follow(at.otherwise, ir::profile::kOtherwise); }, /*likely=*/!expects_otherwise);
  Follow(at.next, ir::profile::kNext);
}

Block* ControlFlow::Deoptimise() {
  Checkpoint& checkpoint = *path.checkpoint;
  if (checkpoint.deoptimise != nullptr) return checkpoint.deoptimise;
  checkpoint.deoptimise = NewBlock();
  EmitElsewhere(checkpoint.deoptimise, [&] {
    path = checkpoint.state;
    current = checkpoint.activation;
    Transfer(Helper::kDeoptimise, *current->body.details[checkpoint.instruction].before,
             Address(plan.native));
  });
  return checkpoint.deoptimise;
}

// Ends the path in a stub that makes the resume point's frame. It is seldom run, so it is kept
// small.
void ControlFlow::Transfer(Helper stub, const ResumePoint& point, Word subject) {
  std::vector<Word> values;
  for (const uint32_t reg : point.live) values.push_back(Boxed(path.registers[reg], true));
  const bool on_heap = values.size() > kMostPassed;
  Word rest = on_heap ? Allocate(EvenWords(values.size())) : nullptr;
  for (size_t i = on_heap ? 0 : kPassedInRegisters; i < values.size(); ++i) {
    const size_t spilled = offsetof(Registers, spilled) + (i - kPassedInRegisters) * sizeof(Term);
    build.CreateStore(values[i], on_heap ? At(rest, static_cast<int>(i)) : Field(spilled));
  }
  values.resize(std::min(values.size(), kPassedInRegisters));
  if (on_heap) values = {rest};
  values.insert(values.begin(), {subject, path.base != nullptr ? path.base : Constant(kNone)});
  DeliverCall(Stub(stub), Address(&point), values, /*rarely=*/true);
}

// Ends the path with the body's outcome, which may be a status.
void ControlFlow::Deliver(Word outcome) {
  if (MayReturn()) {
    build.CreateRet(outcome);
  } else {
    current->sink->rest.emplace_back(build.GetInsertBlock(), outcome);
  }
  EndPath();
}

void ControlFlow::DeliverAnswer(Value answer) {
  if (current->sink == nullptr)
    return runs_at_bottom ? Continue(Boxed(answer)) : Deliver(Boxed(answer));
  current->sink->answers.push_back({build.GetInsertBlock(), {{answer}, nullptr, path.checkpoint}});
  EndPath();
}

// Ends the path with whatever an entry returns.
void ControlFlow::DeliverCall(Word code, Word entry, std::span<const Word> arguments, bool rarely) {
  llvm::CallInst* call = CallEntry(code, entry, arguments);
  if (MayReturn()) {
    call->setTailCallKind(llvm::CallInst::TCK_MustTail);
  } else if (!rarely) {
    NoteEffect();
    Unless(build.CreateNot(HasTag(call, tag::kMask, tag::kStatus)), [&] { Deliver(call); });
    return DeliverAnswer({.word = call});
  }
  Deliver(call);
}

void ControlFlow::Return(Value answer) {
  if (path.base != nullptr) {
    Unless(
        build.CreateICmpEQ(Choice(), path.base),
        [&, copy = answer]() mutable {
          Deliver(CallHelper(Helper::kUnwindWithAnswer, {Boxed(copy), path.base}));
        },
        /*likely=*/false);
  }
  DeliverAnswer(answer);
}

void ControlFlow::KeepUnwinding() {
  if (path.base != nullptr) CallHelper(Helper::kRelease, {path.base});
  Deliver(Constant(kUnwind));
}

void ControlFlow::Receive(const Instruction& at, Word outcome) {
  Unless(build.CreateNot(HasTag(outcome, tag::kMask, tag::kStatus)),
         [&] { OnStatus(at, outcome); });
  NoteEffect();
  Define(at, {.word = outcome});
}

void ControlFlow::OnStatus(const Instruction& at, Word status) {
  if (at.unbound != 0) {
    Unless(build.CreateNot(Equals(status, kUndecided)),
           [&] { Follow(at.unbound, ir::profile::kUnbound); });
  }
  NoteEffect();
  const bool waits = !at.tail && !ir::IsPrimitive(at.op);
  if (!waits || (at.profile & ir::profile::kFailed) != 0)
    Unless(Equals(status, kUnwind), [&] { Fail(); }, /*likely=*/false);
  if (waits) return Transfer(Helper::kSuspend, *at.resume_point, status);
  if (at.op == Op::kDispatch) CallHelper(Helper::kNoteError, {Address(at.resume_point)});
  KeepUnwinding();
}

// Resumes the next frame as the query would, which spares a return and gives each resume point an
// indirect jump of its own to predict.
void ControlFlow::Continue(Word answer) {
  llvm::Value* continuation = Field(offsetof(Registers, continuation));
  Word frame = Load(continuation);
  Word words = build.CreateSub(frame, Constant(tag::kBox));
  Word point = build.CreateLShr(Load(At(words, 0)), tag::kPayloadShift);
  Word code = CodeOf(point);
  Unless(build.CreateAnd(build.CreateIsNotNull(code),
                         build.CreateICmpNE(StackLimit(), Constant(Machine::kStopRequested))),
         [&] { Deliver(answer); });
  build.CreateStore(Load(At(words, frame::kParent)), continuation);
  DeliverCall(code, point, std::array{frame, answer, Choice()}, /*rarely=*/true);
}

bool ControlFlow::CanJumpTo(const Try* pushed) const {
  return pushed != nullptr && pushed->activation == current && pushed->alternative > position;
}

void ControlFlow::Fail() {
  if (CanJumpTo(path.newest)) return Retry(*path.newest);
  const auto if_newest = [this](Word choice, llvm::function_ref<void()> retry) {
    Unless(build.CreateICmpNE(Choice(), choice), retry, /*likely=*/false);
  };
  // Each test costs code at every failure, so only the two innermost loops are tried.
  Generator* generator = path.generator;
  for (int i = 0; i < 2 && generator != nullptr; ++i, generator = generator->before.generator) {
    Block* stopped = NewBlock();
    if_newest(generator->choice, [&] {
      Require(build.CreateICmpNE(StackLimit(), Constant(Machine::kStopRequested)), stopped);
      Retry(*generator);
    });
    build.CreateBr(stopped);
    build.SetInsertPoint(stopped);
    if (Try* around = generator->before.newest; CanJumpTo(around) && around->choice != nullptr) {
      if_newest(around->choice, [&] { Retry(*around); });
    }
  }
  Backtrack();
}

void ControlFlow::Backtrack() {
  Word unused = llvm::PoisonValue::get(build.getInt64Ty());
  if (Searches()) return DeliverCall(Stub(Helper::kBacktrackAtBottom), unused, {}, true);
  if (path.base == nullptr) return Deliver(Constant(kFail));
  DeliverCall(Stub(Helper::kBacktrack), unused, std::array{unused, unused, path.base}, true);
}

void ControlFlow::Pop(const Try& pushed) {
  build.CreateStore(pushed.previous, Field(offsetof(Registers, choice)));
  path.base = pushed.before.base;
  path.newest = pushed.before.newest;
  NoteEffect();
}

void ControlFlow::UndoTo(Word height) {
  Rarely(build.CreateICmpNE(Load(Field(offsetof(Registers, trail_height))), height),
         [&] { CallHelper(Helper::kUndo, {height}); });
}

void ControlFlow::Retry(Generator& generator) {
  UndoTo(generator.height);
  build.CreateStore(Part(generator.choice, frame::kPrevious), Field(offsetof(Registers, choice)));
  build.CreateStore(generator.continuation, Field(offsetof(Registers, continuation)));
  generator.retried->addIncoming(generator.choice, build.GetInsertBlock());
  build.CreateBr(generator.retried->getParent());
  EndPath();
}

// Backtracks to a choice point of this very path, which is a jump forward.
void ControlFlow::Retry(Try& pushed) {
  if (pushed.retry == nullptr) {
    EmitElsewhere(pushed.retry = NewBlock(), [&] {
      path = pushed.before;
      UndoTo(pushed.height);
      Pop(pushed);
      Goto(pushed.alternative - position);
    });
  }
  build.CreateBr(pushed.retry);
  EndPath();
}

}  // namespace mj::jit
