// The IR: what the interpreter runs and LLVM compiles.
//
// A body is a list of instructions over typed registers. Every branch goes forward, so a loop is
// a tail call or a generator, and one pass in either direction is a whole analysis. Parameters are
// the first registers. An operation that fails continues at the newest choice point.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "ir/code/operand.h"
#include "ir/code/ops.h"
#include "runtime/program/dispatch.h"
#include "runtime/program/program.h"
#include "runtime/terms/symbols.h"

namespace mj::ir {

// What the interpreter has seen an instruction do. The JIT compiles only that much.
namespace profile {
using Bits = uint32_t;
// The branches that it has taken.
constexpr Bits kNext = 1 << 0;
constexpr Bits kOtherwise = 1 << 1;
constexpr Bits kUnbound = 1 << 2;
// What its operands were.
constexpr Bits kSlow = 1 << 3;  // Bound variables, big integers, errors: the general path.
constexpr Bits kInts = 1 << 4;
constexpr Bits kFloats = 1 << 5;
constexpr Bits kIntThenFloat = 1 << 6;
constexpr Bits kFloatThenInt = 1 << 7;
constexpr Bits kOtherKinds = 1 << 8;  // Of a test that takes any term: not only integers.
constexpr Bits kOperands = kSlow | kInts | kFloats | kIntThenFloat | kFloatThenInt | kOtherKinds;
constexpr Bits kRan = 1 << 9;  // Of a primitive that has no kinds to tell apart.
// Of a unification: that operand was a variable.
constexpr Bits kBindsFirst = 1 << 10;
constexpr Bits kBindsSecond = 1 << 11;
constexpr Bits kFailed = 1 << 12;   // Of a call. Of a `try`: its own body came back to it.
constexpr Bits kUnwound = 1 << 13;  // Of a call; see Control::IsSearching.
constexpr Bits kCase = 1 << 14;     // Of a `switch`: it has found its key.
// How it took an expression apart: as a flat one in one step, or element by element. In the second
// case, whether some tail was flat.
constexpr Bits kAtOnce = 1 << 15;
constexpr Bits kStepwise = 1 << 16;
constexpr Bits kFlatTail = 1 << 17;
}  // namespace profile

class Code;

// The distance from a `switch` to the first test of each key.
using SwitchTable = absl::flat_hash_map<Term, uint32_t>;
// An immediate term, or the one that an expression starts with. Else kNone.
inline Term SwitchKey(Term t) {
  if (IsCons(t)) t = Head(t);
  return IsImmediate(t) ? t : kNone;
}

struct Instruction {
  std::span<const Operand> operands() const { return {first_operand, operand_count}; }
  // Frames are saved here when a callee, a builtin or an error unwinds the stack.
  bool MayUnwind() const { return IsIn(op, Family::kCall) || RunsBuiltin(op); }

  EntryCode run = nullptr;  // The interpreter's handler.
  Operand a;                // Copies of the first two operands.
  Operand b;
  uint32_t dst = 0;
  Op op = Op::kFail;
  bool tail : 1 = false;  // A call that only a return follows.
  bool open_tail : 1 = false;
  // Of a `unify` whose second operand has only new variables, and so needs no occurs check.
  bool is_fresh : 1 = false;
  bool over_list : 1 = false;  // Of a `next` whose cursor is from EachOf().
  Shared<profile::Bits> profile;
  // Distances, in instructions. Zero is no such branch.
  uint32_t next = 1;
  uint32_t otherwise = 0;
  uint32_t unbound = 0;
  uint32_t results = 0;
  uint32_t operand_count = 0;
  uint32_t frame_size = 0;
  const Operand* first_operand = nullptr;
  union {
    Version* callee = nullptr;
    const Builtin* builtin;
    Dispatcher* dispatcher;
    const SwitchTable* table;
    ChoiceRole role;  // Of a `try`.
  };
  Published<ResumePoint*> resume_point;  // Made on first use; see ResumePointFor.
  Code* code = nullptr;
};

// The registers that are needed on entry to each instruction.
class Liveness {
 public:
  explicit Liveness(const Code& code);
  bool IsLive(uint32_t instruction, uint32_t reg) const {
    const std::span<const Word> words = WordsAt(instruction);
    const auto word = std::ranges::lower_bound(words, reg / 64, {}, &Word::index);
    return word != words.end() && word->index == reg / 64 && ((word->bits >> (reg % 64)) & 1) != 0;
  }
  std::vector<uint32_t> LiveAt(uint32_t instruction) const;

