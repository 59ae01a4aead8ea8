// Jobs: the branches of `hyperpose`, and futures.
//
// A job has a machine from its start to its end, and a thread of the pool while it runs. When it
// waits, it may give the thread up. So any number of jobs can wait for each other on a few threads.
#pragma once

#include <absl/container/node_hash_map.h>

#include <set>

#include "library/threads/mailbox.h"
#include "library/threads/pool.h"

namespace mj {

class Workers final : public Extension, JobRunner {
 public:
  // `run_job` is the function of threads.metta that each job runs.
  Workers(Runtime& runtime, Lazy<Waiting>& waiting, ShippedFiles& shipped, Function& run_job);

  // Runs each thunk as a job, whose answers come to the handle's mailbox with the values that they
  // give the variables. Returns false after raising.
  bool Start(Machine& m, Term handle, const Terms& thunks, Term variables);
  // Holds back a machine that makes jobs faster than they run. Others run meanwhile.
  void KeepPace(Machine& m);
  // As Waiting::Wait(), for news from the mailbox's jobs.
  Outcome WaitFor(Machine& m, Mailbox& mailbox);
  // Closes the mailbox. Each of its jobs stops at its next safepoint, which it is at already if the
  // caller is exclusive.
  void Cancel(Mailbox& mailbox);

  // Those that have not ended.
  int64_t jobs() const { return static_cast<int64_t>(started_.size() + unstarted_); }

  void Trace(Marker& marker) const override;

  // Is told of the error that ends a mailbox's jobs, which the machine has just raised.
  std::function<void(Machine&, Mailbox&)> on_failure;

 private:
  struct Job {
    Mailbox* mailbox = nullptr;
    size_t number = 0;
    std::optional<Query> query;
    std::optional<WaitList> last_wait;
    Deadline wakes_at = kNever;  // While it has no thread.
  };

  bool BeginWait(Machine& m, const WaitList& list, Deadline deadline) override;
  void Resume(Machine& m) override;
  void EndWait() override { pool_.NoteAsleep(-1); }
  Outlook OutlookWith(size_t stuck_jobs, size_t stuck_threads) override;

  void Work(Machine& placeholder);
  // The machine of the job that is to run next, or null.
  Machine* TakeJob();
  Machine* StartOldest();
  bool HasRoomForJob();
  // Returns true if the job has ended.
  bool Run(Machine& m);
  void Finish(Mailbox& mailbox, size_t jobs);
  bool CheckCancelled(Machine& m);
  void StopAll();
  Deadline NextWork() const;
  void Recruit();

  Runtime& runtime_;
  Scheduler& scheduler_;
  Waiting& waiting_;
  ShippedFiles& shipped_;
  Function& run_job_;

  std::list<Mailbox*> queue_;  // Those with a job that has not started.
  size_t unstarted_ = 0;
  absl::node_hash_map<Machine*, Job> started_;
  std::deque<Machine*> resumed_;
  std::set<std::pair<Deadline, Machine*>> timers_;
  size_t most_started_ = 0;
  bool is_full_ = false;  // No job can start until one ends.
  bool prefers_new_ = false;
  Deadline last_fair_wait_;
  ThreadPool pool_;
};

}  // namespace mj
