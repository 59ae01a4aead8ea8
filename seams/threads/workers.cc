#include "seams/threads/workers.h"

#include <sched.h>

#include "frontend/frontend.h"
#include "runtime/machine/query.h"

namespace mj {

using namespace std::chrono_literals;
using Clock = Scheduler::Clock;

namespace {

bool IsFailedTest(Machine& m) {
  const Terms error = PartsOf(m.value);
  return error.size() > 1 && WordOf(m, error[1]) == "assertion_failed";
}

}  // namespace

Workers::Workers(Runtime& runtime)
    : runtime_(runtime), scheduler_(Scheduler::Of(runtime)), waiting_(runtime.Get<Waiting>()) {
  Frontend::Of(*runtime.running).LoadBuiltins("threads");
  run_job_ = &runtime.program.Internal("__run-job", 3);
  runtime.hooks.safepoint.Add(std::bind_front(&Workers::CheckCancelled, this));
  runtime.hooks.safepoint.Add(std::bind_front(&Workers::CheckTests, this));
  runtime.hooks.engine_ending.Add(std::bind_front(&Workers::StopAll, this));
  waiting_.on_sleepers = [this](int64_t count) {
    const std::scoped_lock lock(mutex_);
    asleep_ = count;
    if (!pending_.empty()) changed_.notify_one();
  };
}

int64_t Workers::Cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

bool Workers::Start(Machine& m, const std::shared_ptr<Mailbox>& mailbox) {
  if (!scheduler_.BeginSharing(m)) return false;
  mailbox->unfinished = mailbox->jobs.size();
  waiting_.NoteJobs(std::ssize(mailbox->jobs));
  {
    const std::scoped_lock lock(mutex_);
    for (size_t i = 0; i < mailbox->jobs.size(); ++i) pending_.push_back({mailbox, i});
    Recruit();
  }
  if (!threads_.empty()) return true;
  Cancel(*mailbox);
  m.Raise(Formal(m, "resource_error", {Word(m, "threads")}), "cannot start a thread");
  return false;
}

void Workers::Recruit() {
  if (pending_.empty()) return;
  changed_.notify_one();
  if (std::ssize(threads_) > busy_ || threads_.size() >= runtime_.options.limits.threads) return;
  Machine& m = scheduler_.NewMachine();
  m.is_thread = true;
  try {
    threads_.emplace_back([this, &m] { Work(m); });
  } catch (const std::system_error&) {
    // The system has its own limit, which is then ours.
    runtime_.options.limits.threads = threads_.size();
  }
}

Deadline Workers::NextStart() const {
  if (pending_.empty()) return kNever;
  const int64_t awake = busy_ - asleep_;
  return awake < cores_ ? Deadline() : last_start_ + awake * 2ms;
}

Workers::Job Workers::Take() {
  Job job = std::move(pending_.front());
  pending_.pop_front();
  last_start_ = Clock::now();
  return job;
}

void Workers::Work(Machine& m) {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (const Deadline start = NextStart(); start > Clock::now()) {
      start == kNever ? changed_.wait(lock) : void(changed_.wait_until(lock, start));
      continue;
    }
    ++busy_;
    last_start_ = Clock::now();
    lock.unlock();
    scheduler_.Exclude(m);
    // Between short jobs a thread stays exclusive, since taking turns would cost more than they do.
    bool was_long = false;
    for (lock.lock(); !pending_.empty(); lock.lock()) {
      const Job job = Take();
      Recruit();
      lock.unlock();
      const Clock::time_point start = Clock::now();
      Run(m, job, was_long);
      was_long = Clock::now() - start > 200us;
    }
    --busy_;
    scheduler_.Stop(m);
  }
}

void Workers::Run(Machine& m, const Job& job, bool shares_at_once) {
  Mailbox& mailbox = *job.mailbox;
  working_[&m] = &mailbox;
  mailbox.running.push_back(&m);
  m.starter = mailbox.starter;
  if (shares_at_once) {
    m.asked = true;
    m.Pause();
  }
  {
    Query query(m, run_job_->Plain(), PartsOf(Instantiate(m, mailbox.jobs[job.number])));
    if (query.Next() == kLeave && !mailbox.closed) {
      mailbox.KeepError(m);
      Cancel(mailbox);
      if (mailbox.kind == Mailbox::Kind::kFuture && IsFailedTest(m)) {
        failed_test_ = job.mailbox;
        runtime_.machine.Attend();
      }
    }
  }
  m.AbandonIterations();
  m.value = kNil;
  m.starter = nullptr;
  std::erase(mailbox.running, &m);
  working_.erase(&m);
  Finish(mailbox, 1);
}

void Workers::Finish(Mailbox& mailbox, size_t jobs) {
  if (jobs == 0) return;
  if ((mailbox.unfinished -= jobs) == 0) {
    // They hold its handle.
    mailbox.jobs = {};
    waiting_.WakeAll(mailbox.readers);
    scheduler_.EndSharing();
  }
  waiting_.NoteJobs(-static_cast<int64_t>(jobs));
}

void Workers::Cancel(Mailbox& mailbox) {
  if (std::exchange(mailbox.closed, true) || mailbox.unfinished == 0) return;
  for (Machine* m : mailbox.running) {
    // It may go on to other work, such as a branch that this one has started.
    m->starter = nullptr;
    m->Attend();
    scheduler_.Wake(*m);
  }
  waiting_.WakeAll(mailbox.readers);
  std::unique_lock lock(mutex_);
  const size_t unstarted =
      std::erase_if(pending_, [&](const Job& job) { return job.mailbox.get() == &mailbox; });
  lock.unlock();
  Finish(mailbox, unstarted);
}

bool Workers::CheckCancelled(Machine& m) {
  const auto found = working_.find(&m);
  if (found == working_.end() || !found->second->closed) return true;
  m.Raise(Formal(m, "metta_control_signal", {Word(m, "cancelled")}), "this thread was cancelled",
          Error::Kind::kFatal);
  return false;
}

// A failed test ends the run, whether or not its future is awaited.
bool Workers::CheckTests(Machine& m) {
  if (failed_test_ == nullptr || m.is_thread) return true;
  std::exchange(failed_test_, nullptr)->RaiseError(m);
  return false;
}

void Workers::StopAll() {
  std::vector<std::shared_ptr<Mailbox>> open;
  for (const auto& [m, mailbox] : working_) open.push_back(mailbox->shared_from_this());
  {
    const std::scoped_lock lock(mutex_);
    for (const Job& job : pending_) open.push_back(job.mailbox);
    stopping_ = true;
    changed_.notify_all();
  }
  for (const std::shared_ptr<Mailbox>& mailbox : open) Cancel(*mailbox);
  scheduler_.Stop(runtime_.machine);
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  scheduler_.Exclude(runtime_.machine);
}

}  // namespace mj
