// The second layer of the code generator: what is known on each path through a body.
//
// Instructions are visited once, in order, each with the kinds of its registers, and with which
// floats and booleans are not boxed. Where paths join, Merge() makes the phi nodes.
#pragma once

#include <deque>

#include "jit/llvm/term_builder.h"

namespace mj::jit {

using ir::Instruction;

struct Activation;
struct Checkpoint;
struct Generator;

// What is known on one path.
struct State {
  std::vector<Value> registers;
  Word base = nullptr;  // Null while the body has no choice point of its own.
  Checkpoint* checkpoint = nullptr;
  Try* newest = nullptr;           // The newest choice point, if this path has surely pushed it.
  Generator* generator = nullptr;  // The innermost whose answer this path has taken.
};

// A choice point that this code has pushed.
struct Try {
  Activation* activation;
  uint32_t alternative;  // The instruction, or zero if it is left to its resume point.
  State before;
  Word previous;
  Word height;
  Word choice = nullptr;  // Null if it may be dropped.
  Block* retry = nullptr;
};

// A `next`, which is a loop for as long as its choice point is the newest when a path fails.
struct Generator {
  State before;
  llvm::PHINode* retried;  // At the loop's head: the choice point that was popped, or zero.
  Word height;
  Word continuation;
  Word choice;  // Zero after the last answer.
};

// The latest place on a path since which it has had no effect, so the interpreter can go on there.
struct Checkpoint {
  Activation* activation;
  uint32_t instruction;
  State state;
  Block* deoptimise = nullptr;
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
  std::vector<Value> loop_values;
};

class Paths : public TermBuilder {
 public:
  using TermBuilder::TermBuilder;

  const Instruction& Current() const { return current->body.instructions[position]; }
  Value& ValueOf(ir::Operand operand);
  std::vector<Value> ValuesOf(const Instruction& at);
  using TermBuilder::Boxed;
  Word Boxed(ir::Operand operand) { return Boxed(ValueOf(operand)); }
  Word Cells(std::span<const ir::Operand> elements, Word tail, Word* last = nullptr);
  Word Flat(std::span<const ir::Operand> elements);
  void PassOperands(const Instruction& at);
  void Define(const Instruction& at, Value value, uint32_t result = 0);
  Word Base() { return path.base != nullptr ? path.base : Choice(); }

  // What the profile says of an instruction.
  bool Knows(const Instruction& at) const { return plan.speculates && at.profile != 0; }
  bool Expects(uint32_t distance, ir::profile::Bits profile) const;
  bool Meets(const Instruction& at, ir::profile::Bits what) const {
    return !Knows(at) || (at.profile & what) != 0;
  }
  bool MeetsVariables(const Instruction& at) const { return Meets(at, ir::profile::kSlow); }

  // Emits a path that does not come back, and returns to the present one.
  void EmitElsewhere(Block* block, llvm::function_ref<void()> emit);
  // Where `condition` does not hold, takes the path that `emit` makes.
  void Unless(llvm::Value* condition, llvm::function_ref<void()> emit, bool likely = true);
  // Goes on from the join of these edges. Returns false if there are none.
  bool Merge(std::vector<Edge>& edges, llvm::function_ref<bool(uint32_t)> is_live);
  void NoteEffect() { path.checkpoint = nullptr; }
  void EnsureCheckpoint();

  Activation* current = nullptr;
  uint32_t position = 0;  // Of the instruction, in the current activation's body.
  State path;

 private:
  std::deque<Checkpoint> checkpoints_;
  std::deque<Value> constants_;
};

}  // namespace mj::jit
