// Evaluation in a space that restricts what may run there, or that covers only some effects.
//
// It is a nested query, so the guard holds for exactly as long as the code runs. The answers are
// therefore all worked out before the first is given.
#include "frontend/forms/core_forms.h"
#include "frontend/translate/types.h"
#include "library/restricted/install.h"
#include "runtime/builtins/capabilities.h"
#include "seams/contract/reflection.h"

namespace mj {
namespace {

std::optional<Effect> CoverageOf(const Catalog& catalog, const Space& space) {
  return ir::EffectNamed(catalog.Setting("covers", space));
}

bool IsGuarded(const Catalog& catalog, const Space& space) {
  return space.restricted || CoverageOf(catalog, space);
}

// The name may have only a `covers` row so far.
Space* Target(Machine& m, Term name) {
  Program& program = m.runtime.program;
  const bool may_be_new =
      WordOf(m, name).starts_with('&') && !m.runtime.symbols.NamesFreedReference(name);
  return may_be_new ? &program.SpaceNamed(name) : program.FindSpace(name);
}

Outcome TestGuarded(Catalog& catalog, Machine& m, const Term* args) {
  const Space* space = Target(m, Deref(args[0]));
  return Bool(space != nullptr && (m.runtime.confined_to != nullptr || IsGuarded(catalog, *space)));
}

// (TERM SPACE)
Outcome Evaluate(Seams& seams, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  const Root term(m, Deref(args[0]));
  Space& space = *Target(m, Deref(args[1]));
  if (&space != m.runtime.confined_to && !Permits(m, Capability::kProcess, "evalc")) return kUnwind;
  if (IsCyclic(m, *term)) return RaiseCyclic(m);
  if (!IsCons(*term)) return Replay(m, m.List({m.List({*term, kNil})}), kNil);

  const Confinement confinement(m.runtime, space);
  TranslationContext& translation = seams.frontend.translation;
  const Origin origin = ResumePointOf(m.continuation)->origin;
  if (const std::optional<Effect> covered = CoverageOf(seams.catalog, space)) {
    const Runtime::Pin pin(m.runtime);
    Function& whole = FormFunction(m.runtime, {&space}, *term, origin.top);
    const ir::Facts facts = translation.effects.Of(m, whole.Plain(), {.runs_rules = true});
    if (facts.effect > *covered) {
      return Refuse(m, "metta_world_uncovered", {space.name(), EffectReason(m, facts)},
                    Quoted(m, space.name()) + " covers effects up to " +
                        std::string(ir::NameOf(*covered)) + ", and " + Quoted(m, *term) +
                        " might run " + Quoted(m, facts.culprit) + ", which is " +
                        std::string(ir::NameOf(facts.effect)));
    }
  }
  Function& function = translation.evals.FunctionFor(m, *term, {&space}, origin);
  const Terms arguments(m.args, m.args + function.arity);
  const Outcome answers = AllAnswers(m, function, arguments, *term);
  return Replay(m, answers, *term);
}

Function& LambdaOf(Machine& m, const Term* args) {
  return *m.runtime.program.Find({}, args[0], PartsOf(args[1]).size());
}

// (LAMBDA ARGUMENTS), as is the next.
Outcome IsAtHome(Machine& m, const Term* args) {
  return Bool(m.runtime.confined_to == LambdaOf(m, args).space);
}

Outcome CallAtHome(Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  Function& lambda = LambdaOf(m, args);
  const Root arguments(m, args[1]);
  const Confinement confinement(m.runtime, *lambda.space);
  const Outcome answers = AllAnswers(m, lambda, PartsOf(*arguments), *arguments);
  return Replay(m, answers, *arguments);
}

// (evalc TERM SPACE), or (metta TERM TYPE SPACE)
Node* EvalIn(Function* is_guarded, Function* eval_guarded, Translator& t, Arguments a) {
  Node* term = t.AsWritten(a.front());
  Node* space = t.SpaceOperand(a.back());
  Node* result = t.If(
      Call(t, is_guarded, {space}), [&] { return Call(t, eval_guarded, {term, space}); },
      [&] { return EvaluateIn(t, "evalc", term, space); });
  if (a.size() == 3) Check(t, result, t.AsWritten(a[1]));
  return result;
}

}  // namespace

void InstallRestricted(Seams& seams) {
  Program& program = seams.program;
  Function* is_guarded = &program.AddBuiltin({.spelling = "__is-guarded",
                                              .shown = "evalc",
                                              .arity = 1,
                                              .run = Method<TestGuarded>(seams.catalog),
                                              .result = Type::kBool,
                                              .effect = Effect::kReads});
  Function* eval_guarded = &program.AddBuiltin({.spelling = "__eval-guarded",
                                                .shown = "evalc",
                                                .arity = 2,
                                                .run = Method<Evaluate>(seams),
                                                .effect = Effect::kIo,
                                                .answers = Answers::kMany});
  program.AddBuiltin({.spelling = "__is-at-home",
                      .shown = "evalc",
                      .arity = 2,
                      .run = IsAtHome,
                      .result = Type::kBool,
                      .effect = Effect::kReads});
  program.AddBuiltin({.spelling = "__call-at-home",
                      .shown = "evalc",
                      .arity = 2,
                      .run = CallAtHome,
                      .effect = Effect::kIo,
                      .answers = Answers::kMany});
  seams.forms.Add({.name = "evalc",
                   .arguments = 2,
                   .translate = std::bind_front(EvalIn, is_guarded, eval_guarded),
                   .is_protected = true});
  seams.forms.Add({.name = "metta",
                   .arguments = 3,
                   .translate = std::bind_front(EvalIn, is_guarded, eval_guarded)});
  seams.host.features.is_guarded = std::bind_front(IsGuarded, std::cref(seams.catalog));

  // A closure that is handed out of a restricted space takes the restriction with it.
  seams.runtime.hooks.intercept.Add([](Machine& m, const Interception& call) {
    if (!call.function.published || !call.function.space->restricted) return kNone;
    return InterceptingBody(m, call.function, call.function.name, R"(
        (if (__is-at-home SUBJECT ARGUMENTS) (__proceed) (__call-at-home SUBJECT ARGUMENTS)))");
  });
}

}  // namespace mj
