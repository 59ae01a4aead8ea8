// What a handler works with, and the paths that every operation shares.
#pragma once

#include "ir/code.h"
#include "runtime/machine/machine.h"

namespace mj::ir {

// An operation returns the instruction to run next. Two that belong to no body stand for
// backtracking, and for passing kLeave on.
extern const Instruction kBacktrack;
extern const Instruction kPassLeave;
using Next = const Instruction*;

struct Step {
  Term Get(Term operand) const { return IsSlot(operand) ? r[SlotNumber(operand)] : operand; }
  Next Set(Term value) const {
    r[at.dst] = value;
    return &at + 1;
  }
  // A store on every run would make each wait for the one before.
  void Note(uint8_t what) const {
    if ((at.seen & what) == 0) [[unlikely]] {
      at.seen = at.seen | what;
    }
  }
  void NoteSearch() const { at.code->searches = at.code->searches + 1; }
  Next Branch(bool holds) const {
    if (holds) {
      Note(seen::kNext);
      return &at + at.next;
    }
    Note(seen::kOtherwise);
    return &at + at.otherwise;
  }
  Next Unbound() const {
    Note(seen::kUnbound);
    return &at + at.unbound;
  }
  const Site& OwnSite() const {
    if (const Site* site = at.site) [[likely]] {
      return *site;
    }
    m.Lock();
    return at.code->SiteFor(at);
  }
  Term RunBuiltin() const {
    PassOperands();
    if (!m.locked && at.builtin->needs_lock) [[unlikely]] {
      m.Lock();
    }
    return at.builtin->run(m, m.args);
  }
  void PassOperands() const {
    for (uint32_t i = 0; i < at.operand_count; ++i) m.args[i] = Get(at.first_operand[i]);
  }
  void Save(const Site& site, Term* values) const {
    for (const uint32_t reg : site.live) *values++ = r[reg];
  }

  Machine& m;
  Instruction& at;
  Term* r;  // The registers.
};

// Deals with kFail, kUndecided or kLeave from a callee or a builtin.
Next Unusual(Machine& m, Instruction& at, Term* r, Term status);

// The entry of an interpreted function.
MJ_ENTRY Term Interpret(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4,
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
MJ_ENTRY Term HandleRetry(Machine& m, Entry* at, Term registers, Term base, Term, Term, Term, Term);

}  // namespace mj::ir
