// Futures, and the errors of those that nobody awaits.
#include "seams/ending.h"
#include "seams/threads/builtins.h"
#include "seams/threads/workers.h"

namespace mj {
namespace {

using Kind = Mailbox::Kind;

// These two are about the error that has just ended a query.
bool EndsTheRun(Machine& m) {
  const Terms error = PartsOf(m.value);
  return (error.size() > 1 && WordOf(m, error[1]) == "assertion_failed") ||
         ExitStatusIn(m, m.value);
}

bool IsInterrupt(Machine& m) {
  const Terms error = PartsOf(m.value);
  const Terms formal = error.size() > 1 ? PartsOf(error[1]) : Terms();
  return formal.size() > 1 && WordOf(m, formal[0]) == "metta_control_signal" &&
         WordOf(m, formal[1]).starts_with("interrupt");
}

// The futures that have failed, until they are awaited.
class Failures final : public Extension {
 public:
  explicit Failures(Runtime& runtime) : runtime_(runtime) {
    runtime.Get<Workers>().on_failure = std::bind_front(&Failures::Note, this);
    runtime.hooks.safepoint.Add(std::bind_front(&Failures::CheckRun, this));
    runtime.hooks.engine_ending.Add(std::bind_front(&Failures::Report, this));
  }

  void NoteAwaited(Mailbox& future) {
    if (!std::exchange(future.is_unawaited_failure, false)) return;
    --count_;
    std::erase(kept_, &future);
    if (run_ender_ == &future) run_ender_ = nullptr;
  }

  void Trace(Marker& marker) const override {
    for (const Mailbox* future : kept_) marker.Mark(future);
    marker.Mark(run_ender_);
  }

 private:
  // Further ones are only counted, so that a service whose futures fail does not grow.
  static constexpr size_t kMostKept = 1024;

  void Note(Machine& m, Mailbox& future) {
    if (future.kind != Kind::kFuture) return;
    // An interrupt only cancels. A time limit that stops a future also stops whoever waits for it.
    const bool is_signal = m.error.kind == Error::Kind::kFatal && !EndsTheRun(m);
    if (is_signal && (IsInterrupt(m) || !future.readers.empty())) return;
    future.is_unawaited_failure = true;
    ++count_;
    if (kept_.size() < kMostKept) kept_.push_back(&future);
    if (run_ender_ == nullptr && EndsTheRun(m)) {
      run_ender_ = &future;
      runtime_.machine.Attend();
    }
  }

  // A failed test or an exit ends the run at once, whether or not its future is awaited.
  bool CheckRun(Machine& m) {
    if (run_ender_ == nullptr || m.is_thread) return true;
    run_ender_->RaiseError(m);
    NoteAwaited(*run_ender_);
    return false;
  }

  void Report() {
    constexpr size_t kMostShown = 10;
    Machine& m = runtime_.machine;
    auto& ending = runtime_.Get<Ending>();
    kept_.resize(std::min(kept_.size(), kMostShown));
    for (const Mailbox* future : kept_) {
      future->RaiseError(m);
      m.error.message += " (in a future that was never awaited)";
      ending.ReportError(m);
    }
    if (count_ > kept_.size()) {
      Refuse(m, "unawaited_errors", {},
             absl::StrCat("futures that failed and were never awaited: ", count_, " in all"));
      ending.ReportError(m);
    }
    kept_.clear();
    count_ = 0;
  }

  Runtime& runtime_;
  size_t count_ = 0;
  std::vector<Mailbox*> kept_;
  Mailbox* run_ender_ = nullptr;
};

Term Spawn(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  if (const Space* space = m.runtime.confined_to) {
    return m.Raise(Formal(m, "permission_error", {Word(m, "spawn"), space->name()}),
                   "is not allowed in a restricted space, whose grants the future would outlive");
  }
  const Terms thunks{args[0]};
  m.runtime.Get<Failures>();  // It must be there before a future can fail.
  Workers& workers = Workers::Of(m);
  Mailbox& future = *m.runtime.New<Mailbox>(Kind::kFuture, SIZE_MAX);
  const Root handle(m, workers.Start(m, future, thunks, kNil));
  if (*handle != kLeave) workers.KeepPace(m);
  return *handle;
}

Term Await(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  Mailbox* future = Mailbox::Of(m, args[0], Kind::kFuture);
  if (future == nullptr) return kLeave;
  if (!future->IsSettled()) return Workers::Of(m).WaitFor(m, *future);
  m.runtime.Get<Failures>().NoteAwaited(*future);
  return future->has_error() ? future->RaiseError(m) : future->ListOfTerms(m);
}

Term IsSettled(Machine& m, const Term* args) {
  const Mailbox* future = Mailbox::Of(m, args[0], Kind::kFuture);
  return future == nullptr ? kLeave : Bool(future->IsSettled());
}

Term Cancel(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  Mailbox* future = Mailbox::Of(m, args[0], Kind::kFuture);
  if (future == nullptr) return kLeave;
  if (future->IsSettled()) return kFalse;
  Workers::Of(m).Cancel(*future);
  return kTrue;
}

}  // namespace

void InstallFutures(Runtime& runtime) {
  AddThreadBuiltin(runtime, "spawn", "__spawn", 1, Spawn);
  AddThreadBuiltin(runtime, "await", "__await", 1, Await);
  AddThreadBuiltin(runtime, "settled?", "__is-settled", 1, IsSettled);
  AddThreadBuiltin(runtime, "cancel", "__cancel", 1, Cancel);
}

}  // namespace mj
