#include "jit/aot/references.h"

#include "runtime/base/bytes.h"

namespace mj::aot {
namespace {

using ir::Op;
using Kind = Reference::Kind;

bool IsRunTimeTerm(ir::Operand operand) {
  return !operand.IsRegister() && !jit::IsPortable(operand.constant());
}

void PutOperand(std::string& shape, ir::Operand operand) {
  if (operand.IsRegister()) return PutNumber(shape, Bits(Slot(operand.reg())));
  const Term constant = operand.constant();
  if (jit::IsPortable(constant)) return PutNumber(shape, Bits(constant));
  // No portable term has the tag of a variable.
  PutNumber(shape, (static_cast<uint64_t>(TypeOf(constant)) << tag::kPayloadShift) |
                       ((Bits(constant) & tag::kMask) << tag::kIdShift) | tag::kVariable);
  if (IsFloat(constant)) PutNumber(shape, std::bit_cast<uint64_t>(FloatValue(constant)));
}

// Naming every field makes whoever adds one decide whether generated code depends on it.
void PutBuiltin(std::string& shape, const Builtin& builtin) {
  [[maybe_unused]] const auto& [spelling, shown, arity, run, result, effect, answers, only_answer,
                                needs, needs_lock, primitive, relation, reads, makes_variables,
                                checks_expected, first_answer, sees_result, is_foreign, keeper,
                                name, fallback] = builtin;
  PutText(shape, spelling);
  PutNumber(shape, needs_lock ? 1 : 0);
  PutNumber(shape, run.method != nullptr ? 1 : 0);
  for (const int fact :
       {static_cast<int>(result), static_cast<int>(effect), static_cast<int>(answers)})
    PutNumber(shape, fact);
}

}  // namespace

void TakeShape(const Symbols& symbols, const ir::Code& code, std::string& shape) {
  static_assert(sizeof(ir::Instruction) == 96, "The shape needs whatever the code generator reads");
  const Function& function = *code.version->function;
  shape.clear();
  PutText(shape, function.anonymous ? "" : symbols.Name(function.name));
  PutNumber(shape, code.version->Parameters());
  PutText(shape, {reinterpret_cast<const char*>(code.types.data()), code.types.size()});
  for (const ir::Instruction& at : code.instructions) {
    const bool recurses = at.op == Op::kCall && at.callee == code.version;
    uint32_t flags = 0;
    for (const bool flag :
         {at.tail, at.open_tail, at.is_fresh, at.over_list, recurses, ir::BuildsList(at)})
      flags = 2 * flags + (flag ? 1 : 0);
    for (const uint32_t field : {static_cast<uint32_t>(at.op), flags, at.dst, at.results, at.next,
                                 at.otherwise, at.unbound, at.operand_count}) {
      PutNumber(shape, field);
    }
    for (const ir::Operand operand : at.operands()) PutOperand(shape, operand);
    if (at.op == Op::kBuiltin) PutBuiltin(shape, *at.builtin);
  }
}

std::vector<Reference> ReferencesOf(const ir::Code& code) {
  std::vector<Reference> all{{Kind::kVersion}};
  for (const ir::Instruction& at : code.instructions) {
    const uint32_t index = code.IndexOf(at);
    for (const ir::Operand& operand : at.operands()) {
      const auto place = static_cast<uint32_t>(&operand - code.operands.data());
      if (IsRunTimeTerm(operand)) all.push_back({Kind::kOperand, place});
      if (at.op == Op::kPartial && &operand == at.first_operand)
        all.push_back({Kind::kPartialHeader, place});
    }
    if (at.op == Op::kCall) all.push_back({Kind::kCallee, index});
    if (at.op == Op::kBuiltin)
      all.insert(all.end(), {{Kind::kBuiltin, index}, {Kind::kBuiltinRow, index}});
    if (at.op == Op::kDispatch)
      all.insert(all.end(), {{Kind::kDispatcher, index}, {Kind::kResolver, index}});
    if (at.resume_point != nullptr)
      all.insert(all.end(), {{Kind::kResumePoint, index}, {Kind::kFrameHeader, index}});
    all.push_back({Kind::kResumePointBefore, index});
  }
  return all;
}

std::vector<Reference> ReferencesOfEngine() {
  std::vector<Reference> all{{Kind::kNative}};
  for (uint32_t i = 0; i < jit::RuntimeHelpers().rows.size(); ++i)
    all.push_back({Kind::kHelper, i});
  return all;
}

uint64_t WordFor(Reference reference, ir::Code& code, const NativeCode& native) {
  const auto address = [](auto* pointer) { return reinterpret_cast<uintptr_t>(pointer); };
  const uint32_t i = reference.index;
  switch (reference.kind) {
    case Kind::kVersion:
      return address(code.version);
    case Kind::kCallee:
      return address(code.instructions[i].callee);
    case Kind::kOperand:
      return Bits(code.operands[i].constant());
    case Kind::kPartialHeader:
      return Bits(Header(Box::kPartial, SymbolId(code.operands[i].constant())));
    case Kind::kBuiltin:
      return address(code.instructions[i].builtin->run.address());
    case Kind::kBuiltinRow:
      return address(code.instructions[i].builtin);
    case Kind::kDispatcher:
      return address(code.instructions[i].dispatcher);
    case Kind::kResolver:
      return address(code.instructions[i].dispatcher->resolve);
    case Kind::kResumePoint:
      return address(&code.ResumePointFor(code.instructions[i]));
    case Kind::kFrameHeader:
      return Bits(FrameHeader(&code.ResumePointFor(code.instructions[i])));
    case Kind::kResumePointBefore:
      return address(&code.ResumePointBefore(i));
    case Kind::kNative:
      return address(&native);
    case Kind::kHelper:
      return jit::RuntimeHelpers().rows[i].address;
  }
}

}  // namespace mj::aot
