// How a program that embeds the engine stops it: by an interrupt, or from a poll.
//
// Both are for the host's machine. While a branch or a future lets no other machine run, as in a
// transaction, they stop that one first.
#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/machine/scheduler.h"
#include "seams/abi/host.h"

namespace mj::abi {
namespace {

bool IsHoldingUpHost(Machine& m) {
  return m.atomic != 0 && m.runtime.scheduler != nullptr && m.runtime.scheduler->IsHostWaiting();
}

}  // namespace

class Poller final : public Extension {
 public:
  using Check = bool (*)(mj_engine*, void*);

  explicit Poller(Runtime& runtime) : runtime_(runtime) {
    runtime.hooks.safepoint.Add(std::bind_front(&Poller::AtSafepoint, this));
    runtime.hooks.unwound.Add([this](int64_t) { ForgetIfRaised(*runtime_.running); });
  }

  void Set(double seconds, void* data, Check check) {
    ticker_ = {};
    data_ = data;
    check_ = check;
    if (check == nullptr) return;
    const std::chrono::duration<double> period(seconds > 1e-3 ? std::min(seconds, 1e6) : 1e-3);
    ticker_ = std::jthread([this, period](const std::stop_token& stop) {
      std::mutex mutex;
      std::condition_variable_any stopped;
      std::unique_lock lock(mutex);
      while (!stopped.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) {
        due_ = true;
        runtime_.machine.RequestSafepoint();
      }
    });
  }

  void Trace(Marker& marker) const override { marker.Mark(formal_); }

 private:
  bool AtSafepoint(Machine& m) {
    if (IsHoldingUpHost(m)) return PollForHost(m);
    if (m.is_thread) return true;
    if (formal_ == kNone) return !IsDue() || Poll(m);
    RaiseKept(m);
    formal_ = kNone;
    return false;
  }

  // The host may get the error from the future that it stopped, and must not get it twice.
  void ForgetIfRaised(const Machine& m) {
    if (m.is_thread || formal_ == kNone) return;
    if (m.error.kind == Error::Kind::kFatal && m.error.message == message_) formal_ = kNone;
  }

  bool IsDue() { return check_ != nullptr && due_.exchange(false); }

  bool Poll(Machine& m) {
    const Callback callback(m, /*may_run=*/false);
    return check_(EngineOf(m), data_) || Failed(m, "the poll") != kUnwind;
  }

  // The poll runs on the host's thread, which may be the only one that sees signals.
  bool PollForHost(Machine& m) {
    if (formal_ == kNone && IsDue()) {
      runtime_.scheduler->RunOnHostThread([&] {
        if (Poll(m)) return;
        formal_ = IsCyclic(m, m.value) ? kNil : runtime_.store.Intern(m.value);
        message_ = m.error.message;
        kind_ = m.error.kind;
        runtime_.machine.RequestSafepoint();
      });
    }
    if (formal_ == kNone) return true;
    RaiseKept(m);
    m.error.kind = Error::Kind::kFatal;
    return false;
  }

  void RaiseKept(Machine& m) const { m.Raise(Instantiate(m, formal_), message_, kind_); }

  Runtime& runtime_;
  void* data_ = nullptr;
  Check check_ = nullptr;
  // What the poll has raised, until the host's machine can take it.
  Term formal_ = kNone;
  std::string message_;
  Error::Kind kind_ = Error::Kind::kFatal;
  std::atomic<bool> due_ = false;
  std::jthread ticker_;
};

}  // namespace mj::abi

struct mj_alarm final : mj::Extension {
  explicit mj_alarm(mj::Runtime& runtime)
      : machine(runtime.machine), interrupted(runtime.host->interrupted) {
    runtime.hooks.safepoint.Add([this](mj::Machine& m) {
      if (!interrupted) return true;
      if (!mj::abi::IsHoldingUpHost(m)) {
        if (m.is_thread) return true;
        interrupted = false;
      }
      m.Raise(Formal(m, "metta_control_signal", {Word(m, "interrupt"), mj::sym::kNoContext}),
              "interrupted", mj::Error::Kind::kFatal);
      return false;
    });
  }

  mj::Machine& machine;
  std::atomic<bool>& interrupted;
};

void mj::abi::AddInterruptCalls(mj_api& api) {
  api.alarm = [](mj_engine* e) {
    Runtime& runtime = MachineOf(e).runtime;
    mj_alarm*& alarm = runtime.host->alarm;
    if (alarm == nullptr) alarm = &runtime.Add<mj_alarm>(runtime);
    return alarm;
  };
  api.interrupt = [](mj_alarm* alarm) {
    alarm->interrupted = true;
    alarm->machine.RequestSafepoint();
  };
  api.set_poll = [](mj_engine* e, double seconds, void* data, Poller::Check check) {
    Machine& m = MachineOf(e);
    if (!IsOwnProcess(m)) return;
    Poller*& poller = Host::Of(m).poller;
    if (poller == nullptr) poller = &m.runtime.Add<Poller>(m.runtime);
    poller->Set(seconds, data, check);
  };
}
