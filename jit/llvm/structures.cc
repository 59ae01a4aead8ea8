// The primitives on expressions, and on the cells that gather answers.
#include "jit/llvm/operations.h"
#include "runtime/memory/heap.h"

namespace mj::jit {
namespace {

using ir::Op;

Value True(ControlFlow& c) { return {.truth = c.build.getTrue(), .type = Type::kBool}; }

Word LengthOfCells(ControlFlow& c, Word list, Block* slow) {
  Block* before = c.build.GetInsertBlock();
  Block* loop = c.NewBlock();
  Block* done = c.NewBlock();
  c.build.CreateBr(loop);
  c.build.SetInsertPoint(loop);
  llvm::PHINode* rest = c.build.CreatePHI(c.build.getInt64Ty(), 2);
  llvm::PHINode* cells = c.build.CreatePHI(c.build.getInt64Ty(), 2);
  rest->addIncoming(list, before);
  cells->addIncoming(c.Constant(uint64_t{0}), before);
  c.Require(c.HasTag(rest, tag::kFlat | tag::kPointerMask, tag::kCons), done, /*likely=*/false);
  c.Require(c.build.CreateICmpULT(cells, c.Constant(ir::kMostCellsCounted)), slow);
  rest->addIncoming(c.Part(rest, 1), c.build.GetInsertBlock());
  cells->addIncoming(c.build.CreateAdd(cells, c.Constant(1)), c.build.GetInsertBlock());
  c.build.CreateBr(loop);

  c.build.SetInsertPoint(done);
  llvm::Value* is_flat = c.IsCons(rest);
  c.Require(c.build.CreateOr(is_flat, c.Equals(rest, kNil)), slow);
  Word in_tail =
      c.build.CreateAdd(c.FirstIndex(rest), c.build.CreateZExt(is_flat, c.build.getInt64Ty()));
  return c.build.CreateShl(c.build.CreateAdd(cells, in_tail), tag::kIntShift);
}

// Of the list that was indexed last, or of a few cells and then () or a flat tail.
Word Length(ControlFlow& c, Word list, Block* slow) {
  Word remembered = c.Load(c.Field(offsetof(Registers, indexed_length)));
  Block* indexed = c.NewBlock();
  Block* done = c.NewBlock();
  c.Require(c.build.CreateICmpNE(list, c.Load(c.Field(offsetof(Registers, indexed_list)))), indexed,
            /*likely=*/false);
  Word counted = LengthOfCells(c, list, slow);
  Block* after_counting = c.build.GetInsertBlock();
  c.build.CreateBr(done);
  c.build.SetInsertPoint(indexed);
  c.build.CreateCondBr(c.Equals(remembered, kNone), slow, done);
  c.build.SetInsertPoint(done);
  llvm::PHINode* length = c.build.CreatePHI(c.build.getInt64Ty(), 2);
  length->addIncoming(counted, after_counting);
  length->addIncoming(remembered, indexed);
  return length;
}

// Of a flat expression, or of the list that was indexed last.
Word Element(ControlFlow& c, Word list, Word index, Block* slow) {
  const auto field = [&c](size_t offset) { return c.Load(c.Field(offset)); };
  llvm::Value* is_flat = c.HasTag(list, tag::kFlat | tag::kPointerMask, tag::kFlat | tag::kCons);
  llvm::Value* in_flat =
      c.build.CreateAnd(is_flat, c.build.CreateICmpULE(index, c.FirstIndex(list)));
  llvm::Value* in_array =
      c.build.CreateAnd(c.build.CreateICmpEQ(list, field(offsetof(Registers, indexed_list))),
                        c.build.CreateICmpULT(index, field(offsetof(Registers, indexed_count))));
  c.Require(c.build.CreateOr(in_flat, in_array), slow);
  return c.Load(c.build.CreateSelect(
      is_flat, c.At(c.WordsOf(list), c.build.CreateSub(c.FirstIndex(list), index)),
      c.At(field(offsetof(Registers, indexed_elements)), index)));
}

// Of a term that is on the heap.
llvm::Value* IsYoung(ControlFlow& c, Word term) {
  Word chunk = c.build.CreateAnd(term, tag::kAddressMask & ~(kChunkBytes - 1));
  llvm::Value* moves = c.At(c.build.CreateAdd(chunk, c.Constant(offsetof(HeapChunk, moves))), 0);
  return c.build.CreateIsNotNull(c.build.CreateLoad(c.build.getInt8Ty(), moves));
}

Word Pair(ControlFlow& c, Word first, Word second, uint64_t tags) {
  Word words = c.Allocate(2);
  c.build.CreateStore(first, c.At(words, 0));
  c.build.CreateStore(second, c.At(words, 1));
  return c.build.CreateAdd(words, c.Constant(tags));
}

}  // namespace

Value OnStructure(ControlFlow& c, const Instruction& at, Block* slow) {
  Value& list = c.ValueOf(at.a);
  if (at.op == Op::kAcyclic) {
    if (!Excludes(list.type, Type::kExpression))
      c.Require(c.HasTag(list.word, tag::kOpen, 0), slow);
    return True(c);
  }
  Word word = c.Boxed(list);
  if (at.op == Op::kLength) return {.word = Length(c, word, slow), .type = Type::kInt};
  if (at.op == Op::kIndex) {
    Word index = c.build.CreateAShr(c.AsInt(c.ValueOf(at.b), slow), tag::kIntShift);
    return {.word = Element(c, word, index, slow)};
  }
  c.Require(c.IsCons(word), slow);
  list = {.word = word, .type = Type::kExpression};
  if (at.op == Op::kCar) return {.word = c.Head(word)};
  if (c.Meets(at, ir::profile::kFlatTail)) return {.word = c.Tail(word)};
  c.Require(c.IsCell(word), c.Deoptimise());
  return {.word = c.Part(word, 1)};
}

// What needs a copy or the write barrier is left to the builtin; see Allocator::SetCell().
Value OnCell(ControlFlow& c, const Instruction& at, Block* slow) {
  Word cell = c.Boxed(at.a);
  if (at.op == Op::kNewCell) {
    return {.word = Pair(c, c.Constant(Header(Box::kCell, 0)), c.Deref(cell), tag::kBox)};
  }
  llvm::Value* content = c.At(c.build.CreateSub(cell, c.Constant(tag::kBox)), 1);
  Word before = c.Load(content);
  if (at.op == Op::kGetCell) return {.word = before};
  Word after = at.op == Op::kCount ? c.build.CreateAdd(before, c.Constant(Int(1))) : c.Boxed(at.b);
  if (at.op != Op::kCount) c.Require(c.HasTag(after, tag::kOpen, 0), slow);
  if (at.op == Op::kSetCell) {
    c.Require(c.build.CreateOr(c.HasTag(after, tag::kImmediateMask, 0), IsYoung(c, cell)), slow);
  } else if (at.op == Op::kGather) {
    c.Require(IsYoung(c, c.build.CreateSelect(c.Equals(before, kNil), cell, before)), slow);
    after =
        c.build.CreateOr(Pair(c, after, before, tag::kCons), c.build.CreateAnd(before, tag::kOpen));
  }
  c.build.CreateStore(after, content);
  c.NoteEffect();
  return True(c);
}

}  // namespace mj::jit
