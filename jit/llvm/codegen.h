// A plan to LLVM IR.
//
// Instructions are visited once, in order, each with what is known on the paths that reach it:
// the kinds of its registers, and which floats and booleans are not boxed. A case that the
// interpreter has never seen is not compiled. Meeting it "exits": the code goes back to its last
// checkpoint, the latest place since which it has had no effect, and the interpreter goes on from
// there. Small callees are emitted in place, and share their caller's checkpoint while they can.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <deque>

#include "jit/backend.h"
#include "runtime/machine/machine.h"

namespace mj::jit {

class Codegen {
 public:
  Codegen(llvm::Module& module, const Plan& plan, const Helpers& helpers);
  llvm::Function* Run(const std::string& symbol);
  // Set before Run() to have line tables.
  llvm::DISubprogram* scope = nullptr;

 private:
  using Block = llvm::BasicBlock;
  using Word = llvm::Value*;
  using Instruction = ir::Instruction;

  // A register's content. At least one of the three forms is there.
  struct Val {
    Word word = nullptr;
    llvm::Value* real = nullptr;
    llvm::Value* truth = nullptr;
    Type type = Type::kAny;
    bool is_floor = false;  // A mark that was made while this body had no choice point.
  };
  struct Activation;
  struct Checkpoint;
  // What is known on one path.
  struct State {
    std::vector<Val> registers;
    Word base = nullptr;  // Null while the body has no choice point of its own.
    Checkpoint* checkpoint = nullptr;
  };
  struct Checkpoint {
    Activation* activation;
    uint32_t instruction;
    State state;
    Block* exit = nullptr;
  };
  struct Edge {
    Block* from;  // Not yet terminated.
    State state;
  };
  // Where the outcomes of a body go when they are not returned to the native caller.
  struct Sink {
    std::vector<Edge> answers;                  // Each with the answer as its one register.
    std::vector<std::pair<Block*, Word>> rest;  // Statuses, and answers that come the slow way.
    Word hole = nullptr;  // For a loop that builds a list: where its next cell goes,
    Word open = nullptr;  // and the open bits of its elements so far.
  };
  // One emitted copy of a body.
  struct Activation {
    const Body& body;
    Sink* sink;          // Null in the native function's own tail position.
    Activation* caller;  // If this copy stands for a tail call.
    int depth;
    std::vector<std::vector<Edge>> edges;
    Block* loop = nullptr;
    std::vector<Val> loop_values;
  };

  // values.cc: terms and the machine's fields.
  // Every word that may differ in another process enters the code through RunTimeWord(), and needs
  // a kind in jit/aot/references.h. So never give Constant() the bits of a term or an address.
  Word RunTimeWord(uint64_t word);
  Word FromTable(uint32_t slot);
  Word Constant(uint64_t number) { return b_.getInt64(number); }
  Word Constant(Term t) { return IsPortable(t) ? Constant(Bits(t)) : RunTimeWord(Bits(t)); }
  Word Address(const void* at) { return RunTimeWord(reinterpret_cast<uintptr_t>(at)); }
  llvm::Value* Field(size_t offset) {
    return b_.CreateConstGEP1_64(b_.getInt8Ty(), machine_, offset);
  }
  llvm::Value* Argument(size_t i) { return Field(offsetof(Registers, args) + i * sizeof(Term)); }
  llvm::Value* At(Word address, int word);
  Word Load(llvm::Value* pointer) { return b_.CreateLoad(b_.getInt64Ty(), pointer); }
  Word Part(Word term, int word) { return Load(At(b_.CreateAnd(term, ~tag::kMask), word)); }
  Word Choice() { return Load(Field(offsetof(Registers, choice))); }
  llvm::Value* HasTag(Word term, uint64_t mask, uint64_t tag);
  llvm::Value* IsVariable(Word term) { return HasTag(term, 7, tag::kVariable); }
  llvm::Value* Equals(Word a, Term b) { return b_.CreateICmpEQ(a, Constant(b)); }
  Word Help(Helper helper, std::initializer_list<Word> arguments);
  Word Allocate(size_t words);
  Word Deref(Word term);
  Val& Operand(Term operand);
  Word Boxed(Val& value, bool rarely = false);
  Word Boxed(Term operand) { return Boxed(Operand(operand)); }
  void StoreValues(const Site& site, Word frame, bool rarely);
  Word Cells(std::span<const Term> elements, Word tail, Word* last = nullptr);
  void Define(const Instruction& at, Val value, uint32_t result = 0);

