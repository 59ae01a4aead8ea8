#include "seams/routing/annotations.h"

#include "runtime/machine/cursor.h"
#include "runtime/terms/numbers.h"

namespace mj {
namespace {

// Where an `algebra` row has these.
constexpr size_t kExtend = 3;
constexpr size_t kOne = 5;

// Cursor::rest is a list of (ROW ATOM), and Cursor::row says that the one column is the whole atom.
Yield AdvanceNoting(Machine& m, Cursor& cursor) {
  while (cursor.rest != kNil) {
    const Term next = Head(cursor.rest);
    cursor.rest = Tail(cursor.rest);
    if (Advance(m, *OpenList(m, Tail(next), cursor.columns(), cursor.row != 0)) == Yield::kNoAnswer)
      continue;
    if (Head(next) != kNil) m.PushRow(m.annotations, Head(next));
    return cursor.rest != kNil ? Yield::kAnswer : Yield::kLastAnswer;
  }
  return Yield::kNoAnswer;
}

Outcome RefuseMixture(Machine& m, Term one, Term other) {
  return Refuse(
      m, "metta_algebra_refused", {one, other},
      "annotations in " + Quoted(m, one) + " do not go with those in " + Quoted(m, other));
}

Outcome StartAfresh(Machine& m, const Term*) {
  m.PushRow(m.annotations, kNil);
  return kTrue;
}

}  // namespace

Term RowOf(Machine& m, const Annotated& one) {
  return one.algebra == kNone || one.annotation == kNone ? kNil
                                                         : m.Cons(one.algebra, one.annotation);
}

Outcome OpenAnnotated(Machine& m, std::span<const Annotated> candidates,
                      std::span<const Term> columns, bool whole) {
  if (candidates.empty()) return kFail;
  Cursor& cursor = NewCursor(m, AdvanceNoting, nullptr, columns);
  cursor.row = whole ? 1 : 0;
  for (size_t i = candidates.size(); i-- > 0;)
    cursor.rest = m.Cons(m.List({RowOf(m, candidates[i]), candidates[i].atom}), cursor.rest);
  return Tagged(&cursor.header, tag::kBox);
}

Annotations::Annotations(Program& program, Catalog& catalog, ShippedFiles& shipped)
    : start_afresh(program.Declare("__start-afresh", 0)),
      score(program.Declare("__score", 0)),
      best_first(program.Declare("__best-first", 2)),
      program_(program),
      catalog_(catalog),
      shipped_(shipped) {
  catalog.row_added.Add([this](Machine& m, const Terms& row) {
    if (!are_used_ && WordOf(m, row[0]) == "annotations") Enable();
  });
}

void Annotations::Enable() {
  // What they answer depends on the derivation, so no cache may stand in for them.
  program_.AddBuiltin({.spelling = "__annotations-used",
                       .shown = "annotation",
                       .arity = 0,
                       .run = Method<&Annotations::Used>(*this),
                       .effect = Effect::kIo});
  program_.AddBuiltin({.spelling = "__start-afresh",
                       .shown = "top",
                       .arity = 0,
                       .run = StartAfresh,
                       .result = Type::kBool,
                       .effect = Effect::kReads});
  program_.AddBuiltin({.spelling = "__best-first",
                       .shown = "top",
                       .arity = 2,
                       .run = Method<&Annotations::BestFirst>(*this),
                       .effect = Effect::kReads,
                       .answers = Answers::kMany});
  shipped_.LoadBuiltins("annotations");
  program_.Enable(are_used_);
}

Term Annotations::PartOfAlgebra(Term algebra, size_t position) const {
  if (algebra == kNone) return kNone;
  const std::vector<Terms> rows = catalog_.About("algebra", algebra);
  return !rows.empty() && rows[0].size() > position ? rows[0][position] : kNone;
}

Term Annotations::AlgebraOf(Machine& m, const Space& space) const {
  if (!are_used_) return kNone;
  const std::string_view name = catalog_.Setting("annotations", space);
  return name.empty() ? kNone : Word(m, name);
}

bool Annotations::AlgebraIs(Machine& m, Term algebra, std::string_view property) const {
  return std::ranges::any_of(catalog_.About("claim", Word(m, "semiring")), [&](const Terms& row) {
    return row.size() > 3 && row[2] == algebra && WordOf(m, row[3]) == property;
  });
}

void Annotations::SortBestFirst(Machine& m, Term algebra, std::span<Annotated> candidates) const {
  Term one = PartOfAlgebra(algebra, kOne);
  if (one == kNone) one = Int(0);
  const bool least_first = AlgebraIs(m, algebra, "least-first");
  const auto score_of = [one](const Annotated& a) {
    return a.annotation != kNone ? a.annotation : one;
  };
  std::ranges::stable_sort(
      candidates,
      [&](Term a, Term b) {
        const std::partial_ordering order =
            IsNumber(a) && IsNumber(b) ? CompareNumbers(a, b) : Compare(m, a, b);
        return least_first ? order < 0 : order > 0;
      },
      score_of);
}

// (ALGEBRA EXTEND ANNOTATION...), oldest first, or () if no annotation has been used.
Outcome Annotations::Used(Machine& m, const Term*) const {
  Term algebra = kNone;
  Term annotations = kNil;
  for (Term rows = Machine::LiveRows(m.annotations); rows != kNil; rows = Tail(rows)) {
    const Term row = Tail(Head(rows));
    if (row == kNil) break;
    if (algebra != kNone && algebra != Head(row)) return RefuseMixture(m, Head(row), algebra);
    algebra = Head(row);
    annotations = m.Cons(Tail(row), annotations);
  }
  const Term extend = PartOfAlgebra(algebra, kExtend);
  return extend == kNone ? kNil : m.List(std::array{algebra, extend}, annotations);
}

// (SCORED WITNESS), where each of SCORED is (SCORE ANSWER WITNESS), and a score is () or
// (ALGEBRA ANNOTATION).
Outcome Annotations::BestFirst(Machine& m, const Term* args) const {
  const Term witness = Deref(args[1]);
  Term algebra = kNone;
  std::vector<Annotated> answers;
  for (const Term scored : PartsOf(args[0])) {
    Annotated& answer = answers.emplace_back(Tail(scored));
    const Terms own = PartsOf(Head(scored));
    if (own.empty()) continue;
    if (algebra != kNone && algebra != own[0]) return RefuseMixture(m, algebra, own[0]);
    answer.algebra = algebra = own[0];
    answer.annotation = own[1];
  }
  if (algebra != kNone && !AlgebraIs(m, algebra, "ordered")) {
    return Refuse(
        m, "metta_top_unordered", {algebra},
        "`top` needs answers that have an order, and " + Quoted(m, algebra) + " has none");
  }
  SortBestFirst(m, algebra, answers);
  return OpenAnnotated(m, answers, std::array{kNone, witness}, /*whole=*/false);
}

}  // namespace mj
