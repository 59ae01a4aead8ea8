#include "runtime/machine/scheduler.h"

#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/shared_state.h"

namespace mj {
namespace {

using namespace std::chrono_literals;

// Long beside a switch of threads, so that machines which all want the lock still get work done.
constexpr auto kSlice = 200us;
// A holder that may not give way still looks at time limits and interrupts whenever it is asked.
constexpr auto kAskAgain = 10ms;

constexpr size_t kMostIdleMachines = 8;

void Ask(Machine& m) {
  m.asked = true;
  m.RequestStop();
}

}  // namespace

void Machine::LockSlowly() { shared.scheduler->Lock(*this); }
void Machine::LockToReadSlowly() { shared.scheduler->LockToRead(*this); }
void Machine::ExcludeSlowly() { shared.scheduler->Exclude(*this); }

Scheduler::Scheduler(SharedState& shared)
    : shared_(shared), holder_(&shared.machine), running_{holder_} {
  shared.symbols.Share();
}

Scheduler& Scheduler::Of(SharedState& shared) {
  if (shared.scheduler == nullptr) shared.scheduler = std::make_shared<Scheduler>(shared);
  return *shared.scheduler;
}

void Scheduler::Take(Machine& m, bool exclusive) {
  holder_ = shared_.running = &m;
  holder_is_exclusive_ = m.exclusive = exclusive;
  m.locked = true;
  held_since_ = Clock::now();
  // It may have collected without the lock.
  shared_.store.ForgetAddresses();
  changed_.notify_all();
}

void Scheduler::StopReading(Machine& m) {
  if (!std::exchange(m.reading, false)) return;
  std::erase(readers_, &m);
  changed_.notify_all();
}

void Scheduler::Release(Machine& m) {
  m.asked = false;
  StopReading(m);
  if (holder_ != &m) return;
  holder_ = nullptr;
  holder_is_out_ = false;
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
  if (!m.is_thread) host_is_waiting_ = true;
  changed_.notify_all();
}

void Scheduler::Idle(Machine& m) {
  Leave(m);
  // It will not look for tasks.
  if (!m.is_thread) host_is_waiting_ = false;
}

void Scheduler::AwaitHolder(Guard& guard) {
  if ((holder_ != nullptr || !readers_.empty()) && Clock::now() < held_since_ + kSlice) {
    changed_.wait_until(guard, held_since_ + kSlice);
    return;
  }
  if (holder_is_out_) return Idle(*holder_);
  if (holder_ != nullptr) Ask(*holder_);
  for (Machine* reader : readers_) Ask(*reader);
  changed_.wait_for(guard, kAskAgain);
}

void Scheduler::RunHostTask(Machine& m, Guard& guard) {
  if (m.is_thread || host_task_ == nullptr) return;
  guard.unlock();
  const RunningOnThisThread in_its_place(shared_.running->access());
  (*host_task_)();
  guard.lock();
  host_task_ = nullptr;
  changed_.notify_all();
}

bool Scheduler::IsHostWaiting() {
  const Guard guard(mutex_);
  return host_is_waiting_;
}

void Scheduler::RunOnHostThread(HostTask task) {
  Guard guard(mutex_);
  host_task_ = &task;
  changed_.notify_all();
  changed_.wait(guard, [this] { return host_task_ == nullptr; });
}

// Readers queue too, so that they starve no writer.
void Scheduler::AwaitTurn(Machine& m, Guard& guard, bool shares) {
  lockers_.push_back(&m);
  while (lockers_.front() != &m) changed_.wait(guard);
  while (holder_ != nullptr || !(shares || readers_.empty())) AwaitHolder(guard);
  lockers_.pop_front();
}

void Scheduler::Lock(Machine& m) {
  Guard guard(mutex_);
  // Two readers that kept their shares would wait for each other.
  StopReading(m);
  AwaitTurn(m, guard, /*shares=*/false);
  Take(m, /*exclusive=*/false);
}

void Scheduler::LockToRead(Machine& m) {
  Guard guard(mutex_);
  AwaitTurn(m, guard, /*shares=*/true);
  if (readers_.empty()) held_since_ = Clock::now();
  readers_.push_back(&m);
  m.reading = true;
  changed_.notify_all();
}

void Scheduler::Exclude(Machine& m) {
  Guard guard(mutex_);
  Leave(m);
  Waiter waiter;
  excluders_.push_back(&waiter);
  // Only the first of a long queue is woken at each change.
  if (m.is_thread) waiter.signal.wait(guard, [&] { return excluders_.front() == &waiter; });
  while (excluders_.front() != &waiter || !running_.empty()) {
    RunHostTask(m, guard);
    if (excluders_.front() != &waiter || stopping_) {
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
  if (!excluders_.empty()) excluders_.front()->signal.notify_one();
  if (!m.is_thread) host_is_waiting_ = false;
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
    RunHostTask(m, guard);
    holder_is_exclusive_ ? AwaitHolder(guard) : changed_.wait(guard);
  }
  if (!m.is_thread) host_is_waiting_ = false;
}

void Scheduler::Stop(Machine& m) {
  const Guard guard(mutex_);
  Idle(m);
}

void Scheduler::StepOut(Machine& m) {
  const Guard guard(mutex_);
  holder_is_out_ = true;
  if (m.asked) Idle(m);
}

void Scheduler::StepIn(Machine& m) {
  {
    const Guard guard(mutex_);
    if (holder_ == &m && std::exchange(holder_is_out_, false)) return;
  }
  Exclude(m);
}

void Scheduler::Sleep(Machine& m, Clock::time_point deadline) {
  {
    Guard guard(mutex_);
    Leave(m);
    Waiter waiter;
    sleepers_[&m] = &waiter;
    // RequestSafepoint() may come from a signal handler, which cannot notify.
    const Clock::duration look_every = m.is_thread ? Clock::duration(1h) : 1ms;
    while (!waiter.woken && !m.safepoint_requested && Clock::now() < deadline) {
      waiter.signal.wait_until(guard, std::min(deadline, Clock::now() + look_every));
      RunHostTask(m, guard);
    }
    sleepers_.erase(&m);
  }
  Exclude(m);
}

void Scheduler::Wake(Machine& m) {
  const Guard guard(mutex_);
  const auto found = sleepers_.find(&m);
  if (found == sleepers_.end()) return;
  found->second->woken = true;
  found->second->signal.notify_one();
}

// The turn goes on, so that a thread which hands over again and again starves no other.
void Scheduler::HandOver(Machine& from, Machine& to) {
  const Guard guard(mutex_);
  from.locked = from.exclusive = false;
  to.locked = to.exclusive = true;
  to.atomic = from.atomic;
  if (from.asked.exchange(false)) Ask(to);
  holder_ = shared_.running = &to;
  running_ = {&to};
  shared_.store.ForgetAddresses();
}

Machine& Scheduler::TakeMachine() {
  if (!idle_.empty()) {
    Machine& m = *idle_.back();
    idle_.pop_back();
    return m;
  }
  if (emptied_.empty()) {
    emptied_.push_back(
        others_.emplace_back(std::make_unique<Machine>(shared_, shared_.machine.runtime)).get());
  }
  Machine& m = *emptied_.back();
  emptied_.pop_back();
  const Machine& first = shared_.machine;
  m.locked = m.exclusive = false;
  m.callable = first.callable;
  m.callable_count = first.callable_count;
  m.profiler = first.profiler;
  m.occurs_check = first.occurs_check;
  m.NoteChecksChanged();
  m.heap.full_at = first.heap.full_at;
  if (shared_.options.gc_stress) m.heap.young_budget = first.heap.young_budget;
  shared_.machines.push_back(&m);
  return m;
}

void Scheduler::ReturnMachine(Machine& m) {
  const bool has_grown = m.heap.old_bytes > kChunkBytes || m.heap.spare.size() > 2 ||
                         m.heap.young_budget > Heap::kLeastYoungBytes;
  if (idle_.size() < kMostIdleMachines && !has_grown) {
    m.is_thread = false;
    m.value = kNil;
    m.caught = kNone;
    m.pending_version = nullptr;
    idle_.push_back(&m);
    return;
  }
  std::erase(shared_.machines, &m);
  std::destroy_at(&m);
  emptied_.push_back(std::construct_at(&m, shared_, shared_.machine.runtime));
}

// No machine may read another's heap, so state cells move to the store.
bool Scheduler::BeginSharing(Machine& m) {
  if (sharers_ == 0) {
    for (Term& value : shared_.states.Cells(/*only_new=*/false)) {
      if (!IsOnHeap(value)) continue;
      if (IsCyclic(m, value)) {
        RaiseCyclic(m);
        return false;
      }
      value = shared_.store.Intern(value);
    }
    shared_.states.shared = true;
  }
  ++sharers_;
  return true;
}

void Scheduler::EndSharing() { shared_.states.shared = --sharers_ != 0; }

}  // namespace mj
