// `hyperpose`. Its loops are in frontend/library/threads.metta.
#include "runtime/spaces/cursor.h"
#include "seams/install.h"
#include "seams/threads/builtins.h"
#include "seams/threads/workers.h"

namespace mj {
namespace {

using Kind = Mailbox::Kind;

// A branch waits once it is this far ahead of the reader.
constexpr size_t kMostUnread = 4096;

// Answers once and leaves a choice point, so that it hears when a cut or an error has passed.
class Supervision final : public Iterator {
 public:
  Supervision(Workers& workers, Mailbox& mailbox, Term handle)
      : workers_(workers), mailbox_(mailbox), handle_(handle) {}
  Item Next(Machine&) override { return {std::exchange(handle_, kFail)}; }
  void Abandon() override { workers_.Cancel(mailbox_); }
  void Trace(Marker& marker) const override {
    marker.Mark(&mailbox_);
    marker.Mark(handle_);
  }

 private:
  Workers& workers_;
  Mailbox& mailbox_;
  Term handle_;
};

// (THUNKS VARIABLES)
Term StartBranches(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  Workers& workers = Workers::Of(m);
  Mailbox& mailbox = *m.runtime.New<Mailbox>(Kind::kBranches, kMostUnread);
  const Term handle = workers.Start(m, mailbox, PartsOf(args[0]), args[1]);
  if (handle == kLeave) return kLeave;
  auto* supervision = m.runtime.New<Supervision>(workers, mailbox, handle);
  return OpenIterator(m, *supervision, {&kNone, 1}, /*whole=*/true);
}

// (HANDLE ANSWER). It never answers, which asks the job for its next.
Term Deliver(Machine& m, const Term* args) {
  Mailbox& mailbox = Mailbox::Behind(args[0]);
  if (mailbox.closed) return kFail;
  if (mailbox.terms.size() >= mailbox.capacity) {
    return m.at_rest ? Waiting::Of(m).Wait(m, mailbox.writers) : m.Defer();
  }
  if (IsCyclic(m, args[1])) return RaiseCyclic(m);
  mailbox.terms.push_back(m.runtime.store.Intern(args[1]));
  if (mailbox.kind == Kind::kBranches) Waiting::Of(m).WakeAll(mailbox.readers);
  return kFail;
}

// The answers that have come since the last time, or () when no more will.
Term TakeAnswers(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  Mailbox& mailbox = Mailbox::Behind(args[0]);
  if (mailbox.terms.empty() && !mailbox.IsSettled()) return Workers::Of(m).WaitFor(m, mailbox);
  if (mailbox.terms.empty() && mailbox.has_error()) return mailbox.RaiseError(m);
  Waiting::Of(m).WakeAll(mailbox.writers);
  const Term answers = mailbox.ListOfTerms(m);
  mailbox.terms.clear();
  return answers;
}

Term MayBranch(Machine& m, const Term* args) {
  const Term thunks = Deref(args[0]);
  return Bool(m.atomic == 0 && IsCons(thunks) && Deref(Tail(thunks)) != kNil);
}

// (FUNCTION LIST)
Term ThunksOf(Machine& m, const Term* args) {
  if (!IsList(args[1])) return RaiseBadArgument(m, 1, "Expression", args[1]);
  Terms thunks = PartsOf(args[1]);
  for (Term& thunk : thunks) thunk = m.Partial(args[0], m.List({thunk}));
  return m.List(thunks);
}

Term Cores(Machine&, const Term*) { return Int(CoreCount()); }
Term ThreadCount(Machine& m, const Term*) {
  return m.at_rest ? Int(1 + Workers::Of(m).jobs()) : m.Defer();
}

}  // namespace

void InstallThreads(Runtime& runtime) {
  AddBuiltinFor(runtime, "hyperpose",
                {"__start-branches", 2, StartBranches, Type::kAny, Effect::kIo, Answers::kMany});
  AddThreadBuiltin(runtime, "hyperpose", "__may-branch", 1, MayBranch);
  AddThreadBuiltin(runtime, "hyperpose", "__thunks-of", 2, ThunksOf);
  AddThreadBuiltin(runtime, "hyperpose", "__deliver", 2, Deliver);
  AddThreadBuiltin(runtime, "hyperpose", "__take-answers", 1, TakeAnswers);
  AddThreadBuiltin(runtime, "cpu-count", "__cpu-count", 0, Cores);
  AddThreadBuiltin(runtime, "thread-count", "__thread-count", 0, ThreadCount);
  InstallFutures(runtime);
  InstallChannels(runtime);
  InstallMutexes(runtime);
}

}  // namespace mj