 private:
  // Sixty-four registers. A long body has many and needs few at a time, so empty words are left
  // out.
  struct Word {
    uint32_t index;
    uint64_t bits;
  };
  std::span<const Word> WordsAt(size_t instruction) const {
    return {words_.data() + ends_[instruction + 1], words_.data() + ends_[instruction]};
  }

  std::vector<Word> words_;   // Those of the last instruction first.
  std::vector<size_t> ends_;  // Of each instruction's words.
};

class Code final : public Assuming {
 public:
  uint32_t IndexOf(const Instruction& instruction) const {
    return static_cast<uint32_t>(&instruction - instructions.data());
  }
  const Liveness& liveness();
  // The one resume point that an instruction needs in order to run: after a call, or at a choice
  // point.
  ResumePoint& ResumePointFor(Instruction& instruction) {
    return instruction.resume_point != nullptr ? *instruction.resume_point
                                               : MakeResumePoint(instruction);
  }
  // Where native code hands an instruction back to the interpreter.
  ResumePoint& ResumePointBefore(uint32_t instruction);

  bool Holds(const Program& program) const override { return assumptions.Hold(program); }
  void Trace(Marker& marker) const override;
  size_t Bytes() const override;

  Version* version = nullptr;
  bool is_partition = false;  // It only selects equations, and outlives changes to them.
  // A body starts as it was lowered, and is replaced by the passes' output once it has run enough.
  enum class Stage : uint8_t { kFinal, kCold, kWarm };
  Shared<Stage> stage;
  uint32_t warm_at = 0;
  Code* unoptimised = nullptr;  // In the passes' output: the body that it stands for.
  Shared<uint64_t> current_at;  // The latest Program::epoch() at which it was found to hold.
  std::vector<Instruction> instructions;
  std::vector<Operand> operands;
  std::vector<Type> types;          // Of each register.
  std::vector<Origin> origins;      // Of each instruction.
  std::list<Origin> inlined_calls;  // See Origin::caller.
  std::vector<std::unique_ptr<Dispatcher>> dispatchers;
  std::list<SwitchTable> tables;
  Assumptions assumptions;
  void (*prepare_resume_point)(ResumePoint&) =
      nullptr;                // Sets a new resume point's entry cell, once this code can run.
  Shared<uint32_t> searches;  // Times that the interpreter has unwound this body to search.

 private:
  ResumePoint& MakeResumePoint(Instruction& instruction);
  ResumePoint& NewResumePoint(ResumePoint::Kind kind, uint32_t instruction,
                              std::vector<uint32_t> live);

  std::unique_ptr<Liveness> liveness_;
  std::vector<std::unique_ptr<ResumePoint>> resume_points_;
  std::vector<ResumePoint*> points_before_;
};

inline Code& CodeOf(const Entry& entry) { return static_cast<Code&>(*entry.body); }

inline Code& Unoptimised(Code& code) {
  return code.unoptimised != nullptr ? *code.unoptimised : code;
}

// Of a `list`.
inline bool MakesFlat(const Instruction& list) {
  return list.operands().back() == kNil && MayBeFlat(list.operand_count - 1);
}

// The length of the flat expression that an `unpack` takes apart at once, or zero.
inline uint32_t FlatLength(const Instruction& unpack) {
  const uint32_t length = unpack.results + (unpack.b != kNone ? 1 : 0);
  return !unpack.open_tail && MayBeFlat(length) ? length : 0;
}

// Is this a call of the body itself, whose answer is only the tail of the list that it returns?
// Native code makes a loop of it.
inline bool BuildsList(const Instruction& call) {
  if (call.op != Op::kCall || call.tail || call.callee != call.code->version ||
      !call.callee->mode.IsPlain())
    return false;
  const Instruction& list = (&call)[1];
  const Operand answer = Operand::Register(call.dst);
  return list.op == Op::kList && list.operands().back() == answer &&
         std::ranges::count(list.operands(), answer) == 1 && (&list)[1].op == Op::kReturn &&
         (&list)[1].a == Operand::Register(list.dst);
}

// Such as `fib/1`, with the mode if it is not the plain one.
std::string NameOf(const Symbols& symbols, const Version& version);
// The row that --profile has for a body. All versions of a function share one.
ProfileRow& ProfileRowOf(Machine& m, const Code& code);
std::string Print(const Symbols& symbols, const Code& code);
// What is wrong with the code, or nothing.
std::string Verify(const Code& code);

}  // namespace mj::ir
