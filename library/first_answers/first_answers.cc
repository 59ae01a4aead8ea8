// The count of the answers that are left is in a cell, which survives backtracking.
#include "frontend/translate/match.h"
#include "library/first_answers/install.h"
#include "runtime/machine/errors.h"
#include "runtime/terms/numbers.h"

namespace mj {
namespace {

Outcome NewCountdown(Machine& m, const Term* args) {
  const Term count = Plain(Deref(args[0]));
  if (!IsInteger(count) || CompareNumbers(count, Int(0)) < 0) {
    return RaiseTypeError(m, "nonnegative_integer", count);
  }
  return count == Int(0) ? kFail : m.NewCell(IsInt(count) ? count : Int(kMaxInt));
}

// True at the last answer.
Outcome CountDown(Machine& m, const Term* args) {
  m.SetCell(args[0], Int(IntValue(CellContent(args[0])) - 1));
  return Bool(CellContent(args[0]) == Int(0));
}

struct FirstAnswers {
  // All the answers of an expression, by their annotations, each with the bindings that it made.
  Node* BestFirst(Translator& t, Term expression, Translator::Maker answers) const {
    Node* witness = t.AsWritten(expression);
    Node* cell = Call(t, t.core.new_cell, {t.Value(kNil)});
    t.Exhaust([&] {
      Call(t, &annotations.start_afresh, {});
      Node* answer = answers();
      Call(t, t.core.gather, {cell, t.List({Call(t, &annotations.score, {}), answer, witness})});
    });
    return Call(t, &annotations.best_first, {Call(t, t.core.gathered, {cell}), witness});
  }

  // The answers of an expression, of which only `count` will be taken.
  Node* Candidates(Translator& t, Term expression, Node* count, bool ranked) const {
    Terms parts;
    t.Assume(sym::kMatch);
    const bool matches = IsForm(expression, sym::kMatch, 4, parts) &&
                         !t.context.rules.Has(sym::kMatch) &&
                         t.program.Find(t.scope, sym::kMatch, 3)->space == nullptr;
    Node* limit = matches && AnswersAreAtoms(t, parts[2], parts[3]) ? count : nullptr;
    // Where each answer is one candidate, the space puts them in order.
    const bool in_order = limit != nullptr && IsCons(parts[2]) && Head(parts[2]) != sym::kComma;
    const bool sorts = ranked && annotations.are_used() && !in_order;
    const auto answers = [&] {
      return matches ? routed_forms.Match(t, Arguments(parts).subspan(1), sorts ? nullptr : limit,
                                          ranked)
                     : t.Expression(expression);
    };
    return sorts ? BestFirst(t, expression, answers) : answers();
  }

  // The first a[0] answers of a[1]. The last of them cuts, so the producer goes no further.
  Node* Translate(bool ranked, Translator& t, Arguments a) const {
    Node* count = t.Expression(a[0]);
    Node* left = Call(t, new_countdown, {count});
    Node* result = nullptr;
    t.Scoped(Goal::Kind::kScope, [&] {
      t.Scoped(Goal::Kind::kScope, [&] { result = Candidates(t, a[1], count, ranked); });
      t.If(Call(t, count_down, {left}), [&] { return t.Cut(); }, [&] { return t.Value(kTrue); });
    });
    // What is expected of an answer must not change which answers are counted.
    return Call(t, t.core.id, {result});
  }

  const RoutedForms& routed_forms;
  Annotations& annotations;
  Function* new_countdown;
  Function* count_down;
};

}  // namespace

void InstallFirstAnswers(Seams& seams) {
  Program& program = seams.program;
  Function* new_countdown = &program.AddBuiltin({.spelling = "__new-countdown",
                                                 .shown = "take",
                                                 .arity = 1,
                                                 .run = NewCountdown,
                                                 .answers = Answers::kAtMostOne});
  Function* count_down = &program.AddBuiltin(
      {.spelling = "__count-down", .arity = 1, .run = CountDown, .result = Type::kBool});
  const FirstAnswers first{seams.routed_forms, seams.router.annotations, new_countdown, count_down};
  seams.forms.Add(
      {.name = "take",
       .arguments = 2,
       .translate = std::bind_front(&FirstAnswers::Translate, first, /*ranked=*/false)});
  seams.forms.Add({.name = "top",
                   .arguments = 2,
                   .translate = std::bind_front(&FirstAnswers::Translate, first, /*ranked=*/true)});
}

}  // namespace mj
