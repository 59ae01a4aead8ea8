// Waiting for a term: in a channel, or in a space.
#include <absl/container/node_hash_map.h>

#include "seams/spaces/spaces.h"
#include "seams/threads/builtins.h"
#include "seams/threads/mailbox.h"

namespace mj {
namespace {

using Kind = Mailbox::Kind;

// Its capacity, or () for none.
Term NewChannel(Machine& m, const Term* args) {
  const Term most = Deref(args[0]);
  if (most != kNil && (!IsInt(most) || IntValue(most) <= 0)) {
    return RaiseTypeError(m, "positive_integer", most);
  }
  const size_t capacity = most == kNil ? SIZE_MAX : IntValue(most);
  return std::make_shared<Mailbox>(m.runtime, Kind::kChannel, capacity)->NewHandle(m);
}

Term Send(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  if (channel == nullptr) return kLeave;
  if (IsCyclic(m, args[1])) return RaiseCyclic(m);
  const Root term(m, args[1]);
  const auto ready = [&] { return channel->closed || channel->terms.size() < channel->capacity; };
  if (Waiting::Of(m).Until(m, channel->writers, ready) == kLeave) return kLeave;
  if (channel->closed) {
    return m.Raise(Formal(m, "permission_error", {Word(m, "send"), Word(m, "closed_channel")}),
                   "is given a channel that is closed");
  }
  channel->terms.push_back(m.runtime.store.Intern(*term));
  Waiting::Of(m).WakeAll(channel->readers);
  return kTrue;
}

// (CHANNEL SECONDS)
Term Receive(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const auto channel = Mailbox::Of(m, args[0], Kind::kChannel);
  const auto deadline = channel != nullptr ? DeadlineArgument(m, Deref(args[1])) : std::nullopt;
  if (!deadline) return kLeave;
  const auto ready = [&] { return channel->closed || !channel->terms.empty(); };
  if (Waiting::Of(m).Until(m, channel->readers, ready, *deadline) == kLeave) return kLeave;
  if (channel->terms.empty()) return kFail;
  const Term term = Instantiate(m, channel->terms.front());
  channel->terms.pop_front();
  Waiting::Of(m).WakeAll(channel->writers);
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
  const auto deadline = DeadlineArgument(m, Deref(args[0]));
  if (!deadline) return kLeave;
  WaitList nobody;
  return Waiting::Of(m).Until(
             m, nobody, [] { return false; }, *deadline) == kLeave
             ? kLeave
             : kTrue;
}

class SpaceWaits final : public Extension {
 public:
  explicit SpaceWaits(Runtime&) {}

  // (SPACE THUNK SECONDS). Runs the thunk now and after each addition, until it answers. No other
  // thread runs meanwhile, so the thunk can take what it finds.
  Term Retry(Machine& m, const Term* args) {
    if (!m.at_rest) return m.Defer();
    Space* space = SpaceArgument(m, args[0]);
    const auto deadline = space != nullptr ? DeadlineArgument(m, args[2]) : std::nullopt;
    if (!deadline) return kLeave;
    const Root thunk(m, args[1]);
    while (true) {
      const Term answers = AllAnswersOf(m, *thunk);
      if (answers != kNil) return Replay(m, answers, CapturedBy(*thunk));
      Watch* watch = WatchOf(m, *space);
      if (watch == nullptr) return kLeave;
      const auto added = [watch, seen = watch->additions] { return watch->additions != seen; };
      const Term outcome =
          Waiting::Of(m).Until(m, watch->waiters, added, *deadline, space->foreign);
      if (outcome != kTrue) return outcome;
    }
  }

 private:
  struct Watch {
    uint64_t additions = 0;
    WaitList waiters;
  };

  Watch* WatchOf(Machine& m, Space& space) {
    const auto [entry, is_new] = watches_.try_emplace(&space);
    Watch* watch = &entry->second;
    const auto note = [watch](Machine& writer, const Spaces::Event& event) {
      if (!event.added) return true;
      ++watch->additions;
      Waiting::Of(writer).WakeAll(watch->waiters);
      return true;
    };
    if (!is_new) return watch;
    for (Space* read = &space; read != nullptr; read = read->parent) {
      if (m.runtime.Get<Spaces>().Watch(m, read, note) != 0) continue;
      if (read == &space) watches_.erase(&space);
      return nullptr;
    }
    return watch;
  }

  absl::node_hash_map<const Space*, Watch> watches_;
};

}  // namespace

void InstallChannels(Runtime& runtime) {
  AddThreadBuiltin(runtime, "channel", "__channel", 1, NewChannel);
  AddThreadBuiltin(runtime, "send", "__send", 2, Send);
  AddThreadBuiltin(runtime, "recv", "__receive", 2, Receive);
  AddThreadBuiltin(runtime, "channel-size", "__channel-size", 1, Size);
  AddThreadBuiltin(runtime, "channel-close", "__channel-close", 1, Close);
  AddThreadBuiltin(runtime, "sleep", "__sleep", 1, Sleep);
  AddBuiltinFor(runtime, "await-atom",
                {"__retry-on-additions", 3, Method<SpaceWaits, &SpaceWaits::Retry, 3>, Type::kAny,
                 Effect::kIo, Answers::kMany});
}

}  // namespace mj
