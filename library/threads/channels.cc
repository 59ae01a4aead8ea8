// Waiting for a term: in a channel, or in a space.
#include "library/threads/threads.h"

namespace mj {
namespace {

using Kind = Mailbox::Kind;

// Its capacity, or () for none.
Outcome NewChannel(Threads& threads, Machine& m, const Term* args) {
  const Term most = Plain(Deref(args[0]));
  if (most != kNil && (!IsInt(most) || IntValue(most) <= 0)) {
    return RaiseTypeError(m, "positive_integer", most);
  }
  const size_t capacity = most == kNil ? SIZE_MAX : IntValue(most);
  return threads.NewHandle(m, *m.runtime.New<Mailbox>(Kind::kChannel, capacity));
}

Outcome Send(Threads& threads, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  if (channel == nullptr) return kUnwind;
  if (IsCyclic(m, args[1])) return RaiseCyclic(m);
  if (channel->closed) {
    return m.Raise(Formal(m, "permission_error", {Word(m, "send"), Word(m, "closed_channel")}),
                   "is given a channel that is closed");
  }
  if (channel->terms.size() >= channel->capacity) return threads.waiting->Wait(m, channel->writers);
  channel->terms.push_back(m.runtime.store.Intern(args[1]));
  threads.waiting->WakeOne(channel->readers);
  return kTrue;
}

// (CHANNEL SECONDS)
Outcome Receive(Threads& threads, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  const auto deadline = channel != nullptr ? DeadlineArgument(m, 1) : std::nullopt;
  if (!deadline) return kUnwind;
  if (channel->terms.empty()) {
    return channel->closed ? kFail : threads.waiting->Wait(m, channel->readers, *deadline);
  }
  const Term term = Instantiate(m, channel->terms.front());
  channel->terms.pop_front();
  threads.waiting->WakeOne(channel->writers);
  return term;
}

Outcome Size(Machine& m, const Term* args) {
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  return channel == nullptr ? kUnwind : Int(std::ssize(channel->terms));
}

Outcome Close(Threads& threads, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  if (channel == nullptr) return kUnwind;
  channel->closed = true;
  threads.waiting->WakeAll(channel->readers);
  threads.waiting->WakeAll(channel->writers);
  return kTrue;
}

Outcome Sleep(Threads& threads, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  if (Deref(args[0]) == kNil) return RaiseTypeError(m, "nonnegative_number", kNil);
  const auto deadline = DeadlineArgument(m, 0);
  if (!deadline) return kUnwind;
  const Outcome outcome = threads.waiting->Wait(m, WaitList(), *deadline);
  return outcome == kFail ? kTrue : outcome;
}

class SpaceWaits final : public Extension {
 public:
  SpaceWaits(Watchers& watchers, Lazy<Waiting>& waiting) : watchers_(watchers), waiting_(waiting) {}

  // (SPACE THUNK SECONDS). Runs the thunk now and after each addition, until it answers. No other
  // thread runs meanwhile, so the thunk can take what it finds.
  Outcome Retry(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    Space* space = SpaceArgument(m, args[0]);
    const auto deadline = space != nullptr ? DeadlineArgument(m, 2) : std::nullopt;
    if (!deadline) return kUnwind;
    const Root name(m, args[0]);
    const Root thunk(m, args[1]);
    const Root time(m, m.args[2]);
    const Outcome answers = AllAnswersOf(m, *thunk);
    if (answers != kNil) return Replay(m, answers, CapturedBy(*thunk));

    if (!watches_.contains(space) && !StartWatching(m, *space)) return kUnwind;
    // Another process's addition to a provider's space wakes nobody here, so look again soon.
    constexpr std::chrono::milliseconds kPollPeriod(20);
    Deadline wake = *deadline;
    for (const Space* read = space; read != nullptr; read = read->parent) {
      if (read->foreign) wake = std::min(wake, Scheduler::Clock::now() + kPollPeriod);
    }
    std::ranges::copy(std::array{*name, *thunk, *time}, m.args);
    const Outcome outcome = waiting_->Wait(m, watches_.at(space).waiters, wake);
    return outcome == kFail && wake != *deadline ? m.Defer() : outcome;
  }

 private:
  struct Watch {
    WaitList waiters;
    std::vector<HandlerId> handlers;  // One for the space, and one for each of its parents.
  };

  // Returns false after raising.
  bool StartWatching(Machine& m, Space& space) {
    // A few idle watches stay, since a worker soon waits on its space again.
    constexpr size_t kMostIdle = 16;
    if (watches_.size() >= kMostIdle) {
      absl::erase_if(watches_, [this](const auto& entry) {
        if (!entry.second.waiters.empty()) return false;
        StopWatching(entry.second);
        return true;
      });
    }
    Watch watch;
    const auto wake = [this, waiters = watch.waiters](Machine&, const AtomEvent& event) {
      if (event.added) waiting_->WakeAll(waiters);
      return true;
    };
    for (Space* read = &space; read != nullptr; read = read->parent) {
      const HandlerId handler = watchers_.Add(m, read, wake);
      if (handler == 0) {
        StopWatching(watch);
        return false;
      }
      watch.handlers.push_back(handler);
    }
    watches_.emplace(&space, std::move(watch));
    return true;
  }

  void StopWatching(const Watch& watch) {
    for (const HandlerId handler : watch.handlers) watchers_.Remove(handler);
  }

  Watchers& watchers_;
  Lazy<Waiting>& waiting_;
  absl::flat_hash_map<const Space*, Watch> watches_;
};

}  // namespace

void InstallChannels(Seams& seams, Threads& threads) {
  Program& program = seams.program;
  auto& waits = seams.runtime.Add<SpaceWaits>(seams.router.watchers, threads.waiting);
  program.AddBuiltin({.spelling = "__channel",
                      .shown = "channel",
                      .arity = 1,
                      .run = Method<NewChannel>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__send",
                      .shown = "send",
                      .arity = 2,
                      .run = Method<Send>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__receive",
                      .shown = "recv",
                      .arity = 2,
                      .run = Method<Receive>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__channel-size",
                      .shown = "channel-size",
                      .arity = 1,
                      .run = Size,
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__channel-close",
                      .shown = "channel-close",
                      .arity = 1,
                      .run = Method<Close>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "sleep",
                      .arity = 1,
                      .run = Method<Sleep>(threads),
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__retry-on-additions",
                      .shown = "await-atom",
                      .arity = 3,
                      .run = Method<&SpaceWaits::Retry>(waits),
                      .effect = Effect::kIo,
                      .answers = Answers::kMany});
}

}  // namespace mj
