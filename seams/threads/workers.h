// The threads that run jobs: the branches of `hyperpose`, and futures.
//
// As many jobs run at once as there are cores. When none has started for a while, one more thread
// joins in, so long jobs cannot starve the rest and many short ones need few threads.
#pragma once

#include <thread>

#include "seams/threads/mailbox.h"

namespace mj {

class Workers final : public Extension {
 public:
  explicit Workers(Runtime& runtime);

  // Runs each of the mailbox's jobs, a list (HANDLE THUNK VARIABLES). Returns false after raising.
  bool Start(Machine& m, const std::shared_ptr<Mailbox>& mailbox);
  // Closes the mailbox. Each of its jobs stops at its next safepoint, which it is at already if the
  // caller is exclusive.
  void Cancel(Mailbox& mailbox);
  void NoteAwaited(const Mailbox& future) {
    if (failed_test_.get() == &future) failed_test_ = nullptr;
  }
  static int64_t Cores();

 private:
  struct Job {
    std::shared_ptr<Mailbox> mailbox;
    size_t number = 0;
  };

  void Work(Machine& m);
  void Run(Machine& m, const Job& job, bool shares_at_once);
  void Finish(Mailbox& mailbox, size_t jobs);
  bool CheckCancelled(Machine& m);
  bool CheckTests(Machine& m);
  void StopAll();
  // These need `mutex_`.
  Deadline NextStart() const;
  Job Take();
  // Sees that a thread stands ready for the jobs that wait. Its caller is exclusive.
  void Recruit();

  Runtime& runtime_;
  Scheduler& scheduler_;
  Waiting& waiting_;
  Function* run_job_;
  const int64_t cores_ = Cores();
  absl::flat_hash_map<Machine*, Mailbox*> working_;
  std::vector<std::thread> threads_;
  std::shared_ptr<Mailbox> failed_test_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> pending_;
  int64_t busy_ = 0;
  int64_t asleep_ = 0;
  Deadline last_start_;
  bool stopping_ = false;
};

}  // namespace mj
