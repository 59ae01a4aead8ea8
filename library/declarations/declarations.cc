// What `effect`, `volatility` and `determinism` rows do to the function that they name.
#include "ir/analysis/facts.h"
#include "library/declarations/install.h"

namespace mj {
namespace {

// A declaration can only strengthen what is inferred, so it never licenses a wrong answer.
Effect DeclaredEffect(const Catalog& catalog, Term name) {
  const std::string_view volatility = catalog.Setting("volatility", name);
  const Effect implied = volatility == "volatile" ? Effect::kIo
                         : volatility == "stable" ? Effect::kReads
                                                  : Effect::kPure;
  return std::max(implied, ir::EffectNamed(catalog.Setting("effect", name)).value_or(implied));
}

bool IsDeclaredDet(const Catalog& catalog, const Function& function) {
  return function.space != nullptr && catalog.Setting("determinism", function.name) == "det";
}

Outcome Breach(Machine& m, Term name, std::string_view kind, const std::string& words) {
  return Refuse(m, "determinism_error", {name, Word(m, "det"), Word(m, kind)},
                Quoted(m, name) + " is declared `det`, and this call " + words);
}

Outcome NewestChoice(Machine& m, const Term*) { return m.NewCell(m.choice); }

Outcome DetAnswered(Machine& m, const Term* args) {
  return CellContent(args[1]) == m.choice ? args[2]
                                          : Breach(m, args[0], "nondet", "leaves a choice open");
}

// Has no choice been made since the check that covers this tail call? It then fails, or leaves a
// choice, exactly when that check's call does.
Outcome IsUnderCheck(Machine& m, const Term*) {
  const ResumePoint& point = *ResumePointOf(m.choice);
  return Bool(point.role == ChoiceRole::kAggregate && ir::CodeOf(point).version->intercepted);
}

Outcome DetFailed(Machine& m, const Term* args) {
  return Breach(m, args[0], "fail", "has no answer");
}

}  // namespace

void InstallDeclarations(Seams& seams) {
  Program& program = seams.program;

  program.AddBuiltin(
      {.spelling = "__newest-choice", .run = NewestChoice, .effect = Effect::kWrites});
  program.AddBuiltin(
      {.spelling = "__det-answered", .arity = 3, .run = DetAnswered, .effect = Effect::kWrites});
  program.AddBuiltin(
      {.spelling = "__det-failed", .arity = 1, .run = DetFailed, .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__is-under-check",
                      .run = IsUnderCheck,
                      .result = Type::kBool,
                      .effect = Effect::kWrites});
  const Catalog& catalog = seams.catalog;
  seams.runtime.hooks.declared_effect.Add(
      [&catalog](const Function& function) { return DeclaredEffect(catalog, function.name); });
  seams.runtime.hooks.declared_once.Add(std::bind_front(IsDeclaredDet, std::cref(catalog)));
  EffectAnalysis& analysis = seams.frontend.translation.effects;
  const auto is_proving = std::make_shared<bool>(false);
  seams.runtime.hooks.intercept.Add(
      [&catalog, &analysis, is_proving](Machine& m, const Interception& call) {
        // The proof asks who takes over the functions that it reaches, and this check changes no
        // answer.
        if (*is_proving || !IsDeclaredDet(catalog, call.function)) return kNone;
        *is_proving = true;
        const ir::Facts facts = analysis.Nearby(m, call.function.In(call.mode), /*as_called=*/true);
        *is_proving = false;
        if (facts.always_answers_once) {
          call.assumptions.Include(facts.assumptions);
          return kNone;
        }
        call.covers_tail_calls = true;
        const std::string checked = R"(
        (let $before (__newest-choice)
             (case (__proceed)
                   ((Empty (__det-failed SUBJECT))
                    ($answer (__det-answered SUBJECT $before $answer))))))";
        return InterceptingBody(
            m, call.function, call.function.name,
            call.mode.is_covered ? "(if (__is-under-check) (__proceed) " + checked + ")" : checked);
      });
}

}  // namespace mj
