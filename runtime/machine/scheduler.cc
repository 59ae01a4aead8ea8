#include "runtime/machine/scheduler.h"

#include "runtime/machine/errors.h"
#include "runtime/runtime.h"
#include "runtime/terms/copy.h"

namespace mj {
namespace {

using namespace std::chrono_literals;

// Long beside a switch of threads, so that machines which all want the lock still get work done.
constexpr auto kSlice = 200us;
// A holder that may not give way still looks at time limits and interrupts whenever it is asked.
constexpr auto kAskAgain = 10ms;

void Ask(Machine& m) {
  m.asked = true;
  m.Pause();
}

}  // namespace

void Machine::LockSlowly() { runtime.scheduler->Lock(*this); }
void Machine::ExcludeSlowly() { runtime.scheduler->Exclude(*this); }

Scheduler::Scheduler(Runtime& runtime)
    : runtime_(runtime), holder_(&runtime.machine), running_{holder_} {
  runtime.symbols.Share();
}

Scheduler& Scheduler::Of(Runtime& runtime) {
  if (runtime.scheduler == nullptr) runtime.scheduler = std::make_shared<Scheduler>(runtime);
  return *runtime.scheduler;
}

void Scheduler::Take(Machine& m, bool exclusive) {
  holder_ = runtime_.running = &m;
  holder_is_exclusive_ = m.exclusive = exclusive;
  m.locked = true;
  held_since_ = Clock::now();
  // It may have collected without the lock.
  runtime_.store.ForgetAddresses();
  changed_.notify_all();
}

void Scheduler::Release(Machine& m) {
  m.asked = false;
  if (holder_ != &m) return;
  holder_ = nullptr;
  m.locked = m.exclusive = false;
  if (std::exchange(holder_is_exclusive_, false)) {
    running_.insert(running_.end(), paused_.begin(), paused_.end());
    paused_.clear();
    running_since_ = Clock::now();
  }
  changed_.notify_all();
}

void Scheduler::Leave(Machine& m) {
  Release(m);
  std::erase(running_, &m);
  changed_.notify_all();
}

void Scheduler::AwaitHolder(Guard& guard) {
  if (holder_ != nullptr && Clock::now() < held_since_ + kSlice) {
    changed_.wait_until(guard, held_since_ + kSlice);
    return;
  }
  if (holder_ != nullptr) Ask(*holder_);
  changed_.wait_for(guard, kAskAgain);
}

void Scheduler::Lock(Machine& m) {
  Guard guard(mutex_);
  lockers_.push_back(&m);
  while (holder_ != nullptr || lockers_.front() != &m) AwaitHolder(guard);
  lockers_.pop_front();
  Take(m, /*exclusive=*/false);
}

void Scheduler::Exclude(Machine& m) {
  Guard guard(mutex_);
  Leave(m);
  excluders_.push_back(&m);
  while (excluders_.front() != &m || !running_.empty()) {
    if (excluders_.front() != &m || stopping_) {
      changed_.wait(guard);
    } else if (holder_is_exclusive_) {
      AwaitHolder(guard);
    } else if (Clock::now() < running_since_ + kSlice) {
      changed_.wait_until(guard, running_since_ + kSlice);
    } else {
      stopping_ = true;
      for (Machine* other : running_) Ask(*other);
    }
  }
  excluders_.pop_front();
  stopping_ = false;
  running_.push_back(&m);
  Take(m, /*exclusive=*/true);
}

void Scheduler::GiveWay(Machine& m) {
  Guard guard(mutex_);
  if (!stopping_) return Release(m);
  Leave(m);
  paused_.push_back(&m);
  while (std::ranges::count(paused_, &m) != 0) {
    holder_is_exclusive_ ? AwaitHolder(guard) : changed_.wait(guard);
  }
}

void Scheduler::Stop(Machine& m) {
  const Guard guard(mutex_);
  Leave(m);
}

void Scheduler::Sleep(Machine& m, Clock::time_point deadline) {
  {
    Guard guard(mutex_);
    Leave(m);
    Sleeper& sleeper = sleepers_[&m];
    sleeper.woken = false;
    // Attend() may come from a signal handler, which cannot notify.
    const auto look_every = m.is_thread ? 50ms : 1ms;
    while (!sleeper.woken && !m.summoned && Clock::now() < deadline) {
      sleeper.signal.wait_until(guard, std::min(deadline, Clock::now() + look_every));
    }
  }
  Exclude(m);
}

void Scheduler::Wake(Machine& m) {
  const Guard guard(mutex_);
  Sleeper& sleeper = sleepers_[&m];
  sleeper.woken = true;
  sleeper.signal.notify_one();
}

void Scheduler::HandOver(Machine& from, Machine& to) {
  const Guard guard(mutex_);
  from.locked = from.exclusive = false;
  to.atomic = from.atomic;
  running_ = {&to};
  Take(to, /*exclusive=*/true);
}

Machine& Scheduler::NewMachine() {
  const Machine& first = runtime_.machine;
  Machine& m = *others_.emplace_back(std::make_unique<Machine>(runtime_));
  m.locked = m.exclusive = false;
  m.callable = first.callable;
  m.callable_count = first.callable_count;
  m.profile = first.profile;
  m.occurs_check = first.occurs_check;
  m.GrowTrail();
  m.heap.full_at = first.heap.full_at;

  if (runtime_.options.gc_stress) m.heap.young_budget = first.heap.young_budget;
  runtime_.machines.push_back(&m);
  return m;
}

// No machine may read another's heap, so state cells move to the store.
bool Scheduler::BeginSharing(Machine& m) {
  if (sharers_ == 0) {
    for (Term& value : runtime_.states.Cells(/*only_new=*/false)) {
      if (!IsOnHeap(value)) continue;
      if (IsCyclic(m, value)) return RaiseCyclic(m), false;
      value = runtime_.store.Intern(value);
    }
    runtime_.states.shared = true;
  }
  ++sharers_;
  return true;
}

void Scheduler::EndSharing() { runtime_.states.shared = --sharers_ != 0; }

}  // namespace mj
