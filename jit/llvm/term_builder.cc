#include "jit/llvm/term_builder.h"

#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/MDBuilder.h>

namespace mj::jit {

Word TermBuilder::RunTimeWord(uint64_t word) {
  return plan.relocator == nullptr ? Constant(word) : FromTable(plan.relocator->SlotOf(word));
}

Word TermBuilder::FromTable(uint32_t slot) {
  llvm::LoadInst* load = build.CreateLoad(build.getInt64Ty(), At(table_, static_cast<int>(slot)));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                    llvm::MDNode::get(build.getContext(), {}));
  return load;
}

llvm::Value* TermBuilder::At(Word address, int word) {
  return build.CreateConstGEP1_64(build.getInt64Ty(),
                                  build.CreateIntToPtr(address, build.getPtrTy()), word);
}

llvm::Value* TermBuilder::At(Word address, Word index) {
  return build.CreateGEP(build.getInt64Ty(), At(address, 0), index);
}

Word TermBuilder::Tail(Word cons) {
  Word shorter =
      build.CreateSelect(build.CreateICmpULT(cons, Constant(tag::kOneIndex)), Constant(kNil),
                         build.CreateSub(cons, Constant(tag::kOneIndex)));
  return build.CreateSelect(IsCell(cons), Load(At(WordsOf(cons), 1)), shorter);
}

llvm::Value* TermBuilder::IsAtBottom() {
  llvm::Value* caller =
      build.CreateIntrinsic(llvm::Intrinsic::returnaddress, {}, {build.getInt32(0)});
  return build.CreateICmpEQ(build.CreatePtrToInt(caller, build.getInt64Ty()),
                            Load(Field(offsetof(Registers, bottom))));
}

llvm::Value* TermBuilder::HasTag(Word term, uint64_t mask, uint64_t tag) {
  return build.CreateICmpEQ(build.CreateAnd(term, mask), Constant(tag));
}

llvm::Value* TermBuilder::IsVariableOr(uint64_t other_tag, Word term) {
  // A bit for each value of the low five, so that this is one bit test.
  const uint32_t low = tag::SetOf({tag::kVariable, other_tag});
  llvm::Value* tags = build.CreateAnd(build.CreateTrunc(term, build.getInt32Ty()), 31);
  return build.CreateIsNotNull(
      build.CreateAnd(build.CreateShl(build.getInt32(1), tags), low | (low << 16)));
}

Word TermBuilder::Deref(Word term) {
  if (llvm::isa<llvm::Constant>(term)) return term;
  Block* before = build.GetInsertBlock();
  Block* follow = NewBlock();
  Block* done = NewBlock();
  build.CreateCondBr(IsVariable(term), follow, done);
  build.SetInsertPoint(follow);
  llvm::PHINode* variable = build.CreatePHI(build.getInt64Ty(), 2);
  Word value = Load(At(build.CreateSub(variable, Constant(tag::kVariable)), 0));
  variable->addIncoming(term, before);
  variable->addIncoming(value, follow);
  build.CreateCondBr(build.CreateAnd(IsVariable(value), build.CreateICmpNE(value, variable)),
                     follow, done);
  build.SetInsertPoint(done);
  InheritRoom(before, done);
  llvm::PHINode* result = build.CreatePHI(build.getInt64Ty(), 2);
  result->addIncoming(term, before);
  result->addIncoming(value, follow);
  return result;
}

void TermBuilder::Prefetch(llvm::Value* address, bool writes) {
  build.CreateIntrinsic(
      llvm::Intrinsic::prefetch, {build.getPtrTy()},
      {address, build.getInt32(writes ? 1 : 0), build.getInt32(3), build.getInt32(1)});
}

// One test of the limit serves all that a path allocates before its next call or join.
Word TermBuilder::Allocate(size_t words) {
  if (words > Heap::kSlackWords) return CallHelper(Helper::kAllocate, {Constant(words)});
  llvm::Value* top = Field(offsetof(Registers, heap_top));
  Room room = rooms_.lookup(build.GetInsertBlock());
  if (room.words < words) {
    Rarely(build.CreateICmpUGE(Load(top), Load(Field(offsetof(Registers, heap_limit)))),
           [&] { CallHelper(Helper::kAllocate, {Constant(uint64_t{0})}); });
    room = {Load(top), Heap::kSlackWords};
    // A large young generation is not in the cache.
    constexpr int kWordsAhead = 128;
    Prefetch(At(room.top, kWordsAhead), /*writes=*/true);
  }
  Word end = build.CreateAdd(room.top, Constant(words * sizeof(Term)));
  build.CreateStore(end, top);
  rooms_[build.GetInsertBlock()] = {end, room.words - words};
  return room.top;
}

