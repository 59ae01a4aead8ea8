// What `effect`, `volatility` and `determinism` rows do to the function that they name.
#include "ir/analysis/facts.h"
#include "seams/contract/catalog.h"
#include "seams/install.h"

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

Term Breach(Machine& m, Term name, std::string_view kind, const std::string& words) {
  return Refuse(m, "determinism_error", {name, Word(m, "det"), Word(m, kind)},
                Quoted(m, name) + " is declared `det`, and this call " + words);
}

Term NewestChoice(Machine& m, const Term*) { return m.NewCell(m.choice); }

Term DetAnswered(Machine& m, const Term* args) {
  return Tail(args[1]) == m.choice ? args[2] : Breach(m, args[0], "nondet", "leaves a choice open");
}

// Has no choice been made since the check that covers this tail call? It then fails, or leaves a
// choice, exactly when that check's call does.
Term IsUnderCheck(Machine& m, const Term*) {
  const Site& site = *SiteOf(m.choice);
  return Bool(site.role == ChoiceRole::kAggregate && ir::CodeOf(site).version->intercepted);
}

Term DetFailed(Machine& m, const Term* args) { return Breach(m, args[0], "fail", "has no answer"); }

}  // namespace

void InstallAnnotations(Runtime& runtime) {
  Program& program = runtime.program;
  program.AddBuiltin({"__newest-choice", 0, NewestChoice, Type::kAny, Effect::kWrites});
  program.AddBuiltin({"__det-answered", 3, DetAnswered, Type::kAny, Effect::kWrites});
  program.AddBuiltin({"__det-failed", 1, DetFailed, Type::kAny, Effect::kWrites});
  program.AddBuiltin({"__is-under-check", 0, IsUnderCheck, Type::kBool, Effect::kWrites});
  const Catalog& catalog = runtime.Get<Catalog>();
  runtime.hooks.declared_effect.Add(
      [&catalog](const Function& function) { return DeclaredEffect(catalog, function.name); });
  runtime.hooks.intercept.Add([&catalog](Machine& m, const Interception& call) {
    if (catalog.Setting("determinism", call.function.name) != "det") return kNone;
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
