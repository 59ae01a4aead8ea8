// The threads of the system on which jobs run.
//
// As many run at once as there are cores. When no job has started for a while, one more joins in,
// so long jobs cannot starve the rest and many short ones need few threads. A thread that has had
// nothing to do for some seconds ends.
#pragma once

#include <list>

#include "library/threads/waiting.h"
#include "runtime/base/thread.h"

namespace mj {

// Would the system give so much more address space, with some to spare? It may not under `ulimit
// -v`.
bool HasAddressSpace(size_t bytes);

// Its methods are for the holder of the engine lock.
class ThreadPool {
 public:
  // A thread calls `work` when there may be some, with a machine of its own that is exclusive.
  ThreadPool(Runtime& runtime, std::function<void(Machine&)> work);

  // Says when there is next a job to run, and sees that a thread stands ready for it. No thread is
  // started that would leave the jobs less than `reserved_bytes` of address space.
  void ExpectWork(Deadline when, size_t reserved_bytes);
  void NoteJobStarted();
  // A job has begun or ended a wait in which it keeps its thread.
  void NoteAsleep(int64_t change);
  // May one more job do so, although it could give its thread up?
  bool CanSpareThread();
  size_t size();

  // Lets each thread look for work once more, and waits for its end. The caller is exclusive.
  void Stop(Machine& m);

 private:
  using Lock = std::unique_lock<std::mutex>;

  void Serve();
  // Returns false if the thread is no longer needed.
  bool AwaitWork(Lock& lock);
  Deadline NextStart() const;

  Runtime& runtime_;
  Scheduler& scheduler_;
  const std::function<void(Machine&)> work_;
  const int64_t cores_ = CoreCount();
  const int64_t most_threads_;
  const int64_t most_spared_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Deadline work_at_ = kNever;
  Deadline last_start_;
  int64_t busy_ = 0;
  int64_t asleep_ = 0;       // Of the busy ones.
  bool is_watched_ = false;  // An idle thread will wake in time for the next start.
  bool stopping_ = false;
  std::list<Thread> threads_;
  std::list<Thread> ended_;  // The last that has ended, which the next one waits for.
};

}  // namespace mj
