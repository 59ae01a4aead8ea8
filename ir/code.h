// The IR: what the interpreter runs and LLVM compiles.
//
// A body is a list of instructions over typed registers. Every branch goes forward, so a loop is
// a tail call or a generator, and one pass in either direction is a whole analysis. An operand is
// a term: a slot names a register, and anything else is a constant. Parameters are the first
// registers. An operation that fails continues at the newest choice point.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "runtime/program/dispatch.h"
#include "runtime/program/program.h"
#include "runtime/terms/symbols.h"

namespace mj::ir {

enum class Op : uint8_t {
#define MJ_OP(name, spelling, operands) k##name,
#include "ir/ops.def"
};

struct OpInfo {
  std::string_view spelling;
  int operands;
  std::string_view builtin;
};
inline constexpr OpInfo kOps[] = {
#define MJ_OP(name, spelling, operands) {spelling, operands, {}},
#define MJ_PRIMITIVE(name, spelling, operands, builtin) {spelling, operands, builtin},
#include "ir/ops.def"
};
constexpr const OpInfo& Info(Op op) { return kOps[static_cast<size_t>(op)]; }
constexpr bool IsPrimitive(Op op) { return op >= Op::kAdd; }
constexpr bool RunsBuiltin(Op op) {
  return op == Op::kBuiltin || op == Op::kOpen || IsPrimitive(op);
}
constexpr bool IsTest(Op op) { return op >= Op::kLess; }
constexpr bool EndsPath(Op op) { return op == Op::kReturn || op == Op::kFail; }

// What the interpreter has seen an instruction do. The JIT compiles only that much.
namespace seen {
constexpr uint8_t kNext = 1;
constexpr uint8_t kOtherwise = 2;
constexpr uint8_t kUnbound = 4;
constexpr uint8_t kSlow = 8;  // Bound variables, big integers, errors: the general path.
constexpr uint8_t kInts = 16;
constexpr uint8_t kFloats = 32;
constexpr uint8_t kIntThenFloat = 64;
constexpr uint8_t kFloatThenInt = 128;
constexpr uint8_t kBindsFirst = kInts;  // Of a unification: that operand was a variable.
constexpr uint8_t kBindsSecond = kFloats;
constexpr uint8_t kFailed = kIntThenFloat;  // Of a call. Of a `try`: its own body came back to it.
constexpr uint8_t kLeft = kFloatThenInt;    // Of a call; see Machine::IsSearching.
constexpr uint8_t kOperands = kSlow | kInts | kFloats | kIntThenFloat | kFloatThenInt;
}  // namespace seen

class Code;

struct Instruction {
  std::span<const Term> operands() const { return {first_operand, operand_count}; }
  // Frames are saved here when a callee, a builtin or an error leaves.
  bool MayLeave() const { return op == Op::kCall || op == Op::kDispatch || RunsBuiltin(op); }

  EntryCode run = nullptr;  // The interpreter's handler.
  Term a = kNone;           // Copies of the first two operands.
  Term b = kNone;
  uint32_t dst = 0;
  Op op = Op::kFail;
  Shared<uint8_t> seen;
  bool tail = false;  // A call that only a return follows.
  bool open_tail = false;
  // Distances, in instructions. Zero is no such branch.
  uint32_t next = 1;
  uint32_t otherwise = 0;
  uint32_t unbound = 0;
  uint32_t results = 0;
  uint32_t operand_count = 0;
  uint32_t frame_size = 0;
  const Term* first_operand = nullptr;
  union {
    Version* callee = nullptr;
    const Builtin* builtin;
    Dispatcher* dispatcher;
    ChoiceRole role;  // Of a `try`.
  };
  Published<Site*> site;  // Made on first use; see SiteFor.
  Code* code = nullptr;
};

// The registers that are needed on entry to each instruction.
class Liveness {
 public:
  explicit Liveness(const Code& code);
  bool IsLive(uint32_t instruction, uint32_t reg) const {
    return ((bits_[instruction * stride_ + reg / 64] >> (reg % 64)) & 1) != 0;
  }
  std::vector<uint32_t> LiveAt(uint32_t instruction) const;

 private:
  size_t stride_;
  std::vector<uint64_t> bits_;
};

class Code final : public Assuming {
 public:
  uint32_t IndexOf(const Instruction& instruction) const {
    return static_cast<uint32_t>(&instruction - instructions.data());
  }
  const Liveness& liveness();
  // The one site that an instruction needs in order to run: after a call, or at a choice point.
  Site& SiteFor(Instruction& instruction) {
    return instruction.site != nullptr ? *instruction.site : MakeSite(instruction);
  }
  // Where native code hands an instruction back to the interpreter.
  Site& SiteBefore(uint32_t instruction);

  bool Holds(const Program& program) const override { return assumptions.Hold(program); }
  void Trace(Marker& marker) const override;
  size_t Bytes() const override;

  Version* version = nullptr;
  bool is_partition = false;  // It only selects equations, and outlives changes to them.
  std::vector<Instruction> instructions;
  std::vector<Term> operands;
  std::vector<Type> types;      // Of each register.
  std::vector<Origin> origins;  // Of each instruction.
  std::vector<std::unique_ptr<Dispatcher>> dispatchers;
  Assumptions assumptions;
  Shared<uint32_t> searches;  // Times that the interpreter has left this body to search.

 private:
  Site& MakeSite(Instruction& instruction);
  Site& NewSite(Site::Kind kind, uint32_t instruction, std::vector<uint32_t> live);

  std::unique_ptr<Liveness> liveness_;
  std::vector<std::unique_ptr<Site>> sites_;
  std::vector<Site*> sites_before_;
};

inline Code& CodeOf(const Entry& entry) { return static_cast<Code&>(*entry.body); }

// Is this a call of the body itself, whose answer is only the tail of the list that it returns?
// Native code makes a loop of it.
inline bool BuildsList(const Instruction& call) {
  if (call.op != Op::kCall || call.tail || call.callee != call.code->version ||
      !call.callee->mode.IsPlain())
    return false;
  const Instruction& list = (&call)[1];
  const Term answer = Slot(call.dst);
  return list.op == Op::kList && list.operands().back() == answer &&
         std::ranges::count(list.operands(), answer) == 1 && (&list)[1].op == Op::kReturn &&
         (&list)[1].a == Slot(list.dst);
}

// Such as `fib/1`, with the mode if it is not the plain one.
std::string NameOf(const Symbols& symbols, const Version& version);
// The row that --profile has for a body. All versions of a function share one.
ProfileRow& ProfileRowOf(Machine& m, const Code& code);
std::string Print(const Symbols& symbols, const Code& code);
// What is wrong with the code, or nothing.
std::string Verify(const Code& code);

}  // namespace mj::ir
