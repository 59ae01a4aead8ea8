// Engines, evaluation and cursors, as C sees them, and the table that holds every call.
#include "frontend/diagnostics.h"
#include "frontend/frontend.h"
#include "seams/abi/host.h"
#include "seams/aot/libraries.h"
#include "seams/engine.h"

namespace mj::abi {
namespace {

// Each running callback and each stepping cursor has native frames under it.
constexpr int kMostCallbacks = 200;

void EndNewestCursor(Host& host) {
  mj_cursor& cursor = *host.cursors.back();
  host.cursors.pop_back();
  host.kept.erase(cursor.term);
  cursor.query.reset();
  cursor.ended = true;
}

// The function that evaluates a term, with its arguments.
Function& Prepare(Machine& m, Term term, Terms& arguments) {
  Function& function =
      Frontend::Of(m).evals.FunctionFor(m, term, m.runtime.program.self_scope(), {});
  arguments.assign(m.args, m.args + function.arity);
  return function;
}

mj_term Eval(mj_engine* engine, mj_term term) {
  Machine& m = MachineOf(engine);
  if (IsStatus(In(term))) return term;
  if (!MayRun(m, "eval")) return MJ_ERROR;
  if (IsCyclic(m, In(term))) return Bits(RaiseCyclic(m));
  Terms arguments;
  Function& function = Prepare(m, In(term), arguments);
  const Term pairs = AllAnswers(m, function, arguments, kNil);
  if (pairs == kLeave) return MJ_ERROR;
  Terms answers = PartsOf(pairs);
  for (Term& answer : answers) answer = Head(answer);
  return Bits(m.List(answers));
}

mj_cursor* Open(mj_engine* engine, mj_term term, int64_t budget) {
  Machine& m = MachineOf(engine);
  const uint64_t key = MayRun(m, "query") ? Api().keep(engine, term) : 0;
  if (key == 0) return nullptr;
  Host& host = Host::Of(m);
  return host.cursors.emplace_back(
      new mj_cursor{.m = m, .term = key, .budget = budget, .callbacks = host.callbacks});
}

mj_term Next(mj_cursor* cursor) {
  Machine& m = cursor->m;
  if (cursor->ended) return MJ_NO_ANSWER;
  if (!MayRun(m, "next")) return MJ_ERROR;
  Host& host = Host::Of(m);
  if (host.cursors.back() != cursor || host.callbacks != cursor->callbacks) {
    return Bits(Refuse(m, "metta_plugin_error", {},
                       "a cursor cannot step while a newer cursor or callback is open"));
  }
  const auto step = [&] {
    if (!cursor->query) {
      Terms arguments;
      Function& function = Prepare(m, Instantiate(m, host.kept.at(cursor->term)), arguments);
      cursor->query.emplace(m, function.Plain(), arguments);
    }
    const Term answer = cursor->query->Next();
    return IsStatus(answer) ? answer : Copy(m, answer);
  };
  const Term answer =
      cursor->budget > 0 ? WithinBudget(m, cursor->budget, cursor->spent, step) : step();
  if (IsStatus(answer)) EndNewestCursor(host);
  return Bits(answer);
}

void Close(mj_cursor* cursor) {
  if (cursor == nullptr) return;
  while (!cursor->ended) EndNewestCursor(Host::Of(cursor->m));
  delete cursor;
}

bool RunSource(Machine& m, uint32_t source) {
  Frontend& frontend = Frontend::Of(m);
  const auto write = [&m](const std::vector<std::string>& answers) {
    for (const std::string& answer : answers) m.runtime.WriteLine(answer);
    std::fflush(m.runtime.options.output);
  };
  if (frontend.Run({source, m.runtime.program.self_scope(), write})) return true;
  Host::Of(m).report = Describe(m, frontend.sources, m.error);
  return false;
}

void AddEngineCalls(mj_api& api) {
  api.run = [](mj_engine* e, const char* text, const char* name) {
    Machine& m = MachineOf(e);
    if (!MayRun(m, "run")) return false;
    Sources& sources = Frontend::Of(m).sources;
    const uint32_t source = sources.Add(name != nullptr ? name : "<text>");
    sources[source].SetText(text);
    return RunSource(m, source);
  };
  api.run_file = [](mj_engine* e, const char* path) {
    Machine& m = MachineOf(e);
    if (!MayRun(m, "run_file")) return false;
    if (aot::IsCompiledLibrary(path))
      return aot::RunAsProgram(m, path, [&m](uint32_t source) { return RunSource(m, source); });
    Sources& sources = Frontend::Of(m).sources;
    const uint32_t source = sources.Add(path);
    if (const std::error_code failure = sources[source].Open()) {
      Refuse(m, "existence_error", {Word(m, "file"), m.String(path)},
             absl::StrCat("cannot read `", path, "`: ", failure.message()));
      return false;
    }
    Frontend::Of(m).NoteLoaded(m.runtime.program.self(), path);
    return RunSource(m, source);
  };
  api.eval = Eval;
  api.query = Open;
  api.next = Next;
  api.close = Close;
  api.create = [](const mj_options* given) {
    Options options;
    if (given != nullptr) {
      options.jit = static_cast<JitMode>(std::min(given->jit, MJ_JIT_EAGER));
      options.gc_stress = given->gc_stress;
    }
    auto* engine = new Engine(std::move(options));
    Host::Of(engine->runtime().machine).engine = engine;
    return EngineOf(engine->runtime().machine);
  };
  api.destroy = [](mj_engine* e) {
    if (e == nullptr) return;
    Host& host = Host::Of(MachineOf(e));
    while (!host.cursors.empty()) EndNewestCursor(host);
    delete host.engine;
  };
}

}  // namespace

Callback::Callback(Machine& m, bool may_run)
    : host_(Host::Of(m)), could_run_(std::exchange(host_.may_run, may_run)) {
  ++host_.callbacks;
  host_.lost_transport = false;
  ForgetError(m);
}

Callback::~Callback() {
  --host_.callbacks;
  host_.may_run = could_run_;
  while (!host_.cursors.empty() && host_.cursors.back()->callbacks > host_.callbacks) {
    EndNewestCursor(host_);
  }
}

bool MayRun(Machine& m, std::string_view call) {
  const Host& host = Host::Of(m);
  if (host.callbacks > kMostCallbacks) {
    Refuse(m, "resource_error", {Word(m, "nesting")},
           absl::StrCat("calls between MeTTa and C nest more than ", kMostCallbacks, " deep"));
    return false;
  }
  if (m.at_rest && host.may_run) return true;
  m.Raise(Formal(m, "metta_plugin_error", {Word(m, call)}),
          "calls " + std::string(call) + "() where no code may run; a function needs MJ_RUNS");
  return false;
}

Term Failed(Machine& m, std::string_view who) {
  if (!m.error.message.empty()) return m.RaiseAgain();
  return m.Raise(Formal(m, "metta_plugin_error", {}),
                 "has failed, and " + std::string(who) + " gave no reason");
}

const mj_api& Api() {
  static const mj_api kTable = [] {
    mj_api api{MJ_ABI_MAJOR, MJ_ABI_MINOR};
    for (const auto add :
         {AddTermCalls, AddFunctionCalls, AddProviderCalls, AddModuleCalls, AddEngineCalls}) {
      add(api);
    }
    return api;
  }();
  return kTable;
}

}  // namespace mj::abi

const mj_api* mj_get_api(uint32_t major, uint32_t minor) {
  return major == MJ_ABI_MAJOR && minor <= MJ_ABI_MINOR ? &mj::abi::Api() : nullptr;
}
