#include "jit/backend/helpers.h"

#include "jit/backend/plan.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/joins.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/patterns.h"

#define MJ_RARE [[clang::preserve_most]]

namespace mj::jit {
namespace helper {
namespace {

MJ_RARE Term* Allocate(Machine& m, size_t words) { return m.AllocateSlowly(words); }
MJ_RARE Term BoxFloat(Machine& m, uint64_t bits) { return m.Float(std::bit_cast<double>(bits)); }
MJ_RARE Term Lock(Machine& m) {
  m.Lock();
  return kNil;
}
MJ_RARE Term Undo(Machine& m, uint64_t height) {
  m.Undo(height);
  return kNil;
}

Outcome Release(Machine& m, Term base) {
  m.ReleaseChoices(base);
  return kUnwind;
}

Outcome UnwindWithAnswer(Machine& m, Term answer, Term base) {
  m.UnwindWithAnswer(answer);
  return Release(m, base);
}

Outcome NoteError(Machine& m, const ResumePoint* point) {
  if (m.IsRaising()) m.SaveErrorFrame(*point);
  return kUnwind;
}

// A loop has linked the cells from `first` to the one that holds `hole`, as if all were ground,
// and `last` is what its final step gave.
Outcome FinishList(Machine& m, Term* first, Term* hole, Outcome last) {
  if (hole == first || last == kFail) return last;
  *hole = last == kUnwind ? kNil : *last;
  for (Term* at = first; at != hole; at = Words(*at) + 1) *at = Term{Bits(*at) | tag::kOpen};
  if (last != kUnwind) return *first;
  m.SavePrefix(*first);
  return kUnwind;
}

Outcome Primitive(Machine& m, const ResumePoint* point, Term a, Term b) {
  m.args[0] = a;
  m.args[1] = b;
  const Outcome answer = point->builtin->Run(m, m.args);
  if (answer == kUnwind) m.SaveFrame(point);
  return answer;
}

uint64_t Unify(Machine& m, Term a, Term b) { return UnifyPattern(m, a, b) ? 1 : 0; }
uint64_t TryUnify(Machine& m, Term a, Term b) { return TryUnifyPattern(m, a, b) ? 1 : 0; }
Outcome MatchConstant(Machine& m, Term a, Term constant) {
  return mj::MatchConstant(m, a, constant);
}
Outcome OpenMatch(Machine& m, uint64_t count) { return mj::OpenMatch(m, count); }
Outcome OpenJoined(Machine& m, uint64_t count) { return mj::OpenJoined(m, count); }

Term DropChoice(Machine& m, Term choice, Term base) { return m.DropChoice(choice, base); }
Term EndCatch(Machine& m, Term choice, Term ended, Term base) {
  return m.EndCatch(choice, ended, base);
}

Term CopyArguments(Machine& m, uint64_t count) {
  CopyAll(m, {m.args, count});
  return kNil;
}

using mj::Backtrack;

// Unwinds, to call its entry again from an empty stack.
MJ_ENTRY Outcome Interrupt(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4,
                           Term a5) {
  m.PassArguments(a0, a1, a2, a3, a4, a5);
  return m.UnwindToCall(static_cast<Version*>(entry));
}

MJ_ENTRY Outcome SeekBottom(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4,
                            Term a5) {
  m.seeks_bottom = true;
  [[clang::musttail]] return Interrupt(m, entry, a0, a1, a2, a3, a4, a5);
}

// What the query does after a failure.
MJ_ENTRY Outcome BacktrackAtBottom(Machine& m, Entry*, Term, Term, Term, Term, Term, Term) {
  const Term choice = m.choice;
  ResumePoint* point = ResumePointOf(choice);
  const EntryCode code = point->code;
  if (code == nullptr || m.IsStopRequested()) [[unlikely]] {
    return kFail;
  }
  m.continuation = Words(choice)[frame::kParent];
  m.choice = Words(choice)[frame::kPrevious];
  m.Undo(IntValue(Words(choice)[frame::kTrail]));
  [[clang::musttail]] return code(m, point, choice, kFail.word(), m.choice, Unused(), Unused(),
                                  Unused());
}

// Puts a choice point back, for the query to resume.
MJ_ENTRY Outcome RetryAtBottom(Machine& m, Entry*, Term choice, Term base, Term, Term, Term, Term) {
  m.choice = choice;
  m.UnwindToBacktrack();
  return Release(m, base);
}

[[gnu::always_inline]] inline void Fill(Machine& m, const ResumePoint& point, Term* frame,
                                        const std::array<Term, kPassedInRegisters>& first) {
  const size_t count = point.live.size();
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
MJ_ENTRY Outcome Deoptimise(Machine& m, Entry* entry, Term native, Term base, Term v0, Term v1,
                            Term v2, Term v3) {
  const auto& point = static_cast<ResumePoint&>(*entry);
  Term* frame = m.NewFrame(&point);
  Fill(m, point, frame, {v0, v1, v2, v3});
  m.Lock();
  std::bit_cast<Native*>(native)->NoteDeoptimisation(m);
  [[clang::musttail]] return entry->code(m, entry, Tagged(frame, tag::kBox), kNil,
                                         base != kNone ? base : m.choice, Unused(), Unused(),
                                         Unused());
}

// Passes on the kFail or kUnwind of a call that the resume point was waiting for.
MJ_ENTRY Outcome Suspend(Machine& m, Entry* entry, Term status, Term base, Term v0, Term v1,
                         Term v2, Term v3) {
  if (status == kFail) {
    if (base == kNone) return kFail;
    [[clang::musttail]] return Backtrack(m, entry, Unused(), Unused(), base, Unused(), Unused(),
                                         Unused());
  }
  const auto& point = static_cast<ResumePoint&>(*entry);
  Fill(m, point, m.SaveFrame(&point), {v0, v1, v2, v3});
  return base != kNone ? Release(m, base) : kUnwind;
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
