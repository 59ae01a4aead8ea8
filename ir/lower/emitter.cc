#include "ir/lower/emitter.h"

namespace mj::ir {

Emitter::Emitter(std::pmr::memory_resource* memory)
    : instructions_(memory),
      origins_(memory),
      operands_(memory),
      types_(memory),
      labels_(1, memory),
      fail_(NewLabel()) {
  constexpr size_t kTypical = 24;
  instructions_.reserve(kTypical);
  origins_.reserve(kTypical);
  operands_.reserve(2 * kTypical);
  types_.reserve(2 * kTypical);
}

uint32_t Emitter::NewRegisters(uint32_t count, Type type) {
  types_.insert(types_.end(), count, type);
  return static_cast<uint32_t>(types_.size() - count);
}

Label Emitter::NewLabel() {
  labels_.emplace_back();
  return static_cast<Label>(labels_.size() - 1);
}

uint32_t Emitter::Use(Label label) {
  Target& target = labels_[static_cast<uint32_t>(label)];
  target.used = true;
  target.is_current &= is_current;
  return static_cast<uint32_t>(label);
}

void Emitter::Place(Label label) {
  Target& target = labels_[static_cast<uint32_t>(label)];
  if (!target.used) return;
  if (last_landing_ != instructions_.size() && instructions_.back().op == Op::kJump &&
      instructions_.back().next == static_cast<uint32_t>(label)) {
    instructions_.pop_back();
    origins_.pop_back();
  }
  last_landing_ = target.instruction = instructions_.size();
  is_current = target.is_current && (is_current || !reachable_);
  reachable_ = true;
}

void Emitter::Jump(Label label) {
  if (!reachable_) return;
  if (label == fail_) {
    Emit(Op::kFail);
    return;
  }
  Emit(Op::kJump).next = Use(label);
  reachable_ = false;
}

Instruction& Emitter::Emit(Op op, std::span<const Operand> operands, Branches branches) {
  if (!reachable_) return dropped_;
  Instruction& instruction = instructions_.emplace_back();
  instruction.op = op;
  instruction.operand_count = operands.size();
  // A callee may change the program, and so may whoever takes an answer before a retry.
  const bool was_current = is_current;
  if (IsIn(op, Family::kCall) || op == Op::kNext || op == Op::kTry) is_current = false;
  instruction.otherwise = Use(branches.otherwise);
  instruction.unbound = Use(branches.unbound);
  if (op == Op::kTry) is_current = was_current;
  for (const Operand operand : operands) operands_.push_back(operand);
  origins_.push_back(origin);
  reachable_ = !EndsPath(op);
  return instruction;
}

Operand Emitter::Results(Type type, uint32_t count) {
  Instruction& instruction = reachable_ ? instructions_.back() : dropped_;
  instruction.dst = NewRegisters(count, type);
  instruction.results = count;
  return Operand::Register(instruction.dst);
}

void Emitter::Move(uint32_t to, Operand from, bool last_use) {
  if (!reachable_) return;
  types_[to] = types_[to] | TypeOfOperand(from);
  const bool just_computed = last_use && last_landing_ != instructions_.size() &&
                             instructions_.back().results == 1 &&
                             Operand::Register(instructions_.back().dst) == from;
  Instruction& instruction = just_computed ? instructions_.back() : Emit(Op::kMove, {from});
  instruction.dst = to;
  instruction.results = 1;
}

// Where control really goes, past any jumps.
uint32_t Emitter::Landing(uint32_t instruction) const {
  while (instructions_[instruction].op == Op::kJump) {
    instruction = labels_[instructions_[instruction].next].instruction;
  }
  return instruction;
}

void Emitter::Finish(Code& code) {
  Place(fail_);
  Emit(Op::kFail);
  code.instructions.assign(instructions_.begin(), instructions_.end());
  code.origins.assign(origins_.begin(), origins_.end());
  code.operands.assign(operands_.begin(), operands_.end());
  code.types.assign(types_.begin(), types_.end());
  const Operand* operand = code.operands.data();
  for (uint32_t i = 0; i < code.instructions.size(); ++i) {
    Instruction& instruction = code.instructions[i];
    const auto distance = [&](uint32_t label) {
      return label == 0 ? 0 : Landing(labels_[label].instruction) - i;
    };
    if (instruction.op == Op::kJump) {
      instruction.next = distance(instruction.next);
    } else if (instruction.otherwise != 0) {
      instruction.next = Landing(i + 1) - i;
    }
    instruction.otherwise = distance(instruction.otherwise);
    instruction.unbound = distance(instruction.unbound);
    instruction.first_operand = operand;
    if (instruction.operand_count > 0) instruction.a = operand[0];
    if (instruction.operand_count > 1) instruction.b = operand[1];
    operand += instruction.operand_count;
    instruction.frame_size = code.types.size();
    instruction.code = &code;
  }
}

}  // namespace mj::ir
