// Waiting for another thread, and noticing when none will come.
#pragma once

#include <absl/functional/function_ref.h>

#include "runtime/machine/scheduler.h"
#include "seams/support.h"

namespace mj {

using Deadline = Scheduler::Clock::time_point;
constexpr Deadline kNever = Deadline::max();

// The machines that wait for one thing.
using WaitList = std::vector<Machine*>;

class Waiting final : public Extension {
 public:
  explicit Waiting(Runtime& runtime) : runtime_(runtime), scheduler_(Scheduler::Of(runtime)) {}
  static Waiting& Of(Machine& m) { return m.runtime.Get<Waiting>(); }

  // Lets other machines run until `ready` holds. Returns kTrue, kFail at the deadline, or kLeave.
  // The machine is at rest. With `from_outside`, more than a thread of ours can end the wait.
  Term Until(Machine& m, WaitList& list, absl::FunctionRef<bool()> ready,
             Deadline deadline = kNever, bool from_outside = false);
  void WakeAll(WaitList& list);

  // Counts the branches and futures that have not ended.
  void NoteJobs(int64_t change);
  int64_t jobs() const { return jobs_; }
  // Told how many threads are asleep, whenever that changes.
  std::function<void(int64_t)> on_sleepers;

 private:
  void LookForDeadlock();

  Runtime& runtime_;
  Scheduler& scheduler_;
  int64_t jobs_ = 0;
  int64_t sleepers_ = 0;
  std::vector<Machine*> stuck_;  // Only another machine can wake these.
  Machine* deadlocked_ = nullptr;
};

// A number of seconds from now, or never for (). Nothing after raising.
std::optional<Deadline> DeadlineArgument(Machine& m, Term seconds);

}  // namespace mj