Word TermBuilder::Boxed(Value& value, bool rarely) {
  if (value.word != nullptr) return value.word;
  if (value.truth != nullptr)
    return value.word = build.CreateSelect(value.truth, Constant(kTrue), Constant(kFalse));
  Word bits = build.CreateBitCast(value.real, build.getInt64Ty());
  if (rarely) return value.word = CallHelper(Helper::kBoxFloat, {bits});
  Word box = Allocate(2);
  build.CreateStore(Constant(Header(Box::kFloat, 0)), At(box, 0));
  build.CreateStore(bits, At(box, 1));
  return value.word = build.CreateAdd(box, Constant(tag::kBox));
}

std::vector<Word> TermBuilder::BoxedAll(std::vector<Value>& values, bool rarely) {
  std::vector<Word> words;
  words.reserve(values.size());
  for (Value& value : values) words.push_back(Boxed(value, rarely));
  return words;
}

Word TermBuilder::AsInt(Value& value, Block* slow) {
  if (value.type != Type::kInt) {
    Require(value.word != nullptr ? HasTag(value.word, tag::kWordMask, 0) : build.getFalse(), slow);
    value = {.word = value.word != nullptr ? value.word : Constant(Int(0)), .type = Type::kInt};
  }
  return value.word;
}

llvm::Value* TermBuilder::AsFloat(Value& value, Block* slow) {
  if (value.real != nullptr) return value.real;
  Word word = Boxed(value);
  if (value.type != Type::kFloat) {
    Require(HasTag(word, tag::kWordMask, tag::kBox), slow);
    Require(Equals(Part(word, 0), Header(Box::kFloat, 0)), slow);
  }
  value = {.word = word,
           .real = build.CreateBitCast(Part(word, 1), build.getDoubleTy()),
           .type = Type::kFloat};
  return value.real;
}

llvm::Value* TermBuilder::AsTruth(Value& value, Block* slow) {
  if (value.truth != nullptr) return value.truth;
  Word word = Boxed(value);
  if (value.type != Type::kBool)
    Require(Equals(build.CreateOr(word, Bits(kTrue) ^ Bits(kFalse)), kTrue), slow);
  value = {.word = word, .truth = Equals(word, kTrue), .type = Type::kBool};
  return value.truth;
}

llvm::CallInst* TermBuilder::Invoke(llvm::Type* result, Word code, llvm::ArrayRef<Word> arguments) {
  llvm::SmallVector<llvm::Value*, 8> values{machine_};
  values.append(arguments.begin(), arguments.end());
  llvm::SmallVector<llvm::Type*, 8> types;
  for (const llvm::Value* value : values) types.push_back(value->getType());
  // The callee may allocate.
  rooms_.erase(build.GetInsertBlock());
  return build.CreateCall(llvm::FunctionType::get(result, types, false),
                          build.CreateIntToPtr(code, build.getPtrTy()), values);
}

Word TermBuilder::Stub(Helper helper) {
  return RunTimeWord(helpers_.rows[static_cast<size_t>(helper)].address);
}

Word TermBuilder::CallHelper(Helper helper, std::initializer_list<Word> arguments) {
  llvm::CallInst* call = Invoke(build.getInt64Ty(), Stub(helper), arguments);
  if (helpers_.rows[static_cast<size_t>(helper)].convention == Helpers::Convention::kRare)
    call->setCallingConv(llvm::CallingConv::PreserveMost);
  return call;
}

llvm::CallInst* TermBuilder::CallEntry(Word code, Word entry, std::span<const Word> arguments) {
  llvm::SmallVector<Word, 8> values(1 + kRegisterArguments,
                                    llvm::PoisonValue::get(build.getInt64Ty()));
  values[0] = entry;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i < kRegisterArguments) {
      values[1 + i] = arguments[i];
    } else {
      build.CreateStore(arguments[i], Argument(i));
    }
  }
  llvm::CallInst* call = Invoke(build.getInt64Ty(), code, values);
  call->setCallingConv(llvm::CallingConv::PreserveNone);
  return call;
}

void TermBuilder::Require(llvm::Value* condition, Block* otherwise, bool likely) {
  if (condition == build.getTrue()) return;
  constexpr uint32_t kNearlyAlways = 2000;
  Block* next = NewBlock();
  InheritRoom(build.GetInsertBlock(), next);
  build.CreateCondBr(
      condition, next, otherwise,
      likely ? llvm::MDBuilder(build.getContext()).createBranchWeights(kNearlyAlways, 1) : nullptr);
  build.SetInsertPoint(next);
}

void TermBuilder::Rarely(llvm::Value* condition, llvm::function_ref<void()> emit) {
  Block* rare = NewBlock();
  Block* done = NewBlock();
  build.CreateCondBr(condition, rare, done,
                     llvm::MDBuilder(build.getContext()).createUnlikelyBranchWeights());
  build.SetInsertPoint(rare);
  emit();
  build.CreateBr(done);
  build.SetInsertPoint(done);
}

// `to` is reached only through the end of `from`, with nothing allocated on the way.
void TermBuilder::InheritRoom(Block* from, Block* to) {
  if (const Room room = rooms_.lookup(from); room.words != 0) rooms_[to] = room;
}

}  // namespace mj::jit
