// The layout of terms, as generated code sees it.
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/codegen.h"

namespace mj::jit {

Codegen::Word Codegen::RunTimeWord(uint64_t word) {
  return plan_.relocator == nullptr ? Constant(word) : FromTable(plan_.relocator->SlotOf(word));
}

Codegen::Word Codegen::FromTable(uint32_t slot) {
  llvm::LoadInst* load = b_.CreateLoad(b_.getInt64Ty(), At(table_, static_cast<int>(slot)));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b_.getContext(), {}));
  return load;
}

llvm::Value* Codegen::At(Word address, int word) {
  return b_.CreateConstGEP1_64(b_.getInt64Ty(), b_.CreateIntToPtr(address, b_.getPtrTy()), word);
}

llvm::Value* Codegen::HasTag(Word term, uint64_t mask, uint64_t tag) {
  return b_.CreateICmpEQ(b_.CreateAnd(term, mask), Constant(tag));
}

llvm::CallInst* Codegen::Invoke(llvm::Type* result, Word code, llvm::ArrayRef<Word> arguments) {
  llvm::SmallVector<llvm::Value*, 8> values{machine_};
  values.append(arguments.begin(), arguments.end());
  llvm::SmallVector<llvm::Type*, 8> types;
  for (const llvm::Value* value : values) types.push_back(value->getType());
  // The callee may allocate.
  rooms_.erase(b_.GetInsertBlock());
  return b_.CreateCall(llvm::FunctionType::get(result, types, false),
                       b_.CreateIntToPtr(code, b_.getPtrTy()), values);
}

Codegen::Word Codegen::Stub(Helper helper) {
  return RunTimeWord(helpers_.rows[static_cast<size_t>(helper)].address);
}

Codegen::Word Codegen::Help(Helper helper, std::initializer_list<Word> arguments) {
  llvm::CallInst* call = Invoke(b_.getInt64Ty(), Stub(helper), arguments);
  if (helpers_.rows[static_cast<size_t>(helper)].convention == Helpers::Convention::kRare)
    call->setCallingConv(llvm::CallingConv::PreserveMost);
  return call;
}

void Codegen::Prefetch(llvm::Value* address, bool writes) {
  b_.CreateIntrinsic(llvm::Intrinsic::prefetch, {b_.getPtrTy()},
                     {address, b_.getInt32(writes ? 1 : 0), b_.getInt32(3), b_.getInt32(1)});
}

// One test of the limit serves all that a path allocates before its next call or join.
Codegen::Word Codegen::Allocate(size_t words) {
  if (words > Heap::kSlackWords) return Help(Helper::kAllocate, {Constant(words)});
  llvm::Value* top = Field(offsetof(Registers, heap_top));
  Room room = rooms_.lookup(b_.GetInsertBlock());
  if (room.words < words) {
    Sometimes(b_.CreateICmpUGE(Load(top), Load(Field(offsetof(Registers, heap_limit)))),
              [&] { Help(Helper::kAllocate, {Constant(uint64_t{0})}); });
    room = {Load(top), Heap::kSlackWords};
    // A large young generation is not in the cache.
    constexpr int kWordsAhead = 128;
    Prefetch(At(room.top, kWordsAhead), /*writes=*/true);
  }
  Word end = b_.CreateAdd(room.top, Constant(words * sizeof(Term)));
  b_.CreateStore(end, top);
  rooms_[b_.GetInsertBlock()] = {end, room.words - words};
  return room.top;
}

Codegen::Word Codegen::Deref(Word term) {
  if (llvm::isa<llvm::Constant>(term)) return term;
  Block* before = b_.GetInsertBlock();
  Block* follow = NewBlock();
  Block* done = NewBlock();
  b_.CreateCondBr(IsVariable(term), follow, done);
  b_.SetInsertPoint(follow);
  llvm::PHINode* variable = b_.CreatePHI(b_.getInt64Ty(), 2);
  Word value = Load(At(b_.CreateSub(variable, Constant(tag::kVariable)), 0));
  variable->addIncoming(term, before);
  variable->addIncoming(value, follow);
  b_.CreateCondBr(b_.CreateAnd(IsVariable(value), b_.CreateICmpNE(value, variable)), follow, done);
  b_.SetInsertPoint(done);
  InheritRoom(before, done);
  llvm::PHINode* result = b_.CreatePHI(b_.getInt64Ty(), 2);
  result->addIncoming(term, before);
  result->addIncoming(value, follow);
  return result;
}

Codegen::Val& Codegen::Operand(Term operand) {
  if (IsSlot(operand)) return state_.registers[SlotNumber(operand)];
  Val& value = constants_.emplace_back(Val{.word = Constant(operand)});
  if (operand == kNone) return value;
  value.type = TypeOf(operand);
  if (IsFloat(operand)) value.real = llvm::ConstantFP::get(b_.getDoubleTy(), FloatValue(operand));
  if (IsBool(operand)) value.truth = b_.getInt1(operand == kTrue);
  return value;
}

Codegen::Word Codegen::Boxed(Val& value, bool rarely) {
  if (value.word != nullptr) return value.word;
  if (value.truth != nullptr)
    return value.word = b_.CreateSelect(value.truth, Constant(kTrue), Constant(kFalse));
  Word bits = b_.CreateBitCast(value.real, b_.getInt64Ty());
  if (rarely) return value.word = Help(Helper::kBoxFloat, {bits});
  Word box = Allocate(2);
  b_.CreateStore(Constant(Header(Box::kFloat, 0)), At(box, 0));
  b_.CreateStore(bits, At(box, 1));
  return value.word = b_.CreateAdd(box, Constant(tag::kBox));
}

// With `last`, the final tail is left for the caller to store there.
Codegen::Word Codegen::Cells(std::span<const Term> elements, Word tail, Word* last) {
  for (const Term element : elements) Boxed(element);
  const int count = static_cast<int>(elements.size());
  Word cells = Allocate(2 * elements.size());
  Word open = Constant(uint64_t{0});
  if (last != nullptr) *last = b_.CreateAdd(cells, Constant((2 * count - 1) * sizeof(Term)));
  if (last == nullptr) open = b_.CreateAnd(tail, tag::kOpen);
  for (int i = count; i-- > 0;) {
    const Val& element = Operand(elements[i]);
    b_.CreateStore(element.word, At(cells, 2 * i));
    if (tail != nullptr) b_.CreateStore(tail, At(cells, 2 * i + 1));
    if (!Excludes(element.type, Type::kExpression))
      open = b_.CreateOr(b_.CreateAnd(element.word, tag::kOpen), open);
    tail = b_.CreateAdd(b_.CreateAdd(cells, Constant(2 * sizeof(Term) * i + tag::kCons)), open);
  }
  return tail;
}

void Codegen::Define(const Instruction& at, Val value, uint32_t result) {
  // A register that several paths write has the union of their types.
  const Type declared = activation_->body.types[at.dst + result];
  if (value.type == Type::kAny && Excludes(declared, Type::kNothing)) value.type = declared;
  state_.registers[at.dst + result] = value;
}

}  // namespace mj::jit
