// The layout of terms, as generated code sees it.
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

Codegen::Word Codegen::Help(Helper helper, std::initializer_list<Word> arguments) {
  const Helpers::Row& row = helpers_.rows[static_cast<size_t>(helper)];
  llvm::SmallVector<llvm::Value*, 4> values{machine_};
  values.append(arguments);
  llvm::SmallVector<llvm::Type*, 4> types(values.size(), b_.getInt64Ty());
  types[0] = b_.getPtrTy();
  llvm::CallInst* call =
      b_.CreateCall(llvm::FunctionType::get(b_.getInt64Ty(), types, false),
                    b_.CreateIntToPtr(RunTimeWord(row.address), b_.getPtrTy()), values);
  if (row.convention == Helpers::Convention::kRare)
    call->setCallingConv(llvm::CallingConv::PreserveMost);
  return call;
}

Codegen::Word Codegen::Allocate(size_t words) {
  llvm::Value* top = Field(offsetof(Registers, heap_top));
  Word at = Load(top);
  Word end = b_.CreateAdd(at, Constant(words * sizeof(Term)));
  Block* slow = NewBlock();
  Block* done = NewBlock();
  Require(b_.CreateICmpULE(end, Load(Field(offsetof(Registers, heap_limit)))), slow);
  b_.CreateStore(end, top);
  Block* quick = b_.GetInsertBlock();
  b_.CreateBr(done);
  b_.SetInsertPoint(slow);
  Word fresh = Help(Helper::kAllocate, {Constant(words)});
  b_.CreateBr(done);
  b_.SetInsertPoint(done);
  llvm::PHINode* address = b_.CreatePHI(b_.getInt64Ty(), 2);
  address->addIncoming(at, quick);
  address->addIncoming(fresh, slow);
  return address;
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

void Codegen::StoreValues(const Site& site, Word frame, bool rarely) {
  int word = site.FirstValue();
  for (const uint32_t reg : site.live)
    b_.CreateStore(Boxed(state_.registers[reg], rarely), At(frame, word++));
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
