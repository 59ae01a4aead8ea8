// Running sources and evaluating terms, as C sees them.
#include "frontend/diagnostics.h"
#include "frontend/frontend.h"
#include "runtime/builtins/capabilities.h"
#include "seams/abi/host.h"
#include "seams/aot/libraries.h"
#include "seams/spaces/spaces.h"

namespace mj::abi {
namespace {

// An expression of a function's answers, or kLeave.
Term AnswersOf(Machine& m, Function& function, std::span<const Term> arguments) {
  const Term pairs = AllAnswers(m, function, arguments, kNil);
  m.AbandonIterations();
  if (pairs == kLeave) return kLeave;
  Terms answers = PartsOf(pairs);
  for (Term& answer : answers) answer = Head(answer);
  // An error that was caught on the way is not the call's.
  ForgetError(m);
  return m.List(answers);
}

mj_term Eval(mj_engine* engine, const mj_run* how, mj_term given) {
  Machine& m = MachineOf(engine);
  const Term term = In(given);
  if (IsStatus(term)) return given;
  std::optional<Run> run = MayRun(m, "eval") ? Run::Of(m, how) : std::nullopt;
  if (!run) return MJ_ERROR;
  if (IsCyclic(m, term)) return Bits(RaiseCyclic(m));
  return Bits(run->Step(m, [&m, &run, term] {
    Terms arguments;
    Function& function = run->Prepare(m, term, arguments);
    return AnswersOf(m, function, arguments);
  }));
}

bool RunSource(Machine& m, const mj_run* how, Run& run, uint32_t source) {
  Frontend& frontend = Frontend::Of(m);
  Load load{source, {run.space}};
  load.on_answers = [&m](const std::vector<std::string>& answers) {
    for (const std::string& answer : answers) m.runtime.WriteLine(answer);
    std::fflush(m.runtime.options.output);
  };
  if (how != nullptr && how->answered != nullptr) {
    load.run_form = [&m, own = *how](Term written, Function& function) {
      const Root form(m, written);
      const Term answers = AnswersOf(m, function, {});
      if (answers == kLeave) return false;
      const Callback callback(m, /*may_run=*/true);
      return own.answered(EngineOf(m), own.data, Bits(*form), Bits(answers)) ||
             Failed(m, "the taker of the answers") != kLeave;
    };
  }
  // Other threads must not come under its restriction.
  std::optional<Atomic> alone;
  if (run.space->restricted) alone.emplace(m);
  const Confinement confinement(m.runtime, *run.space);
  if (run.Step(m, [&] { return frontend.Run(load) ? kTrue : kLeave; }) == kTrue) {
    return ForgetError(m), true;
  }
  Host::Of(m).report = Describe(m, frontend.sources, m.error);
  return false;
}

bool RunText(mj_engine* engine, const mj_run* how, const char* text, size_t size,
             const char* name) {
  Machine& m = MachineOf(engine);
  std::optional<Run> run = MayRun(m, "run") ? Run::Of(m, how) : std::nullopt;
  if (!run) return false;
  Sources& sources = Frontend::Of(m).sources;
  const uint32_t source = sources.Add(name != nullptr ? name : "<text>");
  sources[source].SetText({text, size});
  return RunSource(m, how, *run, source);
}

bool RunFile(mj_engine* engine, const mj_run* how, const char* path) {
  Machine& m = MachineOf(engine);
  std::optional<Run> run = MayRun(m, "run_file") ? Run::Of(m, how) : std::nullopt;
  if (!run) return false;
  if (aot::IsCompiledLibrary(path)) {
    return aot::RunAsProgram(m, *run->space, path,
                             [&](uint32_t source) { return RunSource(m, how, *run, source); });
  }
  Sources& sources = Frontend::Of(m).sources;
  const uint32_t source = sources.Add(path);
  if (const std::error_code failure = sources[source].Open()) {
    Refuse(m, "existence_error", {Word(m, "file"), m.String(path)},
           absl::StrCat("cannot read `", path, "`: ", failure.message()));
    return false;
  }
  Frontend::Of(m).loaded.Note(*run->space, path);
  return RunSource(m, how, *run, source);
}

bool Within(mj_engine* engine, const mj_run* how, void* data, bool (*body)(mj_engine*, void*)) {
  Machine& m = MachineOf(engine);
  std::optional<Run> run = MayRun(m, "within") ? Run::Of(m, how) : std::nullopt;
  return run && run->Step(m, [&] {
    const Callback callback(m, /*may_run=*/true);
    return body(engine, data) ? kTrue : Failed(m, "the body");
  }) == kTrue;
}

}  // namespace

std::optional<Run> Run::Of(Machine& m, const mj_run* how) {
  Space* self = &m.runtime.program.self();
  if (how == nullptr) return Run{self};
  if (how->size < sizeof(mj_run)) {
    Refuse(m, "metta_plugin_error", {}, "an mj_run must start with its size");
    return std::nullopt;
  }
  if (IsStatus(In(how->space))) return std::nullopt;
  Space* space = how->space != 0 ? SpaceArgument(m, In(how->space)) : self;
  if (space == nullptr) return std::nullopt;
  return Run{space, how->seconds, how->inferences};
}

Function& Run::Prepare(Machine& m, Term term, Terms& arguments) const {
  Scope scope{space};
  if (space != &m.runtime.program.self() && IsGuarded(m, *space)) {
    term = m.List({Word(m, "evalc"), term, m.List({sym::kQuote, space->name()})});
    // As a library's code, so that a program's own `evalc` is not what it means.
    scope = {&m.runtime.program.self(), /*library=*/true};
  }
  Function& function = Frontend::Of(m).evals.FunctionFor(m, term, scope, {});
  arguments.assign(m.args, m.args + function.arity);
  return function;
}

Term Run::Step(Machine& m, const std::function<Term()>& step) {
  const auto counted = [&] {
    return inferences > 0 ? WithinBudget(m, inferences, inferences_spent, step) : step();
  };
  return seconds > 0 ? WithinTime(m, seconds, seconds_spent, counted) : counted();
}

void AddRunningCalls(mj_api& api) {
  api.run_in = RunText;
  api.run_file_in = RunFile;
  api.eval_in = Eval;
  api.within = Within;
  api.run = [](mj_engine* e, const char* text, const char* name) {
    return RunText(e, nullptr, text, std::strlen(text), name);
  };
  api.run_file = [](mj_engine* e, const char* path) { return RunFile(e, nullptr, path); };
  api.eval = [](mj_engine* e, mj_term term) { return Eval(e, nullptr, term); };
}

}  // namespace mj::abi
