// The first layer of the code generator: LLVM instructions that read and make terms, reach the
// fields of the machine, and call the runtime. It knows nothing of the IR.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "jit/backend/backend.h"
#include "runtime/machine/machine.h"

namespace mj::jit {

using Block = llvm::BasicBlock;
using Word = llvm::Value*;

struct Try;

// A register's content. At least one of the three forms is there.
struct Value {
  Word word = nullptr;
  llvm::Value* real = nullptr;
  llvm::Value* truth = nullptr;
  Type type = Type::kAny;
  bool is_floor = false;  // A mark that was made while this body had no choice point.
  Try* newest = nullptr;  // The choice point that it is, if that is known.
};

class TermBuilder {
 public:
  TermBuilder(llvm::LLVMContext& context, const Plan& to_compile, const Helpers& helpers)
      : plan(to_compile), build(context), helpers_(helpers) {}

  // Every word that may differ in another process enters the code through RunTimeWord(), and needs
  // a kind in jit/aot/references.h. So never give Constant() the bits of a term or an address.
  Word RunTimeWord(uint64_t word);
  Word FromTable(uint32_t slot);
  Word Constant(uint64_t number) { return build.getInt64(number); }
  Word Constant(Outcome t) {
    return IsPortable(t.word()) ? Constant(Bits(t)) : RunTimeWord(Bits(t));
  }
  Word Address(const void* at) { return RunTimeWord(reinterpret_cast<uintptr_t>(at)); }

  llvm::Value* Field(size_t offset) {
    return build.CreateConstGEP1_64(build.getInt8Ty(), machine_, offset);
  }
  llvm::Value* Argument(size_t i) { return Field(offsetof(Registers, args) + i * sizeof(Term)); }
  llvm::Value* At(Word address, int word);
  Word Load(llvm::Value* pointer) { return build.CreateLoad(build.getInt64Ty(), pointer); }
  Word Choice() { return Load(Field(offsetof(Registers, choice))); }
  Word StackLimit() {
    return build.CreateLoad(build.getInt64Ty(), Field(offsetof(Registers, stack_limit)),
                            /*isVolatile=*/true);
  }
  llvm::Value* IsAtBottom();

  Word Part(Word term, int word) { return Load(At(build.CreateAnd(term, ~tag::kMask), word)); }
  llvm::Value* IsCons(Word term) { return HasTag(term, tag::kPointerMask, tag::kCons); }
  // Of a cons.
  llvm::Value* IsCell(Word cons) { return HasTag(cons, tag::kFlat, 0); }
  Word WordsOf(Word cons) { return build.CreateAnd(cons, tag::kAddressMask); }
  Word FirstIndex(Word cons) { return build.CreateLShr(cons, tag::kIndexShift); }
  llvm::Value* At(Word address, Word index);
  // These two take a cell or a flat expression, where Part() takes only a cell.
  Word Head(Word cons) { return Load(At(WordsOf(cons), FirstIndex(cons))); }
  Word Tail(Word cons);
  llvm::Value* HasTag(Word term, uint64_t mask, uint64_t tag);
  llvm::Value* IsVariable(Word term) { return HasTag(term, tag::kWordMask, tag::kVariable); }
  llvm::Value* IsVariableOr(uint64_t other_tag, Word term);
  llvm::Value* Equals(Word a, Outcome b) { return build.CreateICmpEQ(a, Constant(b)); }
  Word Deref(Word term);
  void Prefetch(llvm::Value* address, bool writes);
  Word Allocate(size_t words);
  Word Boxed(Value& value, bool rarely = false);
  std::vector<Word> BoxedAll(std::vector<Value>& values, bool rarely = false);
  // Each goes to `slow` if the value is of another kind.
  Word AsInt(Value& value, Block* slow);
  llvm::Value* AsFloat(Value& value, Block* slow);
  llvm::Value* AsTruth(Value& value, Block* slow);

  // Every call is made here. The machine is its first argument.
  llvm::CallInst* Invoke(llvm::Type* result, Word code, llvm::ArrayRef<Word> arguments);
  Word Stub(Helper helper);
  Word CallHelper(Helper helper, std::initializer_list<Word> arguments);
  llvm::CallInst* CallEntry(Word code, Word entry, std::span<const Word> arguments);
  Word CodeOf(Word entry) { return Load(At(entry, 0)); }

  Block* NewBlock() { return Block::Create(build.getContext(), "", function_); }
  bool Reachable() const { return build.GetInsertBlock() != nullptr; }
  void EndPath() { build.ClearInsertionPoint(); }
  // Goes on only if `condition` holds.
  void Require(llvm::Value* condition, Block* otherwise, bool likely = true);
  // Emits a rare step that comes back.
  void Rarely(llvm::Value* condition, llvm::function_ref<void()> emit);

  const Plan& plan;
  llvm::IRBuilder<> build;

 protected:
  void InheritRoom(Block* from, Block* to);

  llvm::Function* function_ = nullptr;
  llvm::Value* machine_ = nullptr;
  Word table_ = nullptr;  // See Relocator.

 private:
  // The heap space that is surely free at the end of a block.
  struct Room {
    Word top = nullptr;
    size_t words = 0;
  };

  const Helpers& helpers_;
  llvm::DenseMap<Block*, Room> rooms_;
};

}  // namespace mj::jit
