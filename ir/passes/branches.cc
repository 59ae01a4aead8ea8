#include "ir/passes/edit.h"
#include "ir/passes/passes.h"

namespace mj::ir {

void ThreadBranches(Code& code) {
  const std::vector<uint32_t> reads = CountReads(code);
  for (Instruction& at : code.instructions) {
    const bool is_constant = at.op == Op::kMove && !at.a.IsRegister();
    if (at.results != 1 || at.unbound != 0 || !(is_constant || IsTest(at.op))) continue;
    uint32_t distance = 1;
    while ((&at)[distance].op == Op::kJump) distance += (&at)[distance].next;
    const Instruction& reader = (&at)[distance];
    if (reader.op != Op::kIsTrue || reader.a != Operand::Register(at.dst) || reads[at.dst] != 1) {
      continue;
    }
    at.dst = at.results = 0;
    if (is_constant) {
      at.op = Op::kJump;
      at.operand_count = 0;
      at.next = distance + (at.a == kTrue ? reader.next : reader.otherwise);
    } else {
      at.next = distance + reader.next;
      at.otherwise = distance + reader.otherwise;
    }
  }
}

}  // namespace mj::ir
