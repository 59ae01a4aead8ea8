// The third layer of the code generator: the ways in which a path ends. It branches, answers,
// fails, unwinds or deoptimises.
//
// A case that the profile has never seen is not compiled. Code that meets one deoptimises: it goes
// back to its last Checkpoint, and the interpreter goes on from there.
#pragma once

#include "jit/llvm/paths.h"

namespace mj::jit {

class ControlFlow : public Paths {
 public:
  using Paths::Paths;

  void Goto(uint32_t distance);
  // Follows an edge if the interpreter has, and otherwise deoptimises.
  void Follow(uint32_t distance, ir::profile::Bits profile);
  void Decide(const Instruction& at, llvm::Value* holds);
  // The block that deoptimises.
  Block* Deoptimise();
  void Transfer(Helper stub, const ResumePoint& point, Word subject);

  bool MayReturn() const {
    return current == nullptr || current->sink == nullptr || current->sink->has_frame;
  }
  bool Searches() const { return runs_at_bottom && MayReturn(); }
  void Deliver(Word outcome);
  void DeliverAnswer(Value answer);
  void DeliverCall(Word code, Word entry, std::span<const Word> arguments, bool rarely);
  void Return(Value answer);
  void KeepUnwinding();
  // These take the outcome of a call.
  void Receive(const Instruction& at, Word outcome);
  void OnStatus(const Instruction& at, Word status);

  void Fail();
  // The same, with no jump to a choice point of this body.
  void Backtrack();
  void Pop(const Try& pushed);

  bool runs_at_bottom = false;  // Of the native stack; see search.cc.
  std::deque<Try> tries;
  std::deque<Generator> generators;

 private:
  void Continue(Word answer);
  bool CanJumpTo(const Try* pushed) const;
  void Retry(Try& pushed);
  void Retry(Generator& generator);
  void UndoTo(Word height);
};

}  // namespace mj::jit
