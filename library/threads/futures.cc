// Futures, and the errors of those that nobody awaits.
#include "library/threads/threads.h"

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

// Starts and awaits futures, and keeps those that have failed until they are awaited.
class Futures final : public Extension {
 public:
  Futures(Runtime& runtime, Threads& threads, Ending& ending)
      : runtime_(runtime), threads_(threads), ending_(ending) {
    threads.workers->on_failure = std::bind_front(&Futures::Note, this);
    runtime.hooks.safepoint.Add(std::bind_front(&Futures::CheckRun, this));
    runtime.hooks.engine_ending.Add(std::bind_front(&Futures::Report, this));
  }

  Outcome Spawn(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    if (const Space* space = m.runtime.confined_to) {
      return m.Raise(Formal(m, "permission_error", {Word(m, "spawn"), space->name()}),
                     "is not allowed in a restricted space, whose grants the future would outlive");
    }
    const Terms thunks{args[0]};
    Workers& workers = *threads_.workers;
    Mailbox& future = *m.runtime.New<Mailbox>(Kind::kFuture, SIZE_MAX);
    const Root handle(m, threads_.NewHandle(m, future));
    if (!workers.Start(m, *handle, thunks, kNil)) return kUnwind;
    workers.KeepPace(m);
    return *handle;
  }

  Outcome Await(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    Mailbox* future = Mailbox::Of(m, args[0], Kind::kFuture);
    if (future == nullptr) return kUnwind;
    if (!future->IsSettled()) return threads_.workers->WaitFor(m, *future);
    NoteAwaited(*future);
    return future->has_error() ? future->RaiseError(m) : future->ListOfTerms(m);
  }

  void Trace(Marker& marker) const override {
    for (const Mailbox* future : kept_) marker.Mark(future);
    marker.Mark(run_ender_);
  }

 private:
  // Further ones are only counted, so that a service whose futures fail does not grow.
  static constexpr size_t kMostKept = 1024;

  void NoteAwaited(Mailbox& future) {
    if (!std::exchange(future.is_unawaited_failure, false)) return;
    --count_;
    std::erase(kept_, &future);
    if (run_ender_ == &future) run_ender_ = nullptr;
  }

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
      runtime_.machine.RequestSafepoint();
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

    kept_.resize(std::min(kept_.size(), kMostShown));
    for (const Mailbox* future : kept_) {
      future->RaiseError(m);
      m.error.message += " (in a future that was never awaited)";
      ending_.ReportError(m);
    }
    if (count_ > kept_.size()) {
      Refuse(m, "unawaited_errors", {},
             absl::StrCat("futures that failed and were never awaited: ", count_, " in all"));
      ending_.ReportError(m);
    }
    kept_.clear();
    count_ = 0;
  }

  Runtime& runtime_;
  Threads& threads_;
  Ending& ending_;
  size_t count_ = 0;
  std::vector<Mailbox*> kept_;
  Mailbox* run_ender_ = nullptr;
};

Outcome IsSettled(Machine& m, const Term* args) {
  const Mailbox* future = Mailbox::Of(m, args[0], Kind::kFuture);
  return future == nullptr ? kUnwind : Bool(future->IsSettled());
}

Outcome Cancel(Threads& threads, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  Mailbox* future = Mailbox::Of(m, args[0], Kind::kFuture);
  if (future == nullptr) return kUnwind;
  if (future->IsSettled()) return kFalse;
  threads.workers->Cancel(*future);
  return kTrue;
}

}  // namespace

void InstallFutures(Seams& seams, Threads& threads) {
  Program& program = seams.program;
  auto& futures = seams.runtime.AddLazily<Futures>(seams.runtime, threads, seams.ending);
  program.AddBuiltin({.spelling = "__spawn",
                      .shown = "spawn",
                      .arity = 1,
                      .run = Method<&Futures::Spawn>(futures),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__await",
                      .shown = "await",
                      .arity = 1,
                      .run = Method<&Futures::Await>(futures),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__is-settled",
                      .shown = "settled?",
                      .arity = 1,
                      .run = IsSettled,
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__cancel",
                      .shown = "cancel",
                      .arity = 1,
                      .run = Method<Cancel>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
}

}  // namespace mj
