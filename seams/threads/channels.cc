// Waiting for a term: in a channel, or in a space.
#include "seams/spaces/spaces.h"
#include "seams/threads/builtins.h"
#include "seams/threads/mailbox.h"

namespace mj {
namespace {

using Kind = Mailbox::Kind;

// Its capacity, or () for none.
Term NewChannel(Machine& m, const Term* args) {
  const Term most = Plain(Deref(args[0]));
  if (most != kNil && (!IsInt(most) || IntValue(most) <= 0)) {
    return RaiseTypeError(m, "positive_integer", most);
  }
  const size_t capacity = most == kNil ? SIZE_MAX : IntValue(most);
  return m.runtime.New<Mailbox>(Kind::kChannel, capacity)->NewHandle(m);
}

Term Send(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  if (channel == nullptr) return kLeave;
  if (IsCyclic(m, args[1])) return RaiseCyclic(m);
  if (channel->closed) {
    return m.Raise(Formal(m, "permission_error", {Word(m, "send"), Word(m, "closed_channel")}),
                   "is given a channel that is closed");
  }
  if (channel->terms.size() >= channel->capacity) return Waiting::Of(m).Wait(m, channel->writers);
  channel->terms.push_back(m.runtime.store.Intern(args[1]));
  Waiting::Of(m).WakeOne(channel->readers);
  return kTrue;
}

// (CHANNEL SECONDS)
Term Receive(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  const auto deadline = channel != nullptr ? DeadlineArgument(m, 1) : std::nullopt;
  if (!deadline) return kLeave;
  if (channel->terms.empty()) {
    return channel->closed ? kFail : Waiting::Of(m).Wait(m, channel->readers, *deadline);
  }
  const Term term = Instantiate(m, channel->terms.front());
  channel->terms.pop_front();
  Waiting::Of(m).WakeOne(channel->writers);
  return term;
}

Term Size(Machine& m, const Term* args) {
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  return channel == nullptr ? kLeave : Int(std::ssize(channel->terms));
}

Term Close(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  if (channel == nullptr) return kLeave;
  channel->closed = true;
  Waiting::Of(m).WakeAll(channel->readers);
  Waiting::Of(m).WakeAll(channel->writers);
  return kTrue;
}

Term Sleep(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  if (Deref(args[0]) == kNil) return RaiseTypeError(m, "nonnegative_number", kNil);
  const auto deadline = DeadlineArgument(m, 0);
  if (!deadline) return kLeave;
  const Term outcome = Waiting::Of(m).Wait(m, WaitList(), *deadline);
  return outcome == kFail ? kTrue : outcome;
}

class SpaceWaits final : public Extension {
 public:
  explicit SpaceWaits(Runtime&) {}

  // (SPACE THUNK SECONDS). Runs the thunk now and after each addition, until it answers. No other
  // thread runs meanwhile, so the thunk can take what it finds.
  Term Retry(Machine& m, const Term* args) {
    if (!m.at_rest) return m.Defer();
    Space* space = SpaceArgument(m, args[0]);
    const auto deadline = space != nullptr ? DeadlineArgument(m, 2) : std::nullopt;
    if (!deadline) return kLeave;
    const Root name(m, args[0]);
    const Root thunk(m, args[1]);
    const Root time(m, m.args[2]);
    const Term answers = AllAnswersOf(m, *thunk);
    if (answers != kNil) return Replay(m, answers, CapturedBy(*thunk));

    if (!watches_.contains(space) && !StartWatching(m, *space)) return kLeave;
    // Another process's addition to a provider's space wakes nobody here, so look again soon.
    constexpr std::chrono::milliseconds kPollPeriod(20);
    Deadline wake = *deadline;
    for (const Space* read = space; read != nullptr; read = read->parent) {
      if (read->foreign) wake = std::min(wake, Scheduler::Clock::now() + kPollPeriod);
    }
    std::ranges::copy(std::array{*name, *thunk, *time}, m.args);
    const Term outcome = Waiting::Of(m).Wait(m, watches_.at(space).waiters, wake);
    return outcome == kFail && wake != *deadline ? m.Defer() : outcome;
  }

 private:
  struct Watch {
    WaitList waiters;
    std::vector<HandlerId> handlers;  // One for the space, and one for each of its parents.
  };

  // Returns false after raising.
  bool StartWatching(Machine& m, Space& space) {
    auto& spaces = m.runtime.Get<Spaces>();
    // A few idle watches stay, since a worker soon waits on its space again.
    constexpr size_t kMostIdle = 16;
    if (watches_.size() >= kMostIdle) {
      absl::erase_if(watches_, [&spaces](const auto& entry) {
        if (!entry.second.waiters.empty()) return false;
        StopWatching(spaces, entry.second);
        return true;
      });
    }
    Watch watch;
    const auto wake = [waiters = watch.waiters](Machine& writer, const Spaces::Event& event) {
      if (event.added) Waiting::Of(writer).WakeAll(waiters);
      return true;
    };
    for (Space* read = &space; read != nullptr; read = read->parent) {
      const HandlerId handler = spaces.Watch(m, read, wake);
      if (handler == 0) {
        StopWatching(spaces, watch);
        return false;
      }
      watch.handlers.push_back(handler);
    }
    watches_.emplace(&space, std::move(watch));
    return true;
  }

  static void StopWatching(Spaces& spaces, const Watch& watch) {
    for (const HandlerId handler : watch.handlers) spaces.Unwatch(handler);
  }

  absl::flat_hash_map<const Space*, Watch> watches_;
};

}  // namespace

void InstallChannels(Runtime& runtime) {
  AddThreadBuiltin(runtime, "channel", "__channel", 1, NewChannel);
  AddThreadBuiltin(runtime, "send", "__send", 2, Send);
  AddThreadBuiltin(runtime, "recv", "__receive", 2, Receive);
  AddThreadBuiltin(runtime, "channel-size", "__channel-size", 1, Size);
  AddThreadBuiltin(runtime, "channel-close", "__channel-close", 1, Close);
  AddThreadBuiltin(runtime, "sleep", "sleep", 1, Sleep);
  AddBuiltinFor(runtime, "await-atom",
                {"__retry-on-additions", 3, Method<SpaceWaits, &SpaceWaits::Retry, 3>, Type::kAny,
                 Effect::kIo, Answers::kMany});
}

}  // namespace mj
