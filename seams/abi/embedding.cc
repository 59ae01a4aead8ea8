// Engines as C sees them, the rules of callbacks, and the table that holds every call.
#include <pthread.h>

#include "seams/abi/host.h"
#include "seams/engine.h"

namespace mj::abi {
namespace {

// Each running callback and each stepping cursor has native frames under it.
constexpr int kMostCallbacks = 200;

// How many calls of fork() lie between this process and the one that made the first engine.
// Reading it is much cheaper than getpid().
unsigned forks = 0;

void AddEngineCalls(mj_api& api) {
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
    // A child leaves it as it is, since closing would reach the parent's files and connections.
    if (e == nullptr || Host::Of(MachineOf(e)).IsInherited()) return;
    EndCursors(MachineOf(e));
    delete Host::Of(MachineOf(e)).engine;
  };
  api.collect = [](mj_engine* e) {
    Machine& m = MachineOf(e);
    return MayRun(m, "collect") && (!m.heap.wants_collection || Poll(m));
  };
  api.statistics = [](mj_engine* e) {
    Engine* engine = Host::Of(MachineOf(e)).engine;
    if (engine == nullptr || !IsOwnProcess(MachineOf(e))) return static_cast<const char*>(nullptr);
    return Lend(MachineOf(e), engine->Statistics());
  };
}

}  // namespace

Host::Host(Runtime& runtime) : forks_(forks) {
  static std::once_flag counting;
  std::call_once(counting, [] { pthread_atfork(nullptr, nullptr, [] { ++forks; }); });
  // A stream that a form has cut may hold a lock, and the next form may be long in coming.
  runtime.hooks.form_run.Add([&runtime](bool started) {
    if (!started) runtime.running->AbandonIterations();
  });
}

bool Host::IsInherited() const { return forks_ != forks; }

Callback::Callback(Machine& m, bool may_run, const Root* arguments)
    : host_(Host::Of(m)),
      could_run_(std::exchange(host_.may_run, may_run)),
      outer_arguments_(std::exchange(host_.arguments, arguments)) {
  if (may_run) alone_.emplace(m);
  ++host_.callbacks;
  host_.lost_transport = false;
  ForgetError(m);
}

Callback::~Callback() {
  --host_.callbacks;
  host_.may_run = could_run_;
  host_.arguments = outer_arguments_;
}

bool IsOwnProcess(Machine& m) {
  if (!Host::Of(m).IsInherited()) return true;
  Refuse(m, "permission_error", {Word(m, "use"), Word(m, "inherited_engine")},
         "this engine was made before fork(), and belongs to the parent process; make a new one "
         "in the child");
  return false;
}

bool MayRun(Machine& m, std::string_view call) {
  Host& host = Host::Of(m);
  if (host.IsInherited()) return IsOwnProcess(m);
  // Nothing was running for it to stop.
  if (host.callbacks == 0) host.interrupted.store(false, std::memory_order_relaxed);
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
    for (const auto add : {AddTermCalls, AddHandleCalls, AddFunctionCalls, AddProviderCalls,
                           AddModuleCalls, AddSourceCalls, AddRunningCalls, AddCursorCalls,
                           AddSurroundingCalls, AddInterruptCalls, AddEngineCalls}) {
      add(api);
    }
    return api;
  }();
  return kTable;
}

}  // namespace mj::abi

const mj_api* mj_get_api(uint32_t major, uint32_t minor) {
  using mj::abi::Api;
  if (major != MJ_ABI_MAJOR || minor > MJ_ABI_MINOR) return nullptr;
  if (minor >= mj::abi::kFirstMinorThatFreesSymbols) return &Api();
  static const mj_api kKeepingSymbols = [] {
    mj_api api = Api();
    api.create = [](const mj_options* options) {
      mj_engine* engine = Api().create(options);
      mj::abi::MachineOf(engine).runtime.symbols.KeepAll();
      return engine;
    };
    return api;
  }();
  return &kKeepingSymbols;
}
