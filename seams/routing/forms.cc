#include "seams/routing/forms.h"

#include "frontend/translate/calls.h"
#include "frontend/translate/match.h"
#include "runtime/builtins/builtins.h"
#include "runtime/machine/cursor.h"

namespace mj {
namespace {

Outcome IsProvided(Machine& m, const Term* args) {
  const Space* space = m.runtime.program.SpaceToRead(Deref(args[0]));
  return Bool(space != nullptr && space->foreign && space->parent == nullptr);
}

Outcome OnlyJudge(Router& router, Machine& m, const Term* args) {
  const Space* space = m.runtime.program.FindSpace(args[0]);
  return space != nullptr && space->routes_writes ? router.admission.OnlyJudge(*space, args[1])
                                                  : kFalse;
}

// (SPACE ATOM [VERDICT])
template <bool kAnswered>
Outcome AddJudged(Router& router, Machine& m, const Term* args) {
  Space* space = SpaceArgument(m, args[0]);
  if (space == nullptr) return kUnwind;
  return router.writer.AddJudged(m, *space, args[1], kAnswered ? args[2] : kFail);
}

// (SPACE QUERY LIMIT RANKED)
Outcome MatchProvided(Router& router, Machine& m, const Term* args) {
  const Term limit = args[2];
  return router.reader.OpenQuery(
      m, *m.runtime.program.FindSpace(args[0]), args[1],
      IsInt(limit) ? std::optional<size_t>(IntValue(limit)) : std::nullopt, args[3] == kTrue);
}

Outcome KeptErrors(Router& router, Machine& m, const Term* args) {
  const Space* space = m.runtime.program.FindSpace(args[0]);
  return space != nullptr ? EachOf(m, router.reader.TakeKeptErrors(m, *space)) : kFail;
}

Outcome RequireOrder(Router& router, Machine& m, const Term* args) {
  const Space* space = SpaceArgument(m, args[0]);
  if (space == nullptr) return kUnwind;
  if (router.annotations.AlgebraIs(m, router.annotations.AlgebraOf(m, *space), "ordered"))
    return kTrue;
  return Refuse(m, "metta_top_unordered", {space->name()},
                "`top` needs answers that have an order, and " + Quoted(m, space->name()) +
                    " has no `annotations` row that names `ranked`, `prob` or `tropical`");
}

}  // namespace

RoutedForms::RoutedForms(Frontend& frontend, Catalog& catalog, Router& router)
    : shipped_(frontend.shipped), claims_(router.claims) {
  Program& program = frontend.runtime.program;
  only_judge_ = &program.AddBuiltin({.spelling = "__only-judge",
                                     .shown = "add-atom",
                                     .arity = 2,
                                     .run = Method<OnlyJudge>(router),
                                     .effect = Effect::kReads});
  program.AddBuiltin({.spelling = "__add-by-verdict",
                      .shown = "add-atom",
                      .arity = 3,
                      .run = Method<AddJudged<true>>(router),
                      .result = Type::kBool,
                      .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__add-without-verdict",
                      .shown = "add-atom",
                      .arity = 2,
                      .run = Method<AddJudged<false>>(router),
                      .result = Type::kBool,
                      .effect = Effect::kWrites});
  add_judged_ = &program.Declare("__add-judged", 3);
  is_provided_ = &program.AddBuiltin({.spelling = "__is-provided",
                                      .shown = "match",
                                      .arity = 1,
                                      .run = IsProvided,
                                      .result = Type::kBool,
                                      .effect = Effect::kReads});
  match_provided_ = &program.AddBuiltin({.spelling = "__match-provided",
                                         .shown = "match",
                                         .arity = 4,
                                         .run = Method<MatchProvided>(router),
                                         .effect = Effect::kReads,
                                         .answers = Answers::kMany});
  kept_errors_ = &program.AddBuiltin({.spelling = "__kept-errors",
                                      .shown = "match",
                                      .arity = 1,
                                      .run = Method<KeptErrors>(router),
                                      .effect = Effect::kReads,
                                      .answers = Answers::kMany});
  require_order_ = &program.AddBuiltin({.spelling = "__require-order",
                                        .shown = "top",
                                        .arity = 1,
                                        .run = Method<RequireOrder>(router),
                                        .result = Type::kBool,
                                        .effect = Effect::kReads});

  Forms& forms = frontend.translation.forms;
  forms.Add({.name = "add-atom",
             .arguments = 2,
             .translate = std::bind_front(&RoutedForms::AddAtom, this)});
  forms.Add({.name = "match", .arguments = 3, .translate = [this](Translator& t, Arguments a) {
               return Match(t, a, nullptr, /*ranked=*/false);
             }});
  catalog.row_added.Add(std::bind_front(&RoutedForms::NoteRow, this));
  frontend.translation.hooks.is_data.Add(
      [this, &symbols = frontend.runtime.symbols](Term caller, Term name) {
        if (!judges_.contains(caller)) return false;
        const std::string_view word = symbols.Name(name);
        return word == "accept" || word == "drop" || word == "refuse";
      });
}

void RoutedForms::NoteRow(Machine& m, const Terms& row) {
  if (row.size() < 3) return;
  Program& program = m.runtime.program;
  const std::string_view head = WordOf(m, row[0]);
  if ((head == "pre-add" || head == "post-add") && IsSymbol(row[2])) {
    judges_.insert(row[2]);
    program.Touch(row[2]);
    program.Touch(program.core.add_atom->name);
  }
  if (head == "on-error" && WordOf(m, row.back()) == "keep") program.Enable(keeps_errors_);
}

// Once some space has a hook, it is called inline, where the JIT can see it.
Node* RoutedForms::AddAtom(Translator& t, Arguments a) {
  if (judges_.empty()) return nullptr;
  shipped_.LoadBuiltins("admission");
  Node* space = t.SpaceOperand(a[0]);
  Node* atom = t.AsWritten(a[1]);
  Node* judge = Call(t, only_judge_, {space, atom});
  return t.If(
      Call(t, t.core.equal, {judge, t.Value(kFalse)}),
      [&] { return Call(t, t.core.add_atom, {space, atom}); },
      [&] {
        Call(t, add_judged_, {judge, space, atom});
        return t.Value(kTrue);
      });
}

Node* RoutedForms::Match(Translator& t, Arguments a, Node* limit, bool ranked) const {
  Node* space = t.SpaceOperand(a[0]);
  if (ranked) Call(t, require_order_, {space});
  if (!keeps_errors_) return MatchIn(t, space, a, limit, ranked);
  Node* out = t.arena.Variable();
  t.Choose(Goal::Kind::kOr, {},
           std::array{t.Branch(out, [&] { return MatchIn(t, space, a, limit, ranked); }),
                      t.Branch(out, [&] { return Call(t, kept_errors_, {space}); })});
  return out;
}

Node* RoutedForms::MatchIn(Translator& t, Node* space, Arguments a, Node* limit,
                           bool ranked) const {
  const auto in_parts = [&] {
    MatchPattern(t, space, a[1]);
    return t.Value(kTrue);
  };
  const auto at_once = [&] {
    Node* rest = Call(t, match_provided_,
                      {space, t.AsWritten(a[1]), limit != nullptr ? limit : t.Value(kFalse),
                       t.Value(Bool(ranked))});
    return Call(t, t.core.match_all, {space, rest});
  };
  // Only a provider gains by seeing the query whole, so other programs pay for no test.
  const bool joins = IsCons(a[1]) && Head(a[1]) == sym::kComma;
  if (claims_.was_used() && (joins || limit != nullptr || ranked) && !HasModifiers(t, a[1])) {
    t.If(Call(t, is_provided_, {space}), at_once, in_parts);
  } else {
    in_parts();
  }
  return MatchResult(t, a[2]);
}

}  // namespace mj
