// Waiting for another thread, and noticing when none will come.
//
// A builtin that cannot go on says what it waits for, and is called again after the wait:
//
//   if (channel.terms.empty()) return waiting.Wait(m, channel.readers);
//
// It keeps nothing on the native stack meanwhile, so a job can give up its thread and go on later
// on another.
#pragma once

#include <list>

#include "library/limits/install.h"
#include "runtime/execution/nested_query.h"
#include "runtime/machine/scheduler.h"

namespace mj {

using Deadline = Scheduler::Clock::time_point;
constexpr Deadline kNever = Deadline::max();

// The machines that wait for one thing, oldest first. A copy is the same list.
class WaitList {
 public:
  bool empty() const { return machines_->empty(); }
  size_t size() const { return machines_->size(); }

 private:
  friend class Waiting;
  std::shared_ptr<std::list<Machine*>> machines_ = std::make_shared<std::list<Machine*>>();
};

// Whoever runs the jobs, as Waiting sees it.
class JobRunner {
 public:
  virtual ~JobRunner() = default;

  // The job is about to wait. Returns true if it is to give up its thread.
  virtual bool BeginWait(Machine& m, const WaitList& list, Deadline deadline) = 0;
  // A job that gave up its thread may go on.
  virtual void Resume(Machine& m) = 0;
  // A job that kept its thread is running again.
  virtual void EndWait() = 0;

  enum class Outlook : uint8_t { kProgress, kDeadlock, kNoResources };
  // Given how many jobs only another machine can wake, and how many of those keep a thread.
  virtual Outlook OutlookWith(size_t stuck_jobs, size_t stuck_threads) = 0;
};

class Waiting final : public Extension {
 public:
  Waiting(Runtime& runtime, const TimeLimitOf& time_limit_of)
      : scheduler_(Scheduler::Of(runtime)), time_limit_of_(time_limit_of) {}

  // Gives what the running builtin must return: kFail once the deadline has passed, an error if the
  // wait can never end, and else a status that has it called again with Machine::args. The machine
  // is at a safepoint.
  Outcome Wait(Machine& m, const WaitList& list, Deadline deadline = kNever);

  // It does nothing to a machine that is not waiting.
  void Wake(Machine& m);
  // For what only one can take. A job that fails after it was woken must wake the next.
  void WakeOne(const WaitList& list);
  void WakeAll(const WaitList& list);

  // For whenever a job has ended or cannot start.
  void LookForDeadlock();

  JobRunner* runner = nullptr;

 private:
  struct Waiter {
    WaitList list;
    std::list<Machine*>::iterator place;
    bool is_stuck;  // Only another machine can wake it.
    bool has_thread;
  };

  static Outcome WaitAlone(Machine& m, Deadline deadline);
  void Count(Machine& m, const Waiter& waiter, int change);

  Scheduler& scheduler_;
  const TimeLimitOf& time_limit_of_;
  absl::flat_hash_map<Machine*, Waiter> waiters_;
  size_t stuck_jobs_ = 0;
  size_t stuck_threads_ = 0;
  Machine* stuck_host_ = nullptr;
  JobRunner::Outlook outlook_ = JobRunner::Outlook::kProgress;
};

// The time that an argument of the running builtin gives in seconds from now, or never for ().
// It stays the same when the builtin is called again. Nothing after raising.
std::optional<Deadline> DeadlineArgument(Machine& m, size_t position);

}  // namespace mj
