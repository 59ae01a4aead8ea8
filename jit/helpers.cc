#include "jit/helpers.h"

#include "jit/plan.h"
#include "runtime/builtins/builtins.h"
#include "runtime/terms/copy.h"
#include "runtime/terms/unify.h"

#define MJ_RARE [[clang::preserve_most]]

namespace mj::jit {
namespace helper {
namespace {

MJ_RARE Term* Allocate(Machine& m, size_t words) { return m.AllocateSlowly(words); }
MJ_RARE Term BoxFloat(Machine& m, uint64_t bits) { return m.Float(std::bit_cast<double>(bits)); }
MJ_RARE Term Lock(Machine& m) { return m.Lock(), kNil; }
Term* SaveFrame(Machine& m, const Site* site) { return m.SaveFrame(site); }

MJ_RARE Term* ExitFrame(Machine& m, const Site* site, Native* native) {
  m.Lock();
  native->NoteExit(m);
  return m.NewFrame(site);
}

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

uint64_t Unify(Machine& m, Term a, Term b) { return mj::Unify(m, a, b) ? 1 : 0; }
uint64_t TryUnify(Machine& m, Term a, Term b) { return mj::TryUnify(m, a, b) ? 1 : 0; }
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

MJ_ENTRY Term Interrupt(Machine& m, Entry* entry, Term a0, Term a1, Term a2, Term a3, Term a4,
                        Term a5) {
  m.PassArguments(a0, a1, a2, a3, a4, a5);
  return m.LeaveToCall(static_cast<Version*>(entry));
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
      .backtrack = Backtrack,
      .interrupt = helper::Interrupt,
  };
  return kHelpers;
}

}  // namespace mj::jit
