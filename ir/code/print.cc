#include "runtime/terms/print.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <map>

#include "ir/code/code.h"
#include "runtime/machine/profiler.h"
#include "runtime/program/runtime.h"

namespace mj::ir {
namespace {

std::string TypeName(Type type) {
  if (type == Type::kAny) return "any";
  if (type == Type::kNumber) return "number";
  if (type == Type::kInteger) return "integer";
  constexpr std::array kNames{"int",    "float", "bigint", "bool",
                              "symbol", "expr",  "string", "other"};
  std::vector<std::string> names;
  for (size_t bit = 0; bit < kNames.size(); ++bit) {
    if (((static_cast<unsigned>(type) >> bit) & 1) != 0) names.emplace_back(kNames[bit]);
  }
  return absl::StrJoin(names, "|");
}

class Printer {
 public:
  Printer(const Symbols& symbols, const Code& code) : symbols_(symbols), code_(code) {
    for (const Instruction& instruction : code.instructions) {
      const uint32_t next =
          instruction.op == Op::kJump || instruction.next > 1 ? instruction.next : 0;
      for (const uint32_t distance : {next, instruction.otherwise, instruction.unbound}) {
        if (distance != 0) labels_[code.IndexOf(instruction) + distance] = 0;
      }
      if (instruction.op == Op::kSwitch) labels_[code.IndexOf(instruction) + 1] = 0;
    }
    int number = 0;
    for (auto& [index, label] : labels_) label = ++number;
  }

  std::string Run() {
    out_ = absl::StrCat("fn ", NameOf(symbols_, *code_.version), "(",
                        Registers(0, code_.version->Parameters()), ")\n");
    for (const Instruction& instruction : code_.instructions) Line(instruction);
    return std::move(out_);
  }

 private:
  std::string Registers(uint32_t first, uint32_t count) const {
    std::vector<std::string> names;
    for (uint32_t reg = first; reg < first + count; ++reg) {
      const Type type = code_.types[reg];
      names.push_back(absl::StrCat("%", reg, type == Type::kAny ? "" : ": " + TypeName(type)));
    }
    return absl::StrJoin(names, ", ");
  }

  std::string Shown(Operand t) const {
    if (t == kNone) return "_";
    return t.IsRegister() ? absl::StrCat("%", t.reg()) : mj::Print(symbols_, t.constant(), 60);
  }

  std::string Subject(const Instruction& instruction) const {
    switch (instruction.op) {
      case Op::kCall:
        return " " + NameOf(symbols_, *instruction.callee);
      case Op::kDispatch:
        return " " + std::string(instruction.dispatcher->spelling) +
               (instruction.dispatcher->expecting ? "[expecting]" : "");
      case Op::kBuiltin:
        return " " + std::string(instruction.builtin->spelling);
      default:
        return instruction.open_tail ? ".open" : instruction.is_fresh ? ".fresh" : "";
    }
  }

  void Line(const Instruction& instruction) {
    const uint32_t index = code_.IndexOf(instruction);
    if (labels_.contains(index)) absl::StrAppend(&out_, "^", labels_[index], ":\n");
    out_ += "  ";
    if (instruction.results != 0) out_ += Registers(instruction.dst, instruction.results) + " = ";
    if (instruction.tail) out_ += "tail ";
    out_.append(Info(instruction.op).spelling).append(Subject(instruction));
    const char* separator = " ";
    for (const Operand operand : instruction.operands()) {
      out_.append(std::exchange(separator, ", ")).append(Shown(operand));
    }
    const auto branch = [&](const std::string& word, uint32_t distance) {
      if (distance != 0) absl::StrAppend(&out_, word, "^", labels_[index + distance]);
    };
    if (instruction.op == Op::kJump) branch(" ", instruction.next);
    if (instruction.op != Op::kJump && instruction.next > 1) branch(" then ", instruction.next);
    if (instruction.op == Op::kSwitch) {
      std::map<uint32_t, Term> cases;
      for (const auto [key, distance] : *instruction.table) cases[distance] = key;
      for (const auto [distance, key] : cases) branch(" " + Shown(key) + ":", distance);
    }
    branch(" else ", instruction.otherwise);
    branch(" unbound ", instruction.unbound);
    out_ += '\n';
  }

  const Symbols& symbols_;
  const Code& code_;
  std::map<uint32_t, int> labels_;
  std::string out_;
};

}  // namespace

std::string NameOf(const Symbols& symbols, const Version& version) {
  std::string name =
      absl::StrCat(mj::Print(symbols, version.function->name), "/", version.function->arity);
  const Mode& mode = version.mode;
  if (mode.expecting) name += "[expecting]";
  if (mode.shape != kNone) name += "[gives " + mj::Print(symbols, mode.shape, 40) + "]";
  if (mode.check != kNone) name += "[checks " + mj::Print(symbols, mode.check) + "]";
  if (mode.proved != kNone) name += "[given " + mj::Print(symbols, mode.proved, 40) + "]";
  for (Term at = mode.callees; at != kNil; at = Tail(at)) {
    name += "[with " + mj::Print(symbols, Tail(Head(at))) + "]";
  }
  return name;
}

ProfileRow& ProfileRowOf(Machine& m, const Code& code) {
  const Function& function = *code.version->function;
  std::string name = mj::Print(m.runtime.symbols, function.name);
  if (!function.anonymous) return m.profiler->RowFor(absl::StrCat(name, "/", function.arity));
  const Compiler::Line line = m.runtime.compiler->LineOf({function.equations[0].where});
  return m.profiler->RowFor(absl::StrCat(name, " at line ", line.number));
}

std::string Print(const Symbols& symbols, const Code& code) { return Printer(symbols, code).Run(); }

}  // namespace mj::ir
