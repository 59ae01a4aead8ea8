#include "seams/contract/derivation.h"

#include "frontend/frontend.h"
#include "runtime/spaces/cursor.h"
#include "runtime/terms/numbers.h"

namespace mj {
namespace {

// Where an `algebra` row has these.
constexpr size_t kExtend = 3;
constexpr size_t kOne = 5;

Term PartOfAlgebra(Machine& m, Term algebra, size_t position) {
  if (algebra == kNone) return kNone;
  const std::vector<Terms> rows = m.runtime.Get<Catalog>().About("algebra", algebra);
  return !rows.empty() && rows[0].size() > position ? rows[0][position] : kNone;
}

// Machine::annotations has rows of (ALGEBRA . ANNOTATION), and () where a `top` starts afresh.
Term RowOf(Machine& m, const Annotated& one) {
  return one.algebra == kNone || one.annotation == kNone ? kNil
                                                         : m.Cons(one.algebra, one.annotation);
}

// Cursor::rest is a list of (ROW ATOM), and Cursor::row says that the one column is the whole atom.
Yield AdvanceNoting(Machine& m, Cursor& cursor) {
  while (cursor.rest != kNil) {
    const Term next = Head(cursor.rest);
    cursor.rest = Tail(cursor.rest);
    if (Advance(m, OpenList(m, Tail(next), cursor.columns(), cursor.row != 0)) == Yield::kNoAnswer)
      continue;
    if (Head(next) != kNil) m.PushRow(m.annotations, Head(next));
    return cursor.rest != kNil ? Yield::kAnswer : Yield::kLastAnswer;
  }
  return Yield::kNoAnswer;
}

Term RefuseMixture(Machine& m, Term one, Term other) {
  return Refuse(
      m, "metta_algebra_refused", {one, other},
      "annotations in " + Quoted(m, one) + " do not go with those in " + Quoted(m, other));
}

// (ALGEBRA EXTEND ANNOTATION...), oldest first, or () if no annotation has been used.
Term Used(Machine& m, const Term*) {
  Term algebra = kNone;
  Term annotations = kNil;
  for (Term rows = Machine::LiveRows(m.annotations); rows != kNil; rows = Tail(rows)) {
    const Term row = Tail(Head(rows));
    if (row == kNil) break;
    if (algebra != kNone && algebra != Head(row)) return RefuseMixture(m, Head(row), algebra);
    algebra = Head(row);
    annotations = m.Cons(Tail(row), annotations);
  }
  const Term extend = PartOfAlgebra(m, algebra, kExtend);
  return extend == kNone ? kNil : m.List(std::array{algebra, extend}, annotations);
}

Term StartAfresh(Machine& m, const Term*) {
  m.PushRow(m.annotations, kNil);
  return kTrue;
}

// (SCORED WITNESS), where each of SCORED is (SCORE ANSWER WITNESS), and a score is () or
// (ALGEBRA ANNOTATION).
Term BestFirst(Machine& m, const Term* args) {
  const Term witness = Deref(args[1]);
  Term algebra = kNone;
  std::vector<Annotated> answers;
  for (const Term scored : PartsOf(args[0])) {
    Annotated& answer = answers.emplace_back(Tail(scored));
    const Terms score = PartsOf(Head(scored));
    if (score.empty()) continue;
    if (algebra != kNone && algebra != score[0]) return RefuseMixture(m, algebra, score[0]);
    answer.algebra = algebra = score[0];
    answer.annotation = score[1];
  }
  if (algebra != kNone && !AlgebraIs(m, algebra, "ordered")) {
    return Refuse(
        m, "metta_top_unordered", {algebra},
        "`top` needs answers that have an order, and " + Quoted(m, algebra) + " has none");
  }
  SortBestFirst(m, algebra, answers);
  return OpenAnnotated(m, answers, std::array{kNone, witness}, /*whole=*/false);
}

}  // namespace

Term AlgebraOf(Machine& m, const Space& space) {
  if (!m.runtime.program.has_annotations) return kNone;
  const std::string_view name = m.runtime.Get<Catalog>().Setting("annotations", space);
  return name.empty() ? kNone : Word(m, name);
}

bool AlgebraIs(Machine& m, Term algebra, std::string_view property) {
  return std::ranges::any_of(
      m.runtime.Get<Catalog>().About("claim", Word(m, "semiring")), [&](const Terms& row) {
        return row.size() > 3 && row[2] == algebra && WordOf(m, row[3]) == property;
      });
}

void NoteUse(Machine& m, const Annotated& candidate) {
  if (const Term row = RowOf(m, candidate); row != kNil) m.PushRow(m.annotations, row);
}

void SortBestFirst(Machine& m, Term algebra, std::span<Annotated> candidates) {
  Term one = PartOfAlgebra(m, algebra, kOne);
  if (one == kNone) one = Int(0);
  const bool least_first = AlgebraIs(m, algebra, "least-first");
  const auto score = [one](const Annotated& a) {
    return a.annotation != kNone ? a.annotation : one;
  };
  std::ranges::stable_sort(
      candidates,
      [&](Term a, Term b) {
        const std::partial_ordering order =
            IsNumber(a) && IsNumber(b) ? CompareNumbers(a, b) : Compare(m, a, b);
        return least_first ? order < 0 : order > 0;
      },
      score);
}

Term OpenAnnotated(Machine& m, std::span<const Annotated> candidates, std::span<const Term> columns,
                   bool whole) {
  if (candidates.empty()) return kFail;
  Cursor& cursor = NewCursor(m, AdvanceNoting, nullptr, columns);
  cursor.row = whole ? 1 : 0;
  for (size_t i = candidates.size(); i-- > 0;)
    cursor.rest = m.Cons(m.List({RowOf(m, candidates[i]), candidates[i].atom}), cursor.rest);
  return Tagged(&cursor.header, tag::kBox);
}

void EnableAnnotations(Machine& m) {
  Program& program = m.runtime.program;
  if (std::exchange(program.has_annotations, true)) return;
  const auto add = std::bind_front(AddBuiltinFor, std::ref(m.runtime));
  // What they answer depends on the derivation, so no cache may stand in for them.
  add("annotation", Builtin{"__annotations-used", 0, Used, Type::kAny, Effect::kIo});
  add("top", Builtin{"__start-afresh", 0, StartAfresh, Type::kBool, Effect::kReads});
  add("top", Builtin{"__best-first", 2, BestFirst, Type::kAny, Effect::kReads, Answers::kMany});
  Frontend::Of(m).LoadBuiltins("annotations");
  program.TouchAll();
}

}  // namespace mj
