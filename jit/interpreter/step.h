// What a handler works with, and the paths that every operation shares.
#pragma once

#include "ir/code/code.h"
#include "runtime/machine/machine.h"

namespace mj::ir {

// An operation returns the instruction to run next. Two that belong to no body stand for
// backtracking, and for passing kUnwind on.
extern const Instruction kBacktrack;
extern const Instruction kKeepUnwinding;
using Next = const Instruction*;

struct Step {
  Term Get(Operand operand) const {
    return operand.IsRegister() ? r[operand.reg()] : operand.constant();
  }
  Next Set(Term value) const {
    r[at.dst] = value;
    return &at + 1;
  }
  // A store on every run would make each wait for the one before.
  void Record(ir::profile::Bits what) const {
    if ((at.profile & what) == 0) [[unlikely]] {
      at.profile = at.profile | what;
    }
  }
  Term TailOf(Term cons) const {
    if (IsFlat(cons)) Record(profile::kFlatTail);
    return Tail(cons);
  }
  void NoteSearch() const { at.code->searches = at.code->searches + 1; }
  Next Branch(bool holds) const {
    if (holds) {
      Record(profile::kNext);
      return &at + at.next;
    }
    Record(profile::kOtherwise);
    return &at + at.otherwise;
  }
  Next Unbound() const {
    Record(profile::kUnbound);
    return &at + at.unbound;
  }
  const ResumePoint& OwnResumePoint() const {
    if (const ResumePoint* point = at.resume_point) [[likely]] {
      return *point;
    }
    m.Lock();
    return at.code->ResumePointFor(at);
  }
  Outcome RunBuiltin() const {
    PassOperands();
    if (!m.locked && at.builtin->needs_lock) [[unlikely]] {
      m.Lock();
    }
    return at.builtin->Run(m, m.args);
  }
  void PassOperands() const {
    for (uint32_t i = 0; i < at.operand_count; ++i) m.args[i] = Get(at.first_operand[i]);
  }
  void Save(const ResumePoint& point, Term* values) const {
    for (const uint32_t reg : point.live) *values++ = r[reg];
  }

  Machine& m;
  Instruction& at;
  Term* r;  // The registers.
};

// Deals with kFail, kUndecided or kUnwind from a callee or a builtin.
Next HandleStatus(Machine& m, Instruction& at, Term* r, Outcome status);

// The entry of an interpreted function.
MJ_ENTRY Outcome Interpret(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4,
                           Term a5);

// Counts an entry if its body can start at once in the registers from `r`, with no word to the JIT
// and no safepoint. One read of the heat decides, so threads cannot step over `hot_at` together.
[[gnu::always_inline]] inline bool TryStart(Machine& m, Entry& entry, const Instruction& first,
                                            const Term* r) {
  const uint32_t heat = entry.heat + 1;
  if (heat == entry.hot_at || StackPointer() < m.stack_limit.load(std::memory_order_relaxed) ||
      r + first.frame_size + kRegisterArguments > m.register_limit) {
    return false;
  }
  entry.heat = heat;
  return true;
}

// The handler for a `next` instruction that backtracking has returned to.
MJ_ENTRY Outcome HandleRetry(Machine& m, Entry* at, Term registers, Term base, Term, Term, Term,
                             Term);

}  // namespace mj::ir
