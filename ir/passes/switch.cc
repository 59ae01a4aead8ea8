#include "ir/passes/edit.h"
#include "ir/passes/passes.h"

namespace mj::ir {
namespace {

constexpr size_t kLeastTests = 5;

// The SwitchKey() without which a test of `subject` surely does not hold, or kNone.
Term KeyOf(const Instruction& test, Operand subject) {
  const bool is_test = test.op == Op::kIsConstant || test.op == Op::kUnpack;
  if (!is_test || test.a != subject || !subject.IsRegister() || test.b == kNone) return kNone;
  return IsImmediate(test.b.constant()) ? test.b.constant() : kNone;
}

// The distances to the tests that follow one another from `first` while none holds, and then to
// what comes after them.
std::vector<uint32_t> Chain(const Instruction* first) {
  std::vector<uint32_t> chain{0};
  while (KeyOf(first[chain.back()], first->a) != kNone) {
    chain.push_back(chain.back() + first[chain.back()].otherwise);
  }
  return chain;
}

}  // namespace

void AddSwitches(Code& code) {
  std::vector<uint8_t> copies(code.instructions.size(), 1);
  std::vector<bool> is_chained(code.instructions.size());
  std::vector<uint32_t> switches;
  for (uint32_t i = 0; i < copies.size(); ++i) {
    const Instruction& at = code.instructions[i];
    if (is_chained[i] || KeyOf(at, at.a) == kNone) continue;
    const std::vector<uint32_t> chain = Chain(&at);
    if (chain.size() <= kLeastTests) continue;
    for (size_t k = 0; k + 1 < chain.size(); ++k) is_chained[i + chain[k]] = true;
    switches.push_back(i + switches.size());
    copies[i] = 2;
  }
  if (switches.empty()) return;
  Repeat(code, copies);
  // From the last, so that a chain ends where another's `switch` begins.
  for (const uint32_t index : std::views::reverse(switches)) {
    Instruction& at = code.instructions[index];
    const Instruction* first = &at + 1;
    const std::vector<uint32_t> chain = Chain(first);
    SwitchTable& table = code.tables.emplace_back();
    for (size_t k = 0; k + 1 < chain.size(); ++k) {
      table.try_emplace(KeyOf(first[chain[k]], at.a), 1 + chain[k]);
    }
    at = {.a = at.a,
          .op = Op::kSwitch,
          .otherwise = 1 + chain.back(),
          .operand_count = 1,
          .frame_size = at.frame_size,
          .first_operand = at.first_operand,
          .code = &code};
    at.table = &table;
  }
}

}  // namespace mj::ir
