// Running sources and evaluating terms, as C sees them.
#include "frontend/reader/diagnostics.h"
#include "runtime/builtins/builtins.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

// An expression of a function's answers, or kUnwind.
Outcome AnswersOf(Machine& m, Function& function, std::span<const Term> arguments) {
  const Outcome pairs = AllAnswers(m, function, arguments, kNil);
  m.AbandonIterations();
  if (pairs == kUnwind) return kUnwind;
  Terms answers = PartsOf(*pairs);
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

// `start` hands the source to the loader.
bool RunSource(Machine& m, const mj_run* how, std::string_view call,
               absl::FunctionRef<bool(Loader&, const Load&)> start) {
  std::optional<Run> run = MayRun(m, call) ? Run::Of(m, how) : std::nullopt;
  if (!run) return false;
  Load load{.scope = {run->space},
            .on_answers = std::bind_front(PrintAnswers, std::cref(m.runtime))};
  if (how != nullptr && how->answered != nullptr) {
    load.run_form = [&m, answered = how->answered, data = how->data](Term written,
                                                                     Function& function) {
      const Root form(m, written);
      const Outcome answers = AnswersOf(m, function, {});
      if (answers == kUnwind) return false;
      const Callback callback(m, /*may_run=*/true);
      return answered(EngineOf(m), data, Bits(*form), Bits(answers)) ||
             Failed(m, "the taker of the answers") != kUnwind;
    };
  }
  if (how != nullptr && how->size >= sizeof(mj_run) && how->added != nullptr) {
    load.on_added = [&m, added = how->added, data = how->data](Term atom) {
      const Callback callback(m, /*may_run=*/true);
      return added(EngineOf(m), data, Bits(atom)) || Failed(m, "the taker of the atoms") != kUnwind;
    };
  }
  Host& host = Host::Of(m);
  if (run->Step(m, [&] { return start(host.frontend.loader, load) ? kTrue : kUnwind; }) == kTrue) {
    ForgetError(m);
    return true;
  }
  host.report = m.error.origin.top.source != 0 ? Describe(m, host.frontend.sources, m.error) : "";
  return false;
}

bool RunText(mj_engine* engine, const mj_run* how, const char* text, size_t size,
             const char* name) {
  return RunSource(MachineOf(engine), how, "run", [&](Loader& loader, const Load& load) {
    return loader.RunText(load, {text, size}, name != nullptr ? name : "<text>");
  });
}

bool RunFile(mj_engine* engine, const mj_run* how, const char* path) {
  return RunSource(MachineOf(engine), how, "run_file",
                   [&](Loader& loader, const Load& load) { return loader.RunFile(load, path); });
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
  if (how->size < offsetof(mj_run, added)) {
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
  if (space != &m.runtime.program.self() && Host::Of(m).features.is_guarded(*space)) {
    term = m.List({Word(m, "evalc"), term, m.List({sym::kQuote, space->name()})});
    // As a library's code, so that a program's own `evalc` is not what it means.
    scope = {&m.runtime.program.self(), /*library=*/true};
  }
  Function& function = Host::Of(m).frontend.translation.evals.FunctionFor(m, term, scope, {});
  arguments.assign(m.args, m.args + function.arity);
  return function;
}

Outcome Run::Step(Machine& m, const std::function<Outcome()>& step) {
  const Features& features = Host::Of(m).features;
  const auto counted = [&] {
    return inferences > 0 ? features.within_budget(m, inferences, inferences_spent, step) : step();
  };
  return seconds > 0 ? features.within_time(m, seconds, seconds_spent, counted) : counted();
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
