// `hyperpose`. Its loops are in threads.metta.
#include "library/threads/threads.h"
#include "runtime/machine/cursor.h"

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
  Item Next(Machine&) override {
    return {handle_ != kNone ? std::exchange(handle_, kNone) : kFail};
  }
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
Outcome StartBranches(Threads& threads, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  Workers& workers = *threads.workers;
  Mailbox& mailbox = *m.runtime.New<Mailbox>(Kind::kBranches, kMostUnread);
  const Term handle = threads.NewHandle(m, mailbox);
  if (!workers.Start(m, handle, PartsOf(args[0]), args[1])) return kUnwind;
  auto* supervision = m.runtime.New<Supervision>(workers, mailbox, handle);
  return OpenIterator(m, *supervision, {&kNone, 1}, /*whole=*/true);
}

// (HANDLE ANSWER). It never answers, which asks the job for its next.
Outcome Deliver(Threads& threads, Machine& m, const Term* args) {
  Mailbox& mailbox = Mailbox::Behind(args[0]);
  if (mailbox.closed) return kFail;
  if (mailbox.terms.size() >= mailbox.capacity) {
    return m.at_safepoint ? threads.waiting->Wait(m, mailbox.writers) : m.Defer();
  }
  if (IsCyclic(m, args[1])) return RaiseCyclic(m);
  mailbox.terms.push_back(m.runtime.store.Intern(args[1]));
  if (mailbox.kind == Kind::kBranches) threads.waiting->WakeAll(mailbox.readers);
  return kFail;
}

// The answers that have come since the last time, or () when no more will.
Outcome TakeAnswers(Threads& threads, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  Mailbox& mailbox = Mailbox::Behind(args[0]);
  if (mailbox.terms.empty() && !mailbox.IsSettled()) return threads.workers->WaitFor(m, mailbox);
  if (mailbox.terms.empty() && mailbox.has_error()) return mailbox.RaiseError(m);
  threads.waiting->WakeAll(mailbox.writers);
  const Term answers = mailbox.ListOfTerms(m);
  mailbox.terms.clear();
  return answers;
}

Outcome MayBranch(Machine& m, const Term* args) {
  const Term thunks = Deref(args[0]);
  return Bool(m.atomic == 0 && IsCons(thunks) && Deref(Tail(thunks)) != kNil);
}

// (FUNCTION LIST)
Outcome ThunksOf(Machine& m, const Term* args) {
  if (!IsList(args[1])) return RaiseBadArgument(m, 1, "Expression", args[1]);
  Terms thunks = PartsOf(args[1]);
  for (Term& thunk : thunks) thunk = m.Partial(args[0], m.List({thunk}));
  return m.List(thunks);
}

Outcome Cores(Machine&, const Term*) { return Int(CoreCount()); }
Outcome ThreadCount(Threads& threads, Machine& m, const Term*) {
  return m.at_safepoint ? Int(1 + threads.workers->jobs()) : m.Defer();
}

// The elements of a computed list are evaluated, as if they had been written.
Node* Hyperpose(ShippedFiles* shipped, Function* hyperpose, Function* thunks_of, Translator& t,
                Arguments a) {
  shipped->LoadBuiltins("threads");
  if (Terms branches; Elements(a[0], branches) == kNil) {
    ir::Nodes thunks;
    for (const Term branch : branches) thunks.push_back(Thunk(t, branch));
    return Call(t, hyperpose, {t.arena.List(thunks)});
  }
  const Term parameters = t.m.runtime.store.List(std::array{Slot(0)});
  const Equation evaluate{parameters, Written(t, "eval", {Slot(0)}), t.origin.top, t.scope.library};
  const Term name = t.context.anonymous
                        .Get(Function::Kind::kEquations, t.scope, evaluate, /*applies=*/false,
                             /*from_eval=*/false)
                        .name;
  return Call(t, hyperpose, {Call(t, thunks_of, {t.Value(name), t.Expression(a[0])})});
}

}  // namespace

void InstallBranches(Seams& seams, Threads& threads) {
  Program& program = seams.program;
  program.AddBuiltin({.spelling = "__start-branches",
                      .shown = "hyperpose",
                      .arity = 2,
                      .run = Method<StartBranches>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kMany});
  program.AddBuiltin({.spelling = "__may-branch",
                      .shown = "hyperpose",
                      .arity = 1,
                      .run = MayBranch,
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  Function* thunks_of = &program.AddBuiltin({.spelling = "__thunks-of",
                                             .shown = "hyperpose",
                                             .arity = 2,
                                             .run = ThunksOf,
                                             .effect = Effect::kIo,
                                             .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__deliver",
                      .shown = "hyperpose",
                      .arity = 2,
                      .run = Method<Deliver>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__take-answers",
                      .shown = "hyperpose",
                      .arity = 1,
                      .run = Method<TakeAnswers>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__cpu-count",
                      .shown = "cpu-count",
                      .run = Cores,
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__thread-count",
                      .shown = "thread-count",
                      .run = Method<ThreadCount>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  Function* hyperpose = &program.Declare("__hyperpose", 1);
  seams.forms.Add(
      {.name = "hyperpose",
       .arguments = 1,
       .translate = std::bind_front(Hyperpose, &seams.frontend.shipped, hyperpose, thunks_of)});
}

}  // namespace mj
