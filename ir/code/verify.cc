#include <absl/strings/str_cat.h>

#include "ir/code/code.h"

namespace mj::ir {
namespace {

const char* FaultOf(const Code& code, const Instruction& instruction) {
  const uint32_t index = code.IndexOf(instruction);
  const size_t remaining = code.instructions.size() - index;
  const int operands = Info(instruction.op).operands;
  if (operands >= 0 && instruction.operand_count != static_cast<uint32_t>(operands)) {
    return "has the wrong number of operands";
  }
  if (!EndsPath(instruction.op) && (instruction.next == 0 || instruction.next >= remaining)) {
    return "runs off the end";
  }
  if (instruction.otherwise >= remaining || instruction.unbound >= remaining) {
    return "branches off the end";
  }
  if (instruction.dst + instruction.results > code.types.size()) return "writes no known register";
  for (const Operand operand : instruction.operands()) {
    if (operand.IsRegister() && operand.reg() >= code.types.size())
      return "reads no known register";
    const bool is_template = instruction.op == Op::kBuiltin && operand.Is(IsStored);
    if (!operand.IsRegister() && operand != kNone && !IsCanonical(operand.constant()) &&
        !is_template) {
      return "has a constant that is not stored and ground";
    }
  }
  if (IsTest(instruction.op) && (instruction.results == 0) != (instruction.otherwise != 0)) {
    return "must either answer or branch";
  }
  if (instruction.op == Op::kCall &&
      instruction.operand_count != instruction.callee->Parameters()) {
    return "passes the wrong number of arguments";
  }
  if (instruction.tail && (&instruction)[instruction.next].op != Op::kReturn) {
    return "is a tail call that no return follows";
  }
  if (instruction.op == Op::kMove) {
    const Type from = instruction.a.IsRegister() ? code.types[instruction.a.reg()]
                                                 : TypeOf(instruction.a.constant());
    if (!Within(from, code.types[instruction.dst])) return "moves a value into a narrower type";
  }
  return nullptr;
}

}  // namespace

std::string Verify(const Code& code) {
  if (code.instructions.empty()) return "there are no instructions";
  for (const Instruction& instruction : code.instructions) {
    if (const char* fault = FaultOf(code, instruction)) {
      return absl::StrCat("instruction ", code.IndexOf(instruction), " ", fault);
    }
  }
  for (const uint32_t reg : Liveness(code).LiveAt(0)) {
    if (reg >= code.version->Parameters())
      return absl::StrCat("%", reg, " is read before it is written");
  }
  return {};
}

}  // namespace mj::ir
