#include "seams/support.h"

#include <absl/strings/str_replace.h>

#include "frontend/reader.h"
#include "runtime/machine/query.h"
#include "runtime/spaces/cursor.h"
#include "runtime/terms/constraints.h"

namespace mj {
namespace {

// Nested queries use the native stack.
constexpr uint32_t kMostNested = 500;

// Gives `take` each answer until it returns false. Returns false after an error.
template <class Take>
bool Run(Machine& m, Function& function, std::span<const Term> arguments, Query::Sharing sharing,
         Take take) {
  if (m.queries > kMostNested) {
    Refuse(m, "resource_error", {Word(m, "nesting")},
           absl::StrCat("transactions, limits and hooks nest more than ", kMostNested, " deep"));
    return false;
  }
  Term answer = kFail;
  {
    Query query(m, function.Plain(), arguments, sharing);
    do answer = query.Next();
    while (!IsStatus(answer) && take(answer));
  }
  return answer != kLeave || m.RaiseAgain() != kLeave;
}

Yield AdvanceReplay(Machine& m, Cursor& cursor) {
  for (const uint64_t height = m.trail_height; cursor.rest != kNil; m.Undo(height)) {
    const Term next = Head(cursor.rest);
    cursor.rest = Tail(cursor.rest);
    const Term row = m.List({m.List({Head(next), Head(Tail(next))})});
    if (Advance(m, OpenList(m, row, cursor.columns(), /*whole=*/false)) != Yield::kNoAnswer &&
        ResumeRelations(m, Tail(Tail(next)))) {
      return cursor.rest != kNil ? Yield::kAnswer : Yield::kLastAnswer;
    }
  }
  return Yield::kNoAnswer;
}

}  // namespace

Terms PartsOf(Term t) {
  Terms parts;
  if (Elements(t, parts) != kNil) parts.clear();
  return parts;
}

Term Refuse(Machine& m, std::string_view name, std::initializer_list<Term> parts,
            std::string message) {
  return m.Raise(Formal(m, name, parts), std::move(message), Error::Kind::kBare);
}

void AddBuiltinFor(Runtime& runtime, std::string_view shown, Builtin builtin) {
  runtime.program.AddBuiltin(builtin).builtin->name = runtime.symbols.Intern(shown);
}

Term FirstAnswer(Machine& m, Function& function, std::span<const Term> arguments) {
  Term first = kFail;
  const auto keep = [&](Term answer) { return first = Copy(m, answer), false; };
  return Run(m, function, arguments, Query::Sharing::kIfOutermost, keep) ? first : kLeave;
}

Term AllAnswers(Machine& m, Function& function, std::span<const Term> arguments, Term witness,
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
  if (!Run(m, function, arguments, sharing, keep)) return kLeave;
  Term answers = kNil;
  for (Term at = *newest_first; at != kNil; at = Tail(at)) answers = m.Cons(Head(at), answers);
  return answers;
}

Term AllAnswersOf(Machine& m, Term thunk, Query::Sharing sharing) {
  const Terms captured = PartsOf(CapturedBy(thunk));
  const Term name = IsPartial(thunk) ? PartialName(thunk) : thunk;
  return AllAnswers(m, *m.runtime.program.Find({}, name, captured.size()), captured,
                    CapturedBy(thunk), sharing);
}

Term Replay(Machine& m, Term answers, Term witness) {
  if (answers == kLeave) return kLeave;
  if (answers == kNil) return kFail;
  Cursor& cursor = NewCursor(m, AdvanceReplay, nullptr, std::array{kNone, witness});
  cursor.rest = answers;
  return Tagged(&cursor.header, tag::kBox);
}

Term InterceptingBody(Machine& m, const Function& function, Term subject, std::string_view text) {
  std::string parameters;
  for (uint32_t i = 0; i < function.arity; ++i) absl::StrAppend(&parameters, " $_", i);
  const std::string arguments = "(quote (" + parameters + "))";
  const std::string whole = absl::StrCat(
      "($_subject (", parameters, ") ",
      absl::StrReplaceAll(std::string(text), {{"ARGUMENTS", arguments}, {"SUBJECT", "$_subject"}}),
      ")");
  const Term read = Reader(m, whole).OnlyAtom().value();
  m.Bind(Head(read), subject);
  return Head(Tail(m.runtime.store.Intern(Tail(read))));
}

}  // namespace mj
