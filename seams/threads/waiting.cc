#include "seams/threads/waiting.h"

#include <thread>

#include "runtime/machine/query.h"
#include "runtime/terms/numbers.h"

namespace mj {
namespace {

Term RefuseToWait(Machine& m, std::string_view why) {
  return m.Raise(Formal(m, "resource_error", {Word(m, "deadlock")}),
                 absl::StrCat("would wait for ever: ", std::string(why)));
}

}  // namespace

Term Waiting::Until(Machine& m, WaitList& list, absl::FunctionRef<bool()> ready, Deadline deadline,
                    bool from_outside) {
  while (!ready()) {
    if (Scheduler::Clock::now() >= deadline) return kFail;
    if (m.atomic != 0 && deadline == kNever && !from_outside) {
      return RefuseToWait(m,
                          "no other thread runs during a transaction, a rule, a hook, a tabled "
                          "call or a call from an extension");
    }
    m.AbandonIterations();
    list.push_back(&m);
    if (deadline == kNever && !from_outside) stuck_.push_back(&m);
    LookForDeadlock();
    if (m.atomic != 0) {
      std::this_thread::sleep_until(
          std::min(deadline, Scheduler::Clock::now() + std::chrono::milliseconds(1)));
    } else if (deadlocked_ != &m && !m.summoned) {
      if (m.is_thread) on_sleepers(++sleepers_);
      scheduler_.Sleep(m, deadline);
      if (m.is_thread) on_sleepers(--sleepers_);
    }
    std::erase(list, &m);
    std::erase(stuck_, &m);
    const bool deadlocked = deadlocked_ == &m;
    if (deadlocked) deadlocked_ = nullptr;
    if (m.summoned && !Poll(m)) return kLeave;
    if (deadlocked && !ready())
      return RefuseToWait(m, "every other thread has ended or is waiting");
  }
  return kTrue;
}

void Waiting::WakeAll(WaitList& list) {
  for (Machine* m : std::exchange(list, {})) {
    std::erase(stuck_, m);
    scheduler_.Wake(*m);
  }
}

void Waiting::NoteJobs(int64_t change) {
  jobs_ += change;
  LookForDeadlock();
}

// The host's machine gets the error, since a future's might never be seen.
void Waiting::LookForDeadlock() {
  const auto threads = std::min<int64_t>(jobs_, runtime_.options.limits.threads);
  if (std::ssize(stuck_) <= threads) return;
  // One that has been cancelled is about to wake.
  if (std::ranges::any_of(stuck_, [](Machine* m) { return m->is_thread && m->summoned; })) return;
  deadlocked_ = *std::ranges::find(stuck_, false, &Machine::is_thread);
  scheduler_.Wake(*deadlocked_);
}

std::optional<Deadline> DeadlineArgument(Machine& m, Term seconds) {
  if (seconds == kNil) return kNever;
  if (!IsNumber(seconds) || !(ToDouble(seconds) >= 0)) {
    return RaiseTypeError(m, "nonnegative_number", seconds), std::nullopt;
  }
  constexpr double kMostSeconds = 1e9;
  const std::chrono::duration<double> span(std::min(ToDouble(seconds), kMostSeconds));
  return Scheduler::Clock::now() + std::chrono::duration_cast<Scheduler::Clock::duration>(span);
}

}  // namespace mj
