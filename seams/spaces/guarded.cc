// Evaluation in a space that restricts what may run there, or that covers only some effects.
//
// It is a nested query, so the guard holds for exactly as long as the code runs. The answers are
// therefore all worked out before the first is given.
#include "frontend/frontend.h"
#include "runtime/builtins/capabilities.h"
#include "seams/caching/keys.h"
#include "seams/install.h"
#include "seams/spaces/spaces.h"

namespace mj {
namespace {

std::optional<Effect> CoverageOf(Machine& m, const Space& space) {
  return ir::EffectNamed(m.runtime.Get<Catalog>().Setting("covers", space));
}

// The name may have only a `covers` row so far.
Space* Target(Machine& m, Term name) {
  Program& program = m.runtime.program;
  return WordOf(m, name).starts_with('&') ? &program.SpaceNamed(name) : program.FindSpace(name);
}

Term TestGuarded(Machine& m, const Term* args) {
  const Space* space = Target(m, Deref(args[0]));
  return Bool(space != nullptr && (m.runtime.confined_to != nullptr || IsGuarded(m, *space)));
}

// (TERM SPACE)
Term Evaluate(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const Root term(m, Deref(args[0]));
  Space& space = *Target(m, Deref(args[1]));
  if (&space != m.runtime.confined_to && !Permits(m, Capability::kProcess, "evalc")) return kLeave;
  if (IsCyclic(m, *term)) return RaiseCyclic(m);
  if (!IsCons(*term)) return Replay(m, m.List({m.List({*term, kNil})}), kNil);

  const Confinement confinement(m.runtime, space);
  Frontend& frontend = Frontend::Of(m);
  const Origin origin = SiteOf(m.continuation)->origin;
  if (const std::optional<Effect> covered = CoverageOf(m, space)) {
    const Runtime::Pin pin(m.runtime);
    Function& whole = frontend.FormFunction({&space}, *term, origin.top);
    const ir::Facts facts = frontend.survey.Of(m, whole.Plain(), {.runs_rules = true});
    if (facts.effect > *covered) {
      return Refuse(m, "metta_world_uncovered", {space.name(), EffectReason(m, facts)},
                    Quoted(m, space.name()) + " covers effects up to " +
                        std::string(ir::NameOf(*covered)) + ", and " + Quoted(m, *term) +
                        " might run " + Quoted(m, facts.culprit) + ", which is " +
                        std::string(ir::NameOf(facts.effect)));
    }
  }
  Function& function = frontend.evals.FunctionFor(m, *term, {&space}, origin);
  const Terms arguments(m.args, m.args + function.arity);
  const Term answers = AllAnswers(m, function, arguments, *term);
  return Replay(m, answers, *term);
}

Function& LambdaOf(Machine& m, const Term* args) {
  return *m.runtime.program.Find({}, args[0], PartsOf(args[1]).size());
}

// (LAMBDA ARGUMENTS), as is the next.
Term IsAtHome(Machine& m, const Term* args) {
  return Bool(m.runtime.confined_to == LambdaOf(m, args).space);
}

Term CallAtHome(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  Function& lambda = LambdaOf(m, args);
  const Root arguments(m, args[1]);
  const Confinement confinement(m.runtime, *lambda.space);
  const Term answers = AllAnswers(m, lambda, PartsOf(*arguments), *arguments);
  return Replay(m, answers, *arguments);
}

}  // namespace

bool IsGuarded(Machine& m, const Space& space) { return space.restricted || CoverageOf(m, space); }

void InstallGuardedEvaluation(Runtime& runtime) {
  const auto add = std::bind_front(AddBuiltinFor, std::ref(runtime), "evalc");
  add(Builtin{"__is-guarded", 1, TestGuarded, Type::kBool, Effect::kReads});
  add(Builtin{"__eval-guarded", 2, Evaluate, Type::kAny, Effect::kIo, Answers::kMany});
  add(Builtin{"__is-at-home", 2, IsAtHome, Type::kBool, Effect::kReads});
  add(Builtin{"__call-at-home", 2, CallAtHome, Type::kAny, Effect::kIo, Answers::kMany});
  // A closure that is handed out of a restricted space takes the restriction with it.
  runtime.hooks.intercept.Add([](Machine& m, const Interception& call) {
    if (!call.function.published || !call.function.space->restricted) return kNone;
    return InterceptingBody(m, call.function, call.function.name, R"(
        (if (__is-at-home SUBJECT ARGUMENTS) (__proceed) (__call-at-home SUBJECT ARGUMENTS)))");
  });
}

}  // namespace mj
