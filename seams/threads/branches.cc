// `hyperpose` and futures. Their loops are in frontend/library/threads.metta.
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
  Supervision(Workers& workers, std::shared_ptr<Mailbox> mailbox, Term handle)
      : workers_(workers), mailbox_(std::move(mailbox)), handle_(handle) {}
  Item Next(Machine&) override { return {std::exchange(handle_, kFail)}; }
  void Abandon() override { workers_.Cancel(*std::exchange(mailbox_, nullptr)); }
  void Trace(Marker& marker) const override { marker.Mark(handle_); }

 private:
  Workers& workers_;
  std::shared_ptr<Mailbox> mailbox_;
  Term handle_;
};

// Returns the mailbox's handle.
Term StartJobs(Machine& m, const std::shared_ptr<Mailbox>& mailbox, const Terms& thunks,
               Term variables) {
  if (std::ranges::any_of(thunks, [&m](Term t) { return IsCyclic(m, t); })) return RaiseCyclic(m);
  const Term handle = mailbox->NewHandle(m);
  for (const Term thunk : thunks) {
    mailbox->jobs.push_back(m.runtime.store.Intern(m.List({handle, thunk, variables})));
  }
  return m.runtime.Get<Workers>().Start(m, mailbox) ? handle : kLeave;
}

// (THUNKS VARIABLES)
Term StartBranches(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const auto mailbox = std::make_shared<Mailbox>(m.runtime, Kind::kBranches, kMostUnread);
  mailbox->starter = &m;
  const Term handle = StartJobs(m, mailbox, PartsOf(args[0]), args[1]);
  if (handle == kLeave) return kLeave;
  auto* supervision = m.runtime.New<Supervision>(m.runtime.Get<Workers>(), mailbox, handle);
  return OpenIterator(m, *supervision, {&kNone, 1}, /*whole=*/true);
}

Term Spawn(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  if (const Space* space = m.runtime.confined_to) {
    return m.Raise(Formal(m, "permission_error", {Word(m, "spawn"), space->name()}),
                   "is not allowed in a restricted space, whose grants the future would outlive");
  }
  const Terms thunks{args[0]};
  return StartJobs(m, std::make_shared<Mailbox>(m.runtime, Kind::kFuture, SIZE_MAX), thunks, kNil);
}

// (HANDLE ANSWER). It never answers, which asks the job for its next.
Term Deliver(Machine& m, const Term* args) {
  Mailbox& mailbox = Mailbox::Behind(args[0]);
  if (mailbox.closed) return kFail;
  if (IsCyclic(m, args[1])) return RaiseCyclic(m);
  const bool is_full = mailbox.terms.size() >= mailbox.capacity;
  if (is_full && !m.at_rest) return m.Defer();
  mailbox.terms.push_back(m.runtime.store.Intern(args[1]));
  if (mailbox.kind == Kind::kBranches) Waiting::Of(m).WakeAll(mailbox.readers);
  if (!is_full) return kFail;
  const auto has_room = [&] { return mailbox.terms.size() < mailbox.capacity; };
  return Waiting::Of(m).Until(m, mailbox.writers, has_room) == kLeave ? kLeave : kFail;
}

Term ListOf(Machine& m, const std::deque<Term>& stored) {
  Term list = kNil;
  for (size_t i = stored.size(); i-- > 0;) list = m.Cons(Instantiate(m, stored[i]), list);
  return list;
}

// The answers that have come since the last time, or () when no more will.
Term TakeAnswers(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const auto mailbox = Mailbox::Behind(args[0]).shared_from_this();
  const auto ready = [&] {
    return !mailbox->terms.empty() || mailbox->unfinished == 0 || mailbox->closed;
  };
  if (Waiting::Of(m).Until(m, mailbox->readers, ready) == kLeave) return kLeave;
  if (mailbox->terms.empty() && mailbox->has_error()) return mailbox->RaiseError(m);
  Waiting::Of(m).WakeAll(mailbox->writers);
  return ListOf(m, std::exchange(mailbox->terms, {}));
}

Term Await(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const auto future = Mailbox::Of(m, args[0], Kind::kFuture);
  if (future == nullptr) return kLeave;
  const auto ended = [&] { return future->unfinished == 0 || future->closed; };
  if (Waiting::Of(m).Until(m, future->readers, ended) == kLeave) return kLeave;
  m.runtime.Get<Workers>().NoteAwaited(*future);
  return future->has_error() ? future->RaiseError(m) : ListOf(m, future->terms);
}

Term IsSettled(Machine& m, const Term* args) {
  const auto future = Mailbox::Of(m, args[0], Kind::kFuture);
  return future == nullptr ? kLeave : Bool(future->unfinished == 0 || future->closed);
}

Term Cancel(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const auto future = Mailbox::Of(m, args[0], Kind::kFuture);
  if (future == nullptr) return kLeave;
  if (future->unfinished == 0 || future->closed) return kFalse;
  m.runtime.Get<Workers>().Cancel(*future);
  return kTrue;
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

Term Cores(Machine&, const Term*) { return Int(Workers::Cores()); }
Term ThreadCount(Machine& m, const Term*) {
  return m.at_rest ? Int(1 + Waiting::Of(m).jobs()) : m.Defer();
}

}  // namespace

void InstallThreads(Runtime& runtime) {
  AddBuiltinFor(runtime, "hyperpose",
                {"__start-branches", 2, StartBranches, Type::kAny, Effect::kIo, Answers::kMany});
  AddThreadBuiltin(runtime, "hyperpose", "__may-branch", 1, MayBranch);
  AddThreadBuiltin(runtime, "hyperpose", "__thunks-of", 2, ThunksOf);
  AddThreadBuiltin(runtime, "hyperpose", "__deliver", 2, Deliver);
  AddThreadBuiltin(runtime, "hyperpose", "__take-answers", 1, TakeAnswers);
  AddThreadBuiltin(runtime, "spawn", "__spawn", 1, Spawn);
  AddThreadBuiltin(runtime, "await", "__await", 1, Await);
  AddThreadBuiltin(runtime, "settled?", "__is-settled", 1, IsSettled);
  AddThreadBuiltin(runtime, "cancel", "__cancel", 1, Cancel);
  AddThreadBuiltin(runtime, "cpu-count", "__cpu-count", 0, Cores);
  AddThreadBuiltin(runtime, "thread-count", "__thread-count", 0, ThreadCount);
  InstallChannels(runtime);
  InstallMutexes(runtime);
}

}  // namespace mj
