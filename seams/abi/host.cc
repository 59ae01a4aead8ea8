// The rules of callbacks, and the table that holds every call.
#include "seams/abi/host.h"

#include <pthread.h>

namespace mj::abi {
namespace {

// Each running callback and each stepping cursor has native frames under it.
constexpr int kMostCallbacks = 200;

// How many calls of fork() lie between this process and the one that made the first engine.
// Reading it is much cheaper than getpid().
unsigned forks = 0;

bool Collect(mj_engine* engine) {
  Machine& m = MachineOf(engine);
  return MayRun(m, "collect") && (!m.heap.wants_collection || Poll(m));
}

}  // namespace

Host::Host(Frontend& front, Router& spaces, Ending& end, const mj_api& table)
    : frontend(front), router(spaces), ending(end), api(table), forks_(forks) {
  Runtime& runtime = frontend.runtime;
  runtime.host = this;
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
    RaiseResourceError(
        m, "nesting",
        absl::StrCat("calls between MeTTa and C nest more than ", kMostCallbacks, " deep"));
    return false;
  }
  if (m.at_safepoint && host.may_run) return true;
  m.Raise(Formal(m, "metta_plugin_error", {Word(m, call)}),
          "calls " + std::string(call) + "() where no code may run; a function needs MJ_RUNS");
  return false;
}

Outcome Failed(Machine& m, std::string_view who) {
  if (!m.error.message.empty()) return m.RaiseAgain();
  return m.Raise(Formal(m, "metta_plugin_error", {}),
                 "has failed, and " + std::string(who) + " gave no reason");
}

mj_api MakeApi() {
  mj_api api{MJ_ABI_MAJOR, MJ_ABI_MINOR};
  for (const auto add : {AddTermCalls, AddHandleCalls, AddFunctionCalls, AddProviderCalls,
                         AddModuleCalls, AddSourceCalls, AddRunningCalls, AddCursorCalls,
                         AddSurroundingCalls, AddInterruptCalls, AddEventCalls}) {
    add(api);
  }
  api.collect = Collect;
  return api;
}

}  // namespace mj::abi
