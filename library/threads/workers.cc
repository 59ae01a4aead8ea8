#include "library/threads/workers.h"

namespace mj {
namespace {

using namespace std::chrono_literals;
using Clock = Scheduler::Clock;

// Each takes up to four of the 65,530 mappings that Linux allows a process.
constexpr size_t kMostStarted = 10'000;
// What a job's heap may come to need beyond the chunk that it starts with.
constexpr size_t kJobReserveBytes = 2 * kChunkBytes;

}  // namespace

Workers::Workers(Runtime& runtime, Lazy<Waiting>& waiting, ShippedFiles& shipped, Function& run_job)
    : runtime_(runtime),
      scheduler_(Scheduler::Of(runtime)),
      waiting_(*waiting),
      shipped_(shipped),
      run_job_(run_job),
      pool_(runtime, std::bind_front(&Workers::Work, this)) {
  runtime.hooks.safepoint.Add(std::bind_front(&Workers::CheckCancelled, this));
  runtime.hooks.engine_ending.Add(std::bind_front(&Workers::StopAll, this));
  waiting_.runner = this;
}

bool Workers::Start(Machine& m, Term handle, const Terms& thunks, Term variables) {
  if (std::ranges::any_of(thunks, [&m](Term t) { return IsCyclic(m, t); })) {
    RaiseCyclic(m);
    return false;
  }
  if (!scheduler_.BeginSharing(m)) return false;
  if (!run_job_.Exists()) shipped_.LoadBuiltins("threads");
  Mailbox& mailbox = Mailbox::Behind(handle);
  for (const Term thunk : thunks) {
    mailbox.jobs.push_back(runtime_.store.Intern(m.List({handle, thunk, variables})));
  }
  mailbox.unfinished = thunks.size();
  mailbox.place = queue_.insert(queue_.end(), &mailbox);
  unstarted_ += thunks.size();
  Recruit();
  if (is_full_ || pool_.size() != 0) return true;
  Cancel(mailbox);
  m.Raise(Formal(m, "resource_error", {Word(m, "threads")}), "cannot start a thread");
  return false;
}

void Workers::KeepPace(Machine& m) {
  constexpr size_t kBacklog = 1024;
  if (m.atomic != 0 || unstarted_ % kBacklog != 0) return;
  // The jobs may be waiting for this very machine, so it goes on once they stop gaining.
  for (size_t before = SIZE_MAX;
       unstarted_ < before && unstarted_ != 0 && !m.safepoint_requested;) {
    before = unstarted_;
    scheduler_.Sleep(m, Clock::now() + 1ms);
  }
}

// Jobs start in the order in which they were made. In a recursion that would start a whole level,
// each to wait on a machine of its own, before any could end. So once many have started, those that
// are waited for go first. Now and then one does not, lest a loop of such waits starve the others.
Outcome Workers::WaitFor(Machine& m, Mailbox& mailbox) {
  constexpr size_t kMany = 64;
  if (m.is_thread && started_.size() >= kMany && mailbox.started < mailbox.jobs.size()) {
    if (Clock::now() < last_fair_wait_ + 1s) {
      queue_.splice(queue_.begin(), queue_, mailbox.place);
    } else {
      last_fair_wait_ = Clock::now();
    }
  }
  return waiting_.Wait(m, mailbox.readers);
}

// A job keeps its thread while there are plenty, since Python and Prolog keep state by thread.
bool Workers::BeginWait(Machine& m, const WaitList& list, Deadline deadline) {
  Job& job = started_.at(&m);
  job.last_wait = list;
  const bool is_nested = m.queries > 1;  // Then C++ frames lie on the thread's stack.
  const bool keeps_thread = is_nested || pool_.CanSpareThread();
  if (keeps_thread) {
    pool_.NoteAsleep(+1);
  } else if (deadline != kNever) {
    job.wakes_at = deadline;
    timers_.emplace(deadline, &m);
  }
  Recruit();
  return !keeps_thread;
}

void Workers::Resume(Machine& m) {
  timers_.erase({std::exchange(started_.at(&m).wakes_at, kNever), &m});
  resumed_.push_back(&m);
  Recruit();
}

JobRunner::Outlook Workers::OutlookWith(size_t stuck_jobs, size_t stuck_threads) {
  if (stuck_jobs == started_.size() + unstarted_) return Outlook::kDeadlock;
  const bool lacks_machine = is_full_ && stuck_jobs == started_.size();
  const bool lacks_thread = NextWork() != kNever && stuck_threads == pool_.size();
  return lacks_machine || lacks_thread ? Outlook::kNoResources : Outlook::kProgress;
}

Deadline Workers::NextWork() const {
  if (!resumed_.empty() || (!queue_.empty() && !is_full_)) return {};
  return timers_.empty() ? kNever : timers_.begin()->first;
}

void Workers::Recruit() { pool_.ExpectWork(NextWork(), started_.size() * kJobReserveBytes); }

// Between short jobs a thread stays exclusive, since taking turns would cost more than they do.
void Workers::Work(Machine& placeholder) {
  bool was_long = false;
  while (Machine* m = TakeJob()) {
    const Clock::time_point start = Clock::now();
    scheduler_.HandOver(placeholder, *m);
    if (was_long) {
      m->asked = true;
      m->RequestStop();
    }
    const bool has_ended = Run(*m);
    scheduler_.HandOver(*m, placeholder);
    if (has_ended) scheduler_.ReturnMachine(*m);
    was_long = Clock::now() - start > 200us;
  }
  waiting_.LookForDeadlock();
}

Machine* Workers::TakeJob() {
  while (!timers_.empty() && timers_.begin()->first <= Clock::now()) {
    waiting_.Wake(*timers_.begin()->second);
  }
  // New jobs and resumed ones take turns, so that neither kind starves the other.
  prefers_new_ = !prefers_new_;
  Machine* m = prefers_new_ || resumed_.empty() ? StartOldest() : nullptr;
  if (m == nullptr && !resumed_.empty()) {
    m = resumed_.front();
    resumed_.pop_front();
  }
  if (m != nullptr) pool_.NoteJobStarted();
  Recruit();
  return m;
}

bool Workers::HasRoomForJob() {
  const size_t count = started_.size() + 1;
  if (count <= most_started_) return true;
  if (count > kMostStarted || (count > 1 && !HasAddressSpace(count * kJobReserveBytes))) {
    return false;
  }
  most_started_ = count;
  return true;
}

Machine* Workers::StartOldest() {
  if (queue_.empty() || is_full_) return nullptr;
  is_full_ = !HasRoomForJob();
  if (is_full_) return nullptr;
  Mailbox& mailbox = *queue_.front();
  Machine& m = scheduler_.TakeMachine();
  m.is_thread = true;
  Job& job = started_[&m];
  job.mailbox = &mailbox;
  job.number = mailbox.started++;
  mailbox.running.push_back(&m);
  --unstarted_;
  if (mailbox.started == mailbox.jobs.size()) queue_.pop_front();
  return &m;
}

bool Workers::Run(Machine& m) {
  Job& job = started_.at(&m);
  Mailbox& mailbox = *job.mailbox;
  if (!job.query) {
    job.query.emplace(m, run_job_.Plain(), PartsOf(Instantiate(m, mailbox.jobs[job.number])));
  }
  const Outcome outcome = job.query->Next();
  if (outcome == kSuspended) return false;
  if (outcome == kUnwind && job.last_wait) waiting_.WakeOne(*job.last_wait);
  if (outcome == kUnwind && !mailbox.closed) {
    mailbox.KeepError(m);
    if (on_failure) on_failure(m, mailbox);
    Cancel(mailbox);
  }
  job.query.reset();
  m.AbandonIterations();
  std::erase(mailbox.running, &m);
  started_.erase(&m);
  is_full_ = false;
  Finish(mailbox, 1);
  return true;
}

void Workers::Finish(Mailbox& mailbox, size_t jobs) {
  mailbox.unfinished -= jobs;
  if (mailbox.unfinished != 0) return;
  mailbox.jobs = {};
  waiting_.WakeAll(mailbox.readers);
  scheduler_.EndSharing();
}

void Workers::Cancel(Mailbox& mailbox) {
  if (std::exchange(mailbox.closed, true) || mailbox.unfinished == 0) return;
  for (Machine* m : mailbox.running) {
    m->RequestSafepoint();
    waiting_.Wake(*m);
  }
  waiting_.WakeAll(mailbox.readers);
  const size_t dropped = mailbox.jobs.size() - std::exchange(mailbox.started, mailbox.jobs.size());
  if (dropped == 0) return;
  queue_.erase(mailbox.place);
  unstarted_ -= dropped;
  Finish(mailbox, dropped);
}

bool Workers::CheckCancelled(Machine& m) {
  const auto found = started_.find(&m);
  if (found == started_.end() || !found->second.mailbox->closed) return true;
  m.Raise(Formal(m, "metta_control_signal", {Word(m, "cancelled")}), "this thread was cancelled",
          Error::Kind::kFatal);
  return false;
}

void Workers::StopAll() {
  while (!queue_.empty()) Cancel(*queue_.front());
  for (const auto& [m, job] : started_) Cancel(*job.mailbox);
  pool_.Stop(runtime_.machine);
}

void Workers::Trace(Marker& marker) const {
  for (const Mailbox* mailbox : queue_) marker.Mark(mailbox);
  for (const auto& [m, job] : started_) marker.Mark(job.mailbox);
}

}  // namespace mj
