#include "library/threads/waiting.h"

#include <thread>

#include "runtime/terms/numbers.h"

namespace mj {
namespace {

using Clock = Scheduler::Clock;
using Outlook = JobRunner::Outlook;

Outcome RefuseToWait(Machine& m, std::string_view resource, std::string_view why) {
  return m.Raise(Formal(m, "resource_error", {Word(m, resource)}),
                 absl::StrCat("would wait for ever: ", std::string(why)));
}

}  // namespace

Outcome Waiting::Wait(Machine& m, const WaitList& list, Deadline deadline) {
  if (Clock::now() >= deadline) return kFail;
  if (m.atomic != 0) return WaitAlone(m, deadline);
  m.AbandonIterations();
  // A job that meets its time limit ends, which may be what the others wait for.
  if (m.is_thread) deadline = std::min(deadline, time_limit_of_(m));
  const Waiter waiter{.list = list,
                      .place = list.machines_->insert(list.machines_->end(), &m),
                      .is_stuck = deadline == kNever,
                      .has_thread = !m.is_thread || !runner->BeginWait(m, list, deadline)};
  waiters_.emplace(&m, waiter);
  Count(m, waiter, +1);
  LookForDeadlock();
  if (!waiter.has_thread) return kSuspended;

  if (waiters_.contains(&m)) {
    m.live_args = ResumePointOf(m.continuation)->builtin->arity;
    scheduler_.Sleep(m, deadline);
    m.live_args = 0;
    Wake(m);
  }
  if (m.is_thread) {
    runner->EndWait();
    return m.Defer();
  }
  switch (std::exchange(outlook_, Outlook::kProgress)) {
    case Outlook::kDeadlock:
      return RefuseToWait(m, "deadlock", "every other thread has ended or is waiting");
    case Outlook::kNoResources:
      return RefuseToWait(m, "threads",
                          "all the futures and branches that have started are waiting, and there "
                          "is no room to start another");
    case Outlook::kProgress:
      break;
  }
  return m.Defer();
}

Outcome Waiting::WaitAlone(Machine& m, Deadline deadline) {
  if (deadline == kNever) {
    return RefuseToWait(m, "deadlock",
                        "no other thread runs during a transaction, a rule, a hook, a tabled call, "
                        "`with-seed`, `not-provable` or a call from an extension");
  }
  m.AbandonIterations();
  std::this_thread::sleep_until(std::min(deadline, Clock::now() + std::chrono::milliseconds(1)));
  return m.Defer();
}

void Waiting::Count(Machine& m, const Waiter& waiter, int change) {
  if (!waiter.is_stuck) return;
  if (!m.is_thread) {
    stuck_host_ = change > 0 ? &m : nullptr;
    return;
  }
  stuck_jobs_ += change;
  if (waiter.has_thread) stuck_threads_ += change;
}

void Waiting::Wake(Machine& m) {
  const auto entry = waiters_.extract(&m);
  if (entry.empty()) return;
  const Waiter& waiter = entry.mapped();
  waiter.list.machines_->erase(waiter.place);
  Count(m, waiter, -1);
  if (waiter.has_thread) {
    scheduler_.Wake(m);
  } else {
    runner->Resume(m);
  }
}

void Waiting::WakeOne(const WaitList& list) {
  // The host does not count, since it may be interrupted before it takes anything.
  for (bool woke_job = false; !woke_job && !list.empty();) {
    Machine& m = *list.machines_->front();
    woke_job = m.is_thread;
    Wake(m);
  }
}

void Waiting::WakeAll(const WaitList& list) {
  while (!list.empty()) Wake(*list.machines_->front());
}

// The host's machine gets the error, since it is the one that would hang.
void Waiting::LookForDeadlock() {
  if (stuck_host_ == nullptr) return;
  outlook_ =
      runner != nullptr ? runner->OutlookWith(stuck_jobs_, stuck_threads_) : Outlook::kDeadlock;
  if (outlook_ != Outlook::kProgress) Wake(*stuck_host_);
}

std::optional<Deadline> DeadlineArgument(Machine& m, size_t position) {
  using std::chrono::microseconds;
  Term& argument = m.args[position];
  argument = Deref(argument);
  if (argument == kNil) return kNever;
  // The first call puts the time in a cell, which no program can pass.
  if (!Is(Box::kCell, argument)) {
    if (!IsNumber(argument) || !(ToDouble(argument) >= 0)) {
      RaiseTypeError(m, "nonnegative_number", argument);
      return std::nullopt;
    }
    constexpr double kMostSeconds = 1e9;
    const std::chrono::duration<double> span(std::min(ToDouble(argument), kMostSeconds));
    const auto now = std::chrono::floor<microseconds>(Clock::now().time_since_epoch());
    argument = m.NewCell(Int((now + std::chrono::ceil<microseconds>(span)).count()));
  }
  return Deadline(microseconds(IntValue(CellContent(argument))));
}

}  // namespace mj
