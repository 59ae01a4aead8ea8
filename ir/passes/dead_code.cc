#include "ir/passes/edit.h"
#include "ir/passes/passes.h"

namespace mj::ir {
namespace {

void SkipJumps(Code& code) {
  for (Instruction& at : std::views::reverse(code.instructions)) {
    const auto skip = [&at](uint32_t& distance) {
      if (distance != 0 && (&at)[distance].op == Op::kJump) distance += (&at)[distance].next;
    };
    if (at.op == Op::kJump || at.otherwise != 0) skip(at.next);
    skip(at.otherwise);
    skip(at.unbound);
  }
}

void RemoveUnreachable(Code& code) {
  std::vector<uint8_t> reached(code.instructions.size());
  reached[0] = 1;
  for (const Instruction& at : code.instructions) {
    const uint32_t index = code.IndexOf(at);
    if (reached[index] == 0 || EndsPath(at.op)) continue;
    for (const uint32_t distance : {at.next, at.otherwise, at.unbound}) {
      reached[index + distance] = 1;
    }
  }
  Repeat(code, reached);
}

}  // namespace

void RemoveDeadCode(Code& code) {
  SkipJumps(code);
  RemoveUnreachable(code);
  std::vector<uint32_t> reads = CountReads(code);
  std::vector<uint8_t> kept(code.instructions.size(), 1);
  for (size_t i = code.instructions.size(); i-- > 0;) {
    const Instruction& at = code.instructions[i];
    const bool is_read = std::ranges::any_of(std::span(reads).subspan(at.dst, at.results),
                                             [](uint32_t count) { return count != 0; });
    const bool goes_nowhere = at.op == Op::kJump && at.next == 1;
    if (!goes_nowhere && (is_read || !Info(at.op).only_computes)) continue;
    kept[i] = 0;
    for (const Operand operand : at.operands()) {
      if (operand.IsRegister()) --reads[operand.reg()];
    }
  }
  Repeat(code, kept);
}

}  // namespace mj::ir
