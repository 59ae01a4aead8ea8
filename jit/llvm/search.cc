// Choice points, and the code of bodies that usually leave them behind.
//
// Such a body runs only at the bottom of the native stack, where Machine::continuation is all that
// follows it. So nothing has to leave: a choice point is linked as it is pushed, a call saves its
// frame first, and an answer or a failure jumps straight to the site that takes it.
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/codegen.h"
#include "runtime/spaces/cursor.h"

namespace mj::jit {

using ir::Op;

llvm::Value* Codegen::IsAtBottom() {
  llvm::Value* caller = b_.CreateIntrinsic(llvm::Intrinsic::returnaddress, {}, {b_.getInt32(0)});
  return b_.CreateICmpEQ(b_.CreatePtrToInt(caller, b_.getInt64Ty()),
                         Load(Field(offsetof(Registers, bottom))));
}

// A frame with its header, its parent and its values.
Codegen::Word Codegen::NewFrame(const Site& site, Word parent) {
  for (const uint32_t reg : site.live) Boxed(state_.registers[reg]);
  Word frame = Allocate(site.words);
  b_.CreateStore(Constant(FrameHeader(&site)), At(frame, 0));
  b_.CreateStore(parent, At(frame, frame::kParent));
  int word = site.FirstValue();
  for (const uint32_t reg : site.live)
    b_.CreateStore(state_.registers[reg].word, At(frame, word++));
  if (word != static_cast<int>(site.words)) b_.CreateStore(Constant(kNil), At(frame, word));
  return frame;
}

// Returns the continuation as it was.
Codegen::Word Codegen::PushContinuation(const Site& site) {
  Word parent = Load(Field(offsetof(Registers, continuation)));
  b_.CreateStore(b_.CreateAdd(NewFrame(site, parent), Constant(tag::kBox)),
                 Field(offsetof(Registers, continuation)));
  NoteEffect();
  return parent;
}

// Resumes the next frame as the query would, which spares a return and gives each site an indirect
// jump of its own to predict.
void Codegen::Continue(Word answer) {
  llvm::Value* continuation = Field(offsetof(Registers, continuation));
  Word frame = Load(continuation);
  Word words = b_.CreateSub(frame, Constant(tag::kBox));
  Word site = b_.CreateLShr(Load(At(words, 0)), 8);
  Word code = CodeOf(site);
  Unless(b_.CreateAnd(b_.CreateIsNotNull(code),
                      b_.CreateICmpNE(StackLimit(), Constant(Machine::kAttention))),
         [&] { Deliver(answer); });
  b_.CreateStore(Load(At(words, frame::kParent)), continuation);
  DeliverCall(code, site, std::array{frame, answer, Choice()}, /*rarely=*/true);
}

Codegen::Word Codegen::PushChoice(const Site& site, Word height) {
  Word previous = Choice();
  Word frame =
      NewFrame(site, Searches() ? Load(Field(offsetof(Registers, continuation))) : Constant(kNil));
  b_.CreateStore(previous, At(frame, frame::kPrevious));
  b_.CreateStore(b_.CreateShl(height, tag::kIntShift), At(frame, frame::kTrail));
  b_.CreateStore(Load(Field(offsetof(Registers, serial))), At(frame, frame::kSerial));
  Word choice = b_.CreateAdd(frame, Constant(tag::kBox));
  b_.CreateStore(choice, Field(offsetof(Registers, choice)));
  if (state_.base == nullptr && !Searches()) state_.base = previous;
  state_.newest = nullptr;
  NoteEffect();
  return choice;
}

void Codegen::EmitTry(const Instruction& at) {
  for (const uint32_t reg : at.site->live) Boxed(state_.registers[reg]);
  const bool comes_back = at.operand_count == 0 && (at.seen & ir::seen::kFailed) != 0;
  Try& pushed = tries_.emplace_back(Try{.activation = activation_,
                                        .alternative = comes_back ? index_ + at.otherwise : 0,
                                        .before = state_,
                                        .previous = Choice(),
                                        .height = Load(Field(offsetof(Registers, trail_height)))});
  Word choice = PushChoice(*at.site, pushed.height);
  state_.newest = &pushed;
  if (at.results != 0) Define(at, {.word = choice, .newest = &pushed});
}

void Codegen::Pop(const Try& pushed) {
  b_.CreateStore(pushed.previous, Field(offsetof(Registers, choice)));
  state_.base = pushed.before.base;
  state_.newest = pushed.before.newest;
  NoteEffect();
}

void Codegen::Fail() {
  Try* newest = state_.newest;
  if (newest != nullptr && newest->activation == activation_ && newest->alternative > index_) {
    return Retry(*newest);
  }
  Word unused = llvm::PoisonValue::get(b_.getInt64Ty());
  if (Searches()) return DeliverCall(Stub(Helper::kBacktrackAtBottom), unused, {}, true);
  if (state_.base == nullptr) return Deliver(Constant(kFail));
  DeliverCall(Stub(Helper::kBacktrack), unused, std::array{unused, unused, state_.base}, true);
}

// Backtracks to a choice point of this very path, which is a jump forward.
void Codegen::Retry(Try& pushed) {
  if (pushed.retry == nullptr) {
    Aside(pushed.retry = NewBlock(), [&] {
      state_ = pushed.before;
      Word height = Load(Field(offsetof(Registers, trail_height)));
      Sometimes(b_.CreateICmpNE(height, pushed.height),
                [&] { Help(Helper::kUndo, {pushed.height}); });
      Pop(pushed);
      Goto(pushed.alternative - index_);
    });
  }
  b_.CreateBr(pushed.retry);
  EndPath();
}

void Codegen::EmitCut(const Instruction& at) {
  const Val subject = Operand(at.a);
  NoteEffect();
  if (at.op == Op::kCut) {
    b_.CreateStore(subject.word, Field(offsetof(Registers, choice)));
    state_.newest = subject.newest;
    if (subject.is_floor) state_.base = nullptr;
    if (state_.base == nullptr || subject.newest != nullptr) return;
    Word parent = Load(At(b_.CreateSub(subject.word, Constant(tag::kBox)), frame::kParent));
    state_.base = b_.CreateSelect(Equals(parent, kNil), state_.base, subject.word);
    return;
  }
  if (subject.newest != nullptr && subject.newest == state_.newest) return Pop(*subject.newest);
  Word base = at.op == Op::kDrop ? Help(Helper::kDropChoice, {subject.word, Base()})
                                 : Help(Helper::kEndCatch, {subject.word, Boxed(at.b), Base()});
  state_.base = Searches() ? nullptr : base;
  state_.newest = nullptr;
}

// `retried` is the choice point that has just been popped to come here, if one has.
void Codegen::EmitNext(const Instruction& at, Word retried) {
  NoteEffect();
  Word height = Load(Field(offsetof(Registers, trail_height)));
  Word cursor = b_.CreateSub(Boxed(at.a), Constant(tag::kBox));
  Word advance = Load(At(cursor, offsetof(Cursor, advance) / sizeof(Term)));
  Word step = Invoke(b_.getInt8Ty(), advance, {cursor});
  const auto is = [&](Yield yield) {
    return b_.CreateICmpEQ(step, b_.getInt8(static_cast<uint8_t>(yield)));
  };
  const auto take_outputs = [&] {
    for (uint32_t i = 0; i < at.results; ++i) Define(at, {.word = Load(Argument(i))}, i);
    Goto(at.next);
  };
  const auto no_answer = [&] {
    Unless(is(Yield::kNoAnswer), [&] {
      Help(Helper::kNoteError, {Address(at.site)});
      PassLeave();
    });
    Fail();
  };
  Unless(b_.CreateICmpUGT(step, b_.getInt8(static_cast<uint8_t>(Yield::kError))), no_answer,
         /*likely=*/false);
  Unless(is(Yield::kAnswer), take_outputs, /*likely=*/false);
  if (retried != nullptr) {
    b_.CreateStore(retried, Field(offsetof(Registers, choice)));
  } else {
    PushChoice(*at.site, height);
  }
  take_outputs();
}

}  // namespace mj::jit
