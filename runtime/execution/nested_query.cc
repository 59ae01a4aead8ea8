#include "runtime/execution/nested_query.h"

#include "runtime/execution/query.h"
#include "runtime/machine/constraints.h"
#include "runtime/machine/cursor.h"

namespace mj {
namespace {

// Nested queries use the native stack.
constexpr uint32_t kMostNested = 500;

// Gives `take` each answer until it returns false. Returns false after an error.
template <class Take>
bool Run(Machine& m, Function& function, std::span<const Term> arguments, Query::Sharing sharing,
         Take take) {
  if (m.queries > kMostNested) {
    RaiseResourceError(
        m, "nesting",
        absl::StrCat("transactions, limits and hooks nest more than ", kMostNested, " deep"));
    return false;
  }
  Outcome answer = kFail;
  {
    Query query(m, function.Plain(), arguments, sharing);
    do answer = query.Next();
    while (!IsStatus(answer) && take(*answer));
  }
  return answer != kUnwind || m.RaiseAgain() != kUnwind;
}

Yield AdvanceReplay(Machine& m, Cursor& cursor) {
  for (const uint64_t height = m.trail_height; cursor.rest != kNil; m.Undo(height)) {
    const Term next = Head(cursor.rest);
    cursor.rest = Tail(cursor.rest);
    const Term row = m.List({m.List({Head(next), Head(Tail(next))})});
    if (Advance(m, *OpenList(m, row, cursor.columns(), /*whole=*/false)) != Yield::kNoAnswer &&
        ResumeRelations(m, Tail(Tail(next)))) {
      return cursor.rest != kNil ? Yield::kAnswer : Yield::kLastAnswer;
    }
  }
  return Yield::kNoAnswer;
}

}  // namespace

Outcome FirstAnswer(Machine& m, Function& function, std::span<const Term> arguments) {
  Outcome first = kFail;
  const auto keep = [&](Term answer) {
    first = Copy(m, answer);
    return false;
  };
  return Run(m, function, arguments, Query::Sharing::kIfOutermost, keep) ? first : kUnwind;
}

Outcome AllAnswers(Machine& m, Function& function, std::span<const Term> arguments, Term witness,
                   Query::Sharing sharing) {
  const Root held(m, witness);
  const Root newest_first(m, kNil);
  const int64_t start = IntValue(m.serial);
  const auto keep = [&](Term answer) {
    const std::array parts{answer, *held};
    const Term whole = m.List(parts, WaitingRelations(m, m.List(parts), start));
    *newest_first = m.Cons(Copy(m, whole), *newest_first);
    return true;
  };
  if (!Run(m, function, arguments, sharing, keep)) return kUnwind;
  Term answers = kNil;
  for (Term at = *newest_first; at != kNil; at = Tail(at)) answers = m.Cons(Head(at), answers);
  return answers;
}

Outcome AllAnswersOf(Machine& m, Term thunk, Query::Sharing sharing) {
  const Terms captured = PartsOf(CapturedBy(thunk));
  const Term name = IsPartial(thunk) ? PartialName(thunk) : thunk;
  return AllAnswers(m, *m.runtime.program.Find({}, name, captured.size()), captured,
                    CapturedBy(thunk), sharing);
}

Outcome Replay(Machine& m, Outcome answers, Term witness) {
  if (answers == kUnwind) return kUnwind;
  if (answers == kNil) return kFail;
  Cursor& cursor = NewCursor(m, AdvanceReplay, nullptr, std::array{kNone, witness});
  cursor.rest = *answers;
  return Tagged(&cursor.header, tag::kBox);
}

}  // namespace mj
