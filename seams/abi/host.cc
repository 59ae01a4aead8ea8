// The rules of callbacks, and the table that holds every call.
#include "seams/abi/host.h"

#include <pthread.h>

#include "runtime/builtins/capabilities.h"
#include "runtime/machine/scheduler.h"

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

Callback::Callback(Machine& m, bool may_run, const Root* arguments, bool blocks)
    : m_(m), may_run_(may_run), arguments_(arguments), blocks_(blocks), queries_(m.queries) {
  if (may_run) alone_.emplace(m);
  Enter();
  ForgetError(m);
}

void Callback::Enter() {
  Host& host = Host::Of(m_);
  outer_ = std::exchange(host.innermost, this);
  ++host.callbacks;
  host.lost_transport = false;
}

void Callback::Leave() {
  Host& host = Host::Of(m_);
  host.innermost = outer_;
  --host.callbacks;
}

bool Callback::LetGo() {
  const bool is_otherwise_atomic = m_.atomic != (alone_ ? 1 : 0);
  if (!blocks_ || !HasOtherThreads(m_) || !m_.at_safepoint || m_.queries != queries_ ||
      is_otherwise_atomic) {
    return false;
  }
  Leave();
  m_.runtime.scheduler->StepOut(m_);
  return true;
}

void Callback::TakeBack() {
  m_.runtime.scheduler->StepIn(m_);
  Enter();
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
  if (m.at_safepoint && Callback::MayRunIn(host)) return true;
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
  api.may_run = [](mj_engine* engine) {
    Machine& m = MachineOf(engine);
    return m.at_safepoint && Callback::MayRunIn(Host::Of(m));
  };
  api.permits = [](mj_engine* engine, mj_grant grant, const char* operation) {
    return grant == MJ_GRANT_NONE ||
           Permits(MachineOf(engine), static_cast<Capability>(grant), operation);
  };
  api.let_go = [](mj_engine* engine) {
    Callback* own = Host::Of(MachineOf(engine)).innermost;
    return reinterpret_cast<mj_callback*>(own != nullptr && own->LetGo() ? own : nullptr);
  };
  api.take_back = [](mj_callback* own) {
    if (own != nullptr) reinterpret_cast<Callback*>(own)->TakeBack();
  };
  return api;
}

}  // namespace mj::abi
