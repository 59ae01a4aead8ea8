// Choice points, and the code of bodies that usually leave them behind.
//
// Such a body runs only at the bottom of the native stack, where Machine::continuation is all that
// follows it. So nothing has to unwind: a choice point is linked as it is pushed, a call saves its
// frame first, and an answer or a failure jumps straight to the resume point that takes it.
#include "jit/llvm/operations.h"
#include "runtime/machine/cursor.h"

namespace mj::jit {
namespace {

using ir::Op;

Word Constant(ControlFlow& c, Yield yield) { return c.build.getInt8(static_cast<uint8_t>(yield)); }

// A frame with its header, its parent and its values.
Word NewFrame(ControlFlow& c, const ResumePoint& point, Word parent) {
  for (const uint32_t reg : point.live) c.Boxed(c.path.registers[reg]);
  Word frame = c.Allocate(point.words);
  c.build.CreateStore(c.Constant(FrameHeader(&point)), c.At(frame, 0));
  c.build.CreateStore(parent, c.At(frame, frame::kParent));
  int word = point.FirstValue();
  for (const uint32_t reg : point.live)
    c.build.CreateStore(c.path.registers[reg].word, c.At(frame, word++));
  if (word != static_cast<int>(point.words))
    c.build.CreateStore(c.Constant(kNil), c.At(frame, word));
  return frame;
}

Word PushChoice(ControlFlow& c, const ResumePoint& point, Word height) {
  Word previous = c.Choice();
  Word frame = NewFrame(
      c, point,
      c.Searches() ? c.Load(c.Field(offsetof(Registers, continuation))) : c.Constant(kNil));
  c.build.CreateStore(previous, c.At(frame, frame::kPrevious));
  c.build.CreateStore(c.build.CreateShl(height, tag::kIntShift), c.At(frame, frame::kTrail));
  c.build.CreateStore(c.Load(c.Field(offsetof(Registers, serial))), c.At(frame, frame::kSerial));
  Word choice = c.build.CreateAdd(frame, c.Constant(tag::kBox));
  c.build.CreateStore(choice, c.Field(offsetof(Registers, choice)));
  if (c.path.base == nullptr && !c.Searches()) c.path.base = previous;
  c.path.newest = nullptr;
  c.NoteEffect();
  return choice;
}

}  // namespace

// Returns the continuation as it was.
Word PushContinuation(ControlFlow& c, const ResumePoint& point) {
  Word parent = c.Load(c.Field(offsetof(Registers, continuation)));
  c.build.CreateStore(c.build.CreateAdd(NewFrame(c, point, parent), c.Constant(tag::kBox)),
                      c.Field(offsetof(Registers, continuation)));
  c.NoteEffect();
  return parent;
}

void EmitTry(ControlFlow& c, const Instruction& at) {
  for (const uint32_t reg : at.resume_point->live) c.Boxed(c.path.registers[reg]);
  const bool comes_back = at.operand_count == 0 && (at.profile & ir::profile::kFailed) != 0;
  Try& pushed =
      c.tries.emplace_back(Try{.activation = c.current,
                               .alternative = comes_back ? c.position + at.otherwise : 0,
                               .before = c.path,
                               .previous = c.Choice(),
                               .height = c.Load(c.Field(offsetof(Registers, trail_height)))});
  Word choice = PushChoice(c, *at.resume_point, pushed.height);
  c.path.newest = &pushed;
  if (at.results != 0) return c.Define(at, {.word = choice, .newest = &pushed});
  pushed.choice = choice;
}

void EmitCut(ControlFlow& c, const Instruction& at) {
  const Value subject = c.ValueOf(at.a);
  c.NoteEffect();
  if (at.op == Op::kCut) {
    c.build.CreateStore(subject.word, c.Field(offsetof(Registers, choice)));
    c.path.newest = subject.newest;
    if (subject.is_floor) c.path.base = nullptr;
    if (c.path.base == nullptr || subject.newest != nullptr) return;
    Word parent =
        c.Load(c.At(c.build.CreateSub(subject.word, c.Constant(tag::kBox)), frame::kParent));
    c.path.base = c.build.CreateSelect(c.Equals(parent, kNil), c.path.base, subject.word);
    return;
  }
  if (subject.newest != nullptr && subject.newest == c.path.newest) return c.Pop(*subject.newest);
  Word base = at.op == Op::kDrop
                  ? c.CallHelper(Helper::kDropChoice, {subject.word, c.Base()})
                  : c.CallHelper(Helper::kEndCatch, {subject.word, c.Boxed(at.b), c.Base()});
  c.path.base = c.Searches() ? nullptr : base;
  c.path.newest = nullptr;
}

// `retried` is the choice point that has just been popped to come here, if one has.
void EmitNext(ControlFlow& c, const Instruction& at, Word retried) {
  c.NoteEffect();
  for (const uint32_t reg : at.resume_point->live) c.Boxed(c.path.registers[reg]);
  Word none = c.Constant(uint64_t{0});
  Word height = c.Load(c.Field(offsetof(Registers, trail_height)));
  Word continuation = c.Load(c.Field(offsetof(Registers, continuation)));
  Block* entry = c.build.GetInsertBlock();
  Block* head = c.NewBlock();
  c.build.CreateBr(head);
  c.build.SetInsertPoint(head);
  llvm::PHINode* popped = c.build.CreatePHI(c.build.getInt64Ty(), 2);
  popped->addIncoming(retried != nullptr ? retried : none, entry);
  Generator& generator = c.generators.emplace_back(Generator{c.path, popped, height, continuation});

  Word cursor = c.build.CreateSub(c.Boxed(at.a), c.Constant(tag::kBox));
  Word element = nullptr;
  Word step = nullptr;
  if (at.over_list) {
    llvm::Value* place = c.At(cursor, offsetof(Cursor, rest) / sizeof(Term));
    Word list = c.Load(place);
    element = c.Deref(c.Head(list));
    Word rest = c.Deref(c.Tail(list));
    c.build.CreateStore(rest, place);
    step = c.build.CreateSelect(c.IsCons(rest), Constant(c, Yield::kAnswer),
                                Constant(c, Yield::kLastAnswer));
  } else {
    Word advance = c.Load(c.At(cursor, offsetof(Cursor, advance) / sizeof(Term)));
    step = c.Invoke(c.build.getInt8Ty(), advance, {cursor});
  }
  const auto is = [&](Yield yield) { return c.build.CreateICmpEQ(step, Constant(c, yield)); };
  const auto no_answer = [&] {
    c.Unless(is(Yield::kNoAnswer), [&] {
      c.CallHelper(Helper::kNoteError, {c.Address(at.resume_point)});
      c.KeepUnwinding();
    });
    c.Fail();
  };
  if (!at.over_list)
    c.Unless(c.build.CreateICmpUGT(step, Constant(c, Yield::kError)), no_answer, /*likely=*/false);
  if (c.path.base == nullptr && !c.Searches()) c.path.base = c.Choice();

  // The last answer leaves no choice point, and the others all use the one that the first made.
  std::vector<std::pair<Word, Block*>> choices;
  Block* answered = c.NewBlock();
  const auto answer_with = [&](Word choice) {
    choices.emplace_back(choice, c.build.GetInsertBlock());
    c.build.CreateBr(answered);
  };
  c.Unless(c.build.CreateNot(is(Yield::kLastAnswer)), [&] { answer_with(none); }, /*likely=*/false);
  if (retried == nullptr) {
    c.Unless(
        c.build.CreateIsNotNull(popped),
        [&] { answer_with(PushChoice(c, *at.resume_point, height)); }, /*likely=*/false);
  }
  c.build.CreateStore(popped, c.Field(offsetof(Registers, choice)));
  answer_with(popped);
  c.build.SetInsertPoint(answered);
  llvm::PHINode* choice = c.build.CreatePHI(c.build.getInt64Ty(), choices.size());
  for (const auto [value, block] : choices) choice->addIncoming(value, block);
  generator.choice = choice;
  if (!at.over_list) c.Unless(c.build.CreateNot(is(Yield::kWait)), [&] { c.Backtrack(); });
  c.path.generator = &generator;
  c.path.newest = nullptr;
  for (uint32_t i = 0; i < at.results; ++i)
    c.Define(at, {.word = at.over_list ? element : c.Load(c.Argument(i))}, i);
}

}  // namespace mj::jit
