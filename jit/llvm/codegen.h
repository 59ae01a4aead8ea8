// A plan to LLVM IR.
//
// This last layer walks the plan's bodies. It inlines small callees, which share their caller's
// checkpoint while they can, and turns recursion into loops.
#pragma once

#include "jit/llvm/control_flow.h"

namespace mj::jit {

class Codegen : ControlFlow {
 public:
  Codegen(llvm::Module& module, const Plan& to_compile, const Helpers& helpers)
      : ControlFlow(module.getContext(), to_compile, helpers), module_(module) {}
  llvm::Function* Run(const std::string& symbol);
  // Set before Run() to have line tables.
  llvm::DISubprogram* scope = nullptr;

 private:
  void EnterAtStart();
  void EnterAtResumePoint();
  void EmitFrom(Activation& activation, uint32_t start);
  void Emit(const Instruction& at);

  // calls.cc
  void EmitBody(const Body& body, std::vector<Value> arguments, Sink* sink, Activation* caller);
  void BeginLoop(Activation& activation);
  void Repeat(Activation& activation, std::vector<Value>& arguments);
  void EmitListLoop(const Body& body, std::vector<Value> arguments);
  void EmitCall(const Instruction& at, std::vector<Value> arguments);
  void EmitInlined(const Instruction& at, const Body& callee, std::vector<Value> arguments);
  void EmitOutOfLine(const Instruction& at, Word entry, std::span<const Word> arguments);
  void EmitDispatch(const Instruction& at);

  llvm::Module& module_;
  std::deque<Activation> activations_;
  uint32_t inlined_weight_ = 0;
};

}  // namespace mj::jit
