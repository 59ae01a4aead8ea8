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

  struct Try;
  // A register's content. At least one of the three forms is there.
  struct Val {
    Word word = nullptr;
    llvm::Value* real = nullptr;
    llvm::Value* truth = nullptr;
    Type type = Type::kAny;
    bool is_floor = false;  // A mark that was made while this body had no choice point.
    Try* newest = nullptr;  // The choice point that it is, if that is known.
  };
  struct Activation;
  struct Checkpoint;
  // What is known on one path.
  struct State {
    std::vector<Val> registers;
    Word base = nullptr;  // Null while the body has no choice point of its own.
    Checkpoint* checkpoint = nullptr;
    Try* newest = nullptr;  // The newest choice point, if this path has surely pushed it.
  };
  struct Try {
    Activation* activation;
    uint32_t alternative;  // The instruction, or zero if it is left to its site.
    State before;
    Word previous;
    Word height;
    Block* retry = nullptr;
  };
  // What is surely free at the end of a block.
  struct Room {
    Word top = nullptr;
    size_t words = 0;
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
    // The caller has saved its frame, so all but answers may return, as from a tail call.
    bool has_frame = false;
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
  Word StackLimit() {
    return b_.CreateLoad(b_.getInt64Ty(), Field(offsetof(Registers, stack_limit)),
                         /*isVolatile=*/true);
  }
  // Every call is made here. The machine is its first argument.
  llvm::CallInst* Invoke(llvm::Type* result, Word code, llvm::ArrayRef<Word> arguments);
  Word Stub(Helper helper);
  Word Help(Helper helper, std::initializer_list<Word> arguments);
  void Prefetch(llvm::Value* address, bool writes);
  Word Allocate(size_t words);
  Word Deref(Word term);
  Val& Operand(Term operand);
  Word Boxed(Val& value, bool rarely = false);
  Word Boxed(Term operand) { return Boxed(Operand(operand)); }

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
  // Emits a rare step that comes back.
  void Sometimes(llvm::Value* condition, llvm::function_ref<void()> emit);
  void InheritRoom(Block* from, Block* to);
  void Goto(uint32_t distance);
  // Follows an edge if the interpreter has, and otherwise exits.
  void Follow(uint32_t distance, uint8_t seen);
  bool Expects(uint32_t distance, uint8_t seen) const;
  bool Knows(const Instruction& at) const { return plan_.speculates && at.seen != 0; }
  bool Merge(std::vector<Edge>& edges, llvm::function_ref<bool(uint32_t)> is_live);
  Block* Exit();
  void Transfer(Helper stub, const Site& site, Word subject);
  void NoteEffect() { state_.checkpoint = nullptr; }
  void EnsureCheckpoint();
  void EmitFrom(Activation& activation, uint32_t start);
  void EnterAtStart();
  void EnterAtSite();
  const Instruction& Current() const { return activation_->body.instructions[index_]; }

  // calls.cc: calls, loops, and the ways out of a body.
  bool MayReturn() const {
    return activation_ == nullptr || activation_->sink == nullptr || activation_->sink->has_frame;
  }
  void Deliver(Word outcome);
  void DeliverAnswer(Val answer);

  void DeliverCall(Word code, Word entry, std::span<const Word> arguments, bool rarely);
  llvm::CallInst* CallEntry(Word code, Word entry, std::span<const Word> arguments);
  Word CodeOf(Word entry) { return Load(At(entry, 0)); }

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

  // search.cc: choice points, and code at the bottom of the native stack.
  bool Searches() const { return searches_ && MayReturn(); }
  llvm::Value* IsAtBottom();
  Word NewFrame(const Site& site, Word parent);
  Word PushContinuation(const Site& site);
  void Continue(Word answer);
  Word PushChoice(const Site& site, Word height);
  void EmitTry(const Instruction& at);
  void Pop(const Try& pushed);
  void Fail();
  void Retry(Try& pushed);
  void EmitCut(const Instruction& at);
  void EmitNext(const Instruction& at, Word retried);
  Word Base() { return state_.base != nullptr ? state_.base : Choice(); }

  // operations.cc: terms and tests.
  void Emit(const Instruction& at);

  void PassOperands(const Instruction& at);
  void EmitUnpack(const Instruction& at);
  void EmitIsConstant(const Instruction& at);
  void EmitBind(const Instruction& at, Word variable, Word value);
  void EmitUnify(const Instruction& at);
  void EmitCopy(const Instruction& at);
  bool MeetsVariables(const Instruction& at) const {
    return !Knows(at) || (at.seen & ir::seen::kSlow) != 0;
  }
  llvm::Value* IsVariableOr(uint64_t other_tag, Word term);
  llvm::Value* IsVariableOrHandle(Word term);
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
  std::deque<Try> tries_;
  std::deque<Val> constants_;
  llvm::DenseMap<Block*, Room> rooms_;
  bool searches_ = false;  // The native function runs only at the bottom.
  Activation* activation_ = nullptr;
  uint32_t index_ = 0;
  State state_;
  uint32_t inlined_weight_ = 0;
};

}  // namespace mj::jit
