#include "jit/helpers.h"

#include "jit/plan.h"
#include "runtime/builtins/builtins.h"
#include "runtime/terms/copy.h"
#include "runtime/terms/patterns.h"

#define MJ_RARE [[clang::preserve_most]]

namespace mj::jit {
namespace helper {
namespace {

MJ_RARE Term* Allocate(Machine& m, size_t words) { return m.AllocateSlowly(words); }
MJ_RARE Term BoxFloat(Machine& m, uint64_t bits) { return m.Float(std::bit_cast<double>(bits)); }
MJ_RARE Term Lock(Machine& m) { return m.Lock(), kNil; }
MJ_RARE Term Undo(Machine& m, uint64_t height) { return m.Undo(height), kNil; }

Term Release(Machine& m, Term base) {
  m.ReleaseChoices(base);
  return kLeave;
}

Term LeaveWithAnswer(Machine& m, Term answer, Term base) {
  m.LeaveWithAnswer(answer);
  return Release(m, base);
}

Term NoteError(Machine& m, const Site* site) {
  if (m.IsRaising()) m.SaveErrorFrame(*site);
  return kLeave;
}

// A loop has linked the cells from `first` to the one that holds `hole`, as if all were ground,
// and `last` is what its final step gave.
Term FinishList(Machine& m, Term* first, Term* hole, Term last) {
  if (hole == first || last == kFail) return last;
  *hole = last == kLeave ? kNil : last;
  for (Term* at = first; at != hole; at = Words(*at) + 1) *at = Term{Bits(*at) | tag::kOpen};
  if (last != kLeave) return *first;
  m.SavePrefix(*first);
  return kLeave;
}

Term Primitive(Machine& m, const Site* site, Term a, Term b) {
  m.args[0] = a;
  m.args[1] = b;
  const Term answer = site->builtin->run(m, m.args);
  if (answer == kLeave) m.SaveFrame(site);
  return answer;
}

uint64_t Unify(Machine& m, Term a, Term b) { return UnifyPattern(m, a, b) ? 1 : 0; }
uint64_t TryUnify(Machine& m, Term a, Term b) { return TryUnifyPattern(m, a, b) ? 1 : 0; }
Term MatchConstant(Machine& m, Term a, Term constant) { return mj::MatchConstant(m, a, constant); }
Term OpenMatch(Machine& m, uint64_t count) { return mj::OpenMatch(m, count); }

Term DropChoice(Machine& m, Term choice, Term base) { return m.DropChoice(choice, base); }
Term EndCatch(Machine& m, Term choice, Term ended, Term base) {
  return m.EndCatch(choice, ended, base);
}

Term CopyArguments(Machine& m, uint64_t count) {
  CopyAll(m, {m.args, count});
  return kNil;
}

using mj::Backtrack;

// Leaves, to call its entry again from an empty stack.
MJ_ENTRY Term Interrupt(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4,
                        Term a5) {
  m.PassArguments(a0, a1, a2, a3, a4, a5);
  return m.LeaveToCall(static_cast<Version*>(entry));
}

MJ_ENTRY Term SeekBottom(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4,
                         Term a5) {
  m.seeks_bottom = true;
  [[clang::musttail]] return Interrupt(m, entry, a0, a1, a2, a3, a4, a5);
}

// What the query does after a failure.
MJ_ENTRY Term BacktrackAtBottom(Machine& m, Entry*, Term, Term, Term, Term, Term, Term) {
  const Term choice = m.choice;
  Site* site = SiteOf(choice);
  const EntryCode code = site->code;
  if (code == nullptr || m.NeedsAttention()) [[unlikely]] {
    return kFail;
  }
  m.continuation = Words(choice)[frame::kParent];
  m.choice = Words(choice)[frame::kPrevious];
  m.Undo(IntValue(Words(choice)[frame::kTrail]));
  [[clang::musttail]] return code(m, site, choice, kFail, m.choice, Unused(), Unused(), Unused());
}

// Puts a choice point back, for the query to resume.
MJ_ENTRY Term RetryAtBottom(Machine& m, Entry*, Term choice, Term base, Term, Term, Term, Term) {
  m.choice = choice;
  m.LeaveToBacktrack();
  return Release(m, base);
}

[[gnu::always_inline]] inline void Fill(Machine& m, const Site& site, Term* frame,
                                        const std::array<Term, kPassedInRegisters>& first) {
  const size_t count = site.live.size();
  Term* values = frame + frame::kValues;
  if (count > kMostPassed) return void(std::copy_n(std::bit_cast<Term*>(first[0]), count, values));
#pragma clang loop unroll(full)
  for (size_t i = 0; i < first.size(); ++i) {
    if (i < count) values[i] = first[i];
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = first.size(); i < count; ++i) values[i] = m.spilled[i - first.size()];
}

// Hands a body to the interpreter. In these two, a base of kNone is the newest choice point.
MJ_ENTRY Term Exit(Machine& m, Entry* entry, Term native, Term base, Term v0, Term v1, Term v2,
                   Term v3) {
  const auto& site = static_cast<Site&>(*entry);
  Term* frame = m.NewFrame(&site);
  Fill(m, site, frame, {v0, v1, v2, v3});
  m.Lock();
  std::bit_cast<Native*>(native)->NoteExit(m);
  [[clang::musttail]] return entry->code(m, entry, Tagged(frame, tag::kBox), kNil,
                                         base != kNone ? base : m.choice, Unused(), Unused(),
                                         Unused());
}

// Passes on the kFail or kLeave of a call that the site was waiting for.
MJ_ENTRY Term Suspend(Machine& m, Entry* entry, Term status, Term base, Term v0, Term v1, Term v2,
                      Term v3) {
  if (status == kFail) {
    if (base == kNone) return kFail;
    [[clang::musttail]] return Backtrack(m, entry, Unused(), Unused(), base, Unused(), Unused(),
                                         Unused());
  }
  const auto& site = static_cast<Site&>(*entry);
  Fill(m, site, m.SaveFrame(&site), {v0, v1, v2, v3});
  return base != kNone ? Release(m, base) : kLeave;
}

}  // namespace
}  // namespace helper

const Helpers& RuntimeHelpers() {
  static const Helpers kHelpers{
      .rows = {{
#define MJ_HELPER(name, convention) \
  {reinterpret_cast<uintptr_t>(&helper::name), Helpers::Convention::convention},
          MJ_HELPERS(MJ_HELPER)
#undef MJ_HELPER
      }},

  };
  return kHelpers;
}

}  // namespace mj::jit