  // codegen.cc: blocks, paths and exits.
  Block* NewBlock() { return Block::Create(b_.getContext(), "", function_); }
  bool Reachable() const { return b_.GetInsertBlock() != nullptr; }
  void EndPath() { b_.ClearInsertionPoint(); }
  // Goes on only if `condition` holds.
  void Require(llvm::Value* condition, Block* otherwise, bool likely = true);
  // Emits a path that does not come back, and returns to the present one.
  void Aside(Block* block, llvm::function_ref<void()> emit);
  void Unless(llvm::Value* condition, llvm::function_ref<void()> emit, bool likely = true);
  void Goto(uint32_t distance);
  // Follows an edge if the interpreter has, and otherwise exits.
  void Follow(uint32_t distance, uint8_t seen);
  bool Expects(uint32_t distance, uint8_t seen) const;
  bool Knows(const Instruction& at) const { return plan_.speculates && at.seen != 0; }
  bool Merge(std::vector<Edge>& edges, llvm::function_ref<bool(uint32_t)> is_live);
  Block* Exit();
  void Transfer(const Site& site, Word value);
  void NoteEffect() { state_.checkpoint = nullptr; }
  void EnsureCheckpoint();
  void EmitFrom(Activation& activation, uint32_t start);
  void EnterAtStart();
  void EnterAtSite();
  const Instruction& Current() const { return activation_->body.instructions[index_]; }

  // calls.cc: calls, loops, and the ways out of a body.
  void Deliver(Word outcome);
  void DeliverAnswer(Val answer);
  void Continue(Word answer);
  void DeliverCall(Word code, Word entry, std::span<const Word> arguments, bool rarely);
  llvm::CallInst* CallEntry(Word code, Word entry, std::span<const Word> arguments);
  Word CodeOf(Word entry) { return Load(At(entry, 0)); }
  void Fail();
  void PassLeave();
  void OnStatus(const Instruction& at, Word status);
  void Receive(const Instruction& at, Word outcome);
  void Return(Val answer);
  void EmitBody(const Body& body, std::vector<Val> arguments, Sink* sink, Activation* caller);
  void BeginLoop(Activation& activation);
  void Repeat(Activation& activation, std::vector<Val>& arguments);

  void EmitListLoop(const Body& body, std::vector<Val> arguments);
  void EmitCall(const Instruction& at, std::vector<Val> arguments);
  void EmitInlined(const Instruction& at, const Body& callee, std::vector<Val> arguments);
  void EmitOutOfLine(const Instruction& at, Word entry, std::span<const Word> arguments);
  void EmitDispatch(const Instruction& at);
  std::vector<Val> Operands(const Instruction& at);
  std::vector<Word> BoxedAll(std::vector<Val>& values, bool rarely = false);

  // operations.cc: terms, tests and choice points.
  void Emit(const Instruction& at);
  void Lock();
  void PassOperands(const Instruction& at);
  void EmitUnpack(const Instruction& at);
  void EmitIsConstant(const Instruction& at);
  void EmitBind(const Instruction& at, Word variable, Word value);
  void EmitUnify(const Instruction& at);
  void EmitCopy(const Instruction& at);
  void EmitCut(const Instruction& at);
  void EmitNext(const Instruction& at, Word retried);
  Word PushChoice(const Site& site, Word height);
  Word Base() { return state_.base != nullptr ? state_.base : Choice(); }
  bool MeetsVariables(const Instruction& at) const {
    return !Knows(at) || (at.seen & ir::seen::kSlow) != 0;
  }
  void Mismatch(const Instruction& at, Word culprit);
  void Decide(const Instruction& at, llvm::Value* holds);

  // primitives.cc
  void EmitPrimitive(const Instruction& at);
  Val Quickly(const Instruction& at, uint8_t kinds, Block* slow);
  Val OnInts(ir::Op op, Word a, Word b, Block* slow);
  Val OnFloats(ir::Op op, llvm::Value* a, llvm::Value* b, Block* slow);
  Val OnEquality(const Instruction& at, uint8_t kinds, Block* slow);
  Val OnKind(const Instruction& at, uint8_t kinds, Block* slow);
  Word AsInt(Val& value, Block* slow);
  llvm::Value* AsFloat(Val& value, Block* slow);
  llvm::Value* AsTruth(Val& value, Block* slow);
  static Val Truth(llvm::Value* holds) { return {.truth = holds, .type = Type::kBool}; }

  llvm::Module& module_;
  const Plan& plan_;
  const Helpers& helpers_;
  llvm::IRBuilder<> b_;
  llvm::FunctionType* entry_type_;
  llvm::Function* function_ = nullptr;
  llvm::Value* machine_ = nullptr;
  Word table_ = nullptr;  // See Relocator.
  std::deque<Activation> activations_;
  std::deque<Checkpoint> checkpoints_;
  std::deque<Val> constants_;
  Activation* activation_ = nullptr;
  uint32_t index_ = 0;
  State state_;
  uint32_t inlined_weight_ = 0;
};

}  // namespace mj::jit
