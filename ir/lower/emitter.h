// Collects instructions, registers and labels, and turns them into Code.
#pragma once

#include <memory_resource>

#include "ir/code/code.h"

namespace mj::ir {

enum class Label : uint32_t { kNone };

class Emitter {
 public:
  explicit Emitter(std::pmr::memory_resource* memory);

  uint32_t NewRegisters(uint32_t count, Type type);
  Type TypeOfOperand(Operand operand) const {
    return operand.IsRegister() ? types_[operand.reg()] : TypeOf(operand.constant());
  }
  Label NewLabel();
  // Where a test goes when failing is all that is left to do.
  Label fail() const { return fail_; }

  // After a return, a failure or a jump nothing is reachable, and what is emitted is dropped,
  // until a label that something branches to.
  bool reachable() const { return reachable_; }
  void Place(Label label);
  void Jump(Label label);

  struct Branches {
    Label otherwise = Label::kNone;
    Label unbound = Label::kNone;
  };
  // The reference is good until the next instruction.
  Instruction& Emit(Op op, std::span<const Operand> operands, Branches branches);
  Instruction& Emit(Op op, std::initializer_list<Operand> operands = {}) {
    return Emit(op, {operands.begin(), operands.size()}, {});
  }
  // Gives the last instruction new registers for its results, and returns the first.
  Operand Results(Type type, uint32_t count = 1);
  // With `last_use`, the instruction that has just computed `from` may write to `to` instead.
  void Move(uint32_t to, Operand from, bool last_use = false);

  void Finish(Code& code);

  Origin origin;
  // On this path, the program cannot have changed since the body's assumptions were last checked.
  bool is_current = true;

 private:
  struct Target {
    uint32_t instruction = 0;
    bool used = false;
    bool is_current = true;
  };
  uint32_t Use(Label label);
  uint32_t Landing(uint32_t instruction) const;

  std::pmr::vector<Instruction> instructions_;
  std::pmr::vector<Origin> origins_;
  std::pmr::vector<Operand> operands_;
  std::pmr::vector<Type> types_;
  std::pmr::vector<Target> labels_;
  Instruction dropped_;
  Label fail_;
  size_t last_landing_ = 0;
  bool reachable_ = true;
};

}  // namespace mj::ir
