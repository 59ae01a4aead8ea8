// How the machines of one runtime share it.
//
// A machine computes on its own heap with no lock. To touch what machines share (the store, spaces,
// builtins with state) it takes the engine lock, which those that only read can hold together. To
// change the program or to collect all heaps, it must be exclusive: it is at a safepoint, and every
// other machine has stopped at one.
//
// Neither is given back after use. The holder keeps it until another machine has waited for a slice
// of time and asks, and then lets go at its next safepoint. So a lone machine is exclusive for
// ever and pays for nothing, and what happens between two safepoints is one step to all others.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "runtime/machine/machine.h"

namespace mj {

class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;

  // The runtime's first machine is exclusive.
  explicit Scheduler(SharedState& shared);
  static Scheduler& Of(SharedState& shared);

  // Returns once `m` has the lock. It may be in the middle of a body.
  void Lock(Machine& m);
  void LockToRead(Machine& m);
  // For all that follow, `m` is at a safepoint, so its heap may be collected meanwhile.
  // Returns once it is exclusive. This is also how an idle machine starts.
  void Exclude(Machine& m);
  // Gives up what it holds, and stands still while another machine is exclusive.
  void GiveWay(Machine& m);
  // From exclusive to idle.
  void Stop(Machine& m);
  // The same, and back after Wake() or the deadline. The host's also after
  // Machine::RequestSafepoint().
  void Sleep(Machine& m, Clock::time_point deadline);
  void Wake(Machine& m);
  // An exclusive machine waits for something outside. It is stopped only if another machine would
  // have asked it to give way, so a short wait costs no switch of threads.
  void StepOut(Machine& m);
  void StepIn(Machine& m);
  // Makes an idle machine exclusive in the place of `from`, on the same thread.
  void HandOver(Machine& from, Machine& to);

  // These need their caller to be exclusive.
  // An idle machine, until it is returned with no query open.
  Machine& TakeMachine();
  void ReturnMachine(Machine& m);
  // Is the caller keeping the host's thread from running?
  bool IsHostWaiting();
  // Has that thread run `task` in the caller's place, and waits for it.
  void RunOnHostThread(absl::FunctionRef<void()> task);
  // Brackets the time in which a second machine has work. BeginSharing returns false after raising.
  bool BeginSharing(Machine& m);
  void EndSharing();

 private:
  using Guard = std::unique_lock<std::mutex>;
  using HostTask = absl::FunctionRef<void()>;
  struct Waiter {
    std::condition_variable signal;
    bool woken = false;
  };

  void Take(Machine& m, bool exclusive);
  void StopReading(Machine& m);
  void Release(Machine& m);
  void AwaitTurn(Machine& m, Guard& guard, bool shares);
  void Leave(Machine& m);
  void Idle(Machine& m);
  void AwaitHolder(Guard& guard);
  void RunHostTask(Machine& m, Guard& guard);

  SharedState& shared_;
  // A plugin may keep a machine's address as its engine, so a machine that is no longer needed
  // stays, emptied of its heap.
  std::vector<std::unique_ptr<Machine>> others_;
  std::vector<Machine*> idle_;
  std::vector<Machine*> emptied_;
  size_t sharers_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  Machine* holder_;
  bool holder_is_exclusive_ = true;
  bool holder_is_out_ = false;
  bool stopping_ = false;  // The first of `excluders_` is waiting for `running_` to empty.
  Clock::time_point held_since_;
  Clock::time_point running_since_;
  std::vector<Machine*> readers_;  // There is no holder meanwhile.
  std::vector<Machine*> running_;
  std::vector<Machine*> paused_;  // They run again as soon as no machine is exclusive.
  std::deque<Machine*> lockers_;
  std::deque<Waiter*> excluders_;
  absl::flat_hash_map<Machine*, Waiter*> sleepers_;
  bool host_is_waiting_ = false;
  const HostTask* host_task_ = nullptr;
};

}  // namespace mj
