// The Redis plugin's functions, and its spaces as providers. See docs/databases.md.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "plugins/redis/space.h"

namespace plugin::redis {
namespace {

struct State {
  // Null unless it is open.
  Space* Find(const std::string& name) const {
    const auto known = spaces.find(name);
    const auto space = known != spaces.end() ? known->second.lock() : nullptr;
    return space != nullptr ? *space : nullptr;
  }

  mj_module* module;
  std::map<std::string, std::weak_ptr<Space*>> spaces;
  std::set<std::string> followed;
  bool sees_forms = false;
};

mj_term Open(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  const std::string host = Text(e, args[1], 2, "String");
  int64_t port = 0;
  if (!mj->get_integer(e, args[2], 3, &port)) return MJ_ERROR;
  if (port < 1 || port > UINT16_MAX) return mj->bad_argument(e, 3, "Port", args[2]);
  if (!name.starts_with('&')) return mj->bad_argument(e, 1, "SpaceName", args[0]);
  auto* space = new Space(name, host, static_cast<int>(port));
  const std::weak_ptr<Space*> opened = space->self;
  mj_provider provider = ProviderOf(space);
  provider.holds_rules = true;
  provider.delivery = "at-most-once";
  provider.order = "ordered";
  if (!mj->provide(state.module, name.c_str(), false, &provider)) return MJ_ERROR;
  state.spaces[name] = opened;
  // A damaged space opens, so that it can be cleared. Reading it raises.
  const bool ready = mj->load_rules(e, Symbol(e, name)) || space->is_damaged();
  return ready ? mj->boolean(e, true) : MJ_ERROR;
}

mj_term Close(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  state.spaces.erase(name);
  state.followed.erase(name);
  return mj->withdraw(state.module, name.c_str(), false) ? mj->boolean(e, true) : MJ_ERROR;
}

// Fetches changes, and compiles the space's rules again if they may be among them.
void Listen(mj_engine* e, const std::string& name, Space& space, double seconds) {
  if (!space.pending.empty()) return;
  bool complete = false;
  try {
    complete = space.FetchChanges(e, seconds);
  } catch (Failure& failure) {
    failure.message = "for `" + name + "` " + failure.message;
    throw;
  }
  const auto is_rule = [](const Space::Change& change) {
    return change.atom.starts_with("(= ") || change.atom.starts_with("(: ");
  };
  if ((!complete || std::ranges::any_of(space.pending, is_rule)) &&
      !mj->load_rules(e, Symbol(e, name))) {
    throw Failure{};
  }
  if (complete) return;
  throw Failure{"redis_events_lost",
                "has missed changes to `" + name +
                    "`, since the server keeps only about the last 10,000; read the space again "
                    "to catch up"};
}

// (redis-events! SPACE SECONDS)
mj_term Events(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  double seconds = 0;
  if (!mj->get_real(e, args[1], 2, &seconds)) return MJ_ERROR;
  if (!(seconds >= 0)) return mj->bad_argument(e, 2, "Duration", args[1]);
  Space* space = state.Find(name);
  if (space == nullptr) return mj->bad_argument(e, 1, "RedisSpace", args[0]);
  Listen(e, name, *space, seconds);
  std::vector<Space::Change> changes;
  for (; space != nullptr && !space->pending.empty(); space = state.Find(name)) {
    const Space::Change& change = changes.emplace_back(std::move(space->pending.front()));
    space->pending.pop_front();
    if (!mj->announce(e, Symbol(e, name), Decode(e, change.atom), change.added)) return MJ_ERROR;
  }
  std::vector<mj_term> told;
  for (const auto& [atom, added] : changes) {
    told.push_back(Expression(e, {Symbol(e, added ? "added" : "removed"), Decode(e, atom)}));
  }
  return Expression(e, told);
}

// As a rewriter, which is run before each form and here changes none.
mj_term DeliverEvents(mj_engine* e, void* data, mj_term, bool runs) {
  State& state = *static_cast<State*>(data);
  if (!runs) return MJ_NO_ANSWER;
  for (const std::string& name : std::set(state.followed)) {
    if (state.followed.contains(name)) {
      const std::array args{Symbol(e, name), mj->integer(e, 0)};
      if (Guarded<State, Events>(e, data, args.data()) == MJ_ERROR) return MJ_ERROR;
    }
  }
  return MJ_NO_ANSWER;
}

// (redis-follow! SPACE)
mj_term Follow(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  if (state.Find(name) == nullptr) return mj->bad_argument(e, 1, "RedisSpace", args[0]);
  if (!state.sees_forms && !mj->define_rewriter(state.module, &state, DeliverEvents))
    return MJ_ERROR;
  state.sees_forms = true;
  state.followed.insert(name);
  return mj->boolean(e, true);
}

bool Install(const mj_api* api, mj_engine*, mj_module* module, void** data) {
  mj = api;
  auto* state = new State{module};
  *data = state;
  const auto define = [&](const char* name, uint32_t arity, auto call) {
    const mj_function function{name, arity, nullptr, MJ_IO, MJ_RUNS, MJ_GRANT_NETWORK, state, call};
    return mj->define(module, &function);
  };
  if (define("redis-open!", 3, Guarded<State, Open>) &&
      define("redis-close!", 1, Guarded<State, Close>) &&
      define("redis-follow!", 1, Guarded<State, Follow>) &&
      define("redis-events!", 2, Guarded<State, Events>)) {
    return true;
  }
  delete state;
  return false;
}

}  // namespace
}  // namespace plugin::redis

extern "C" MJ_EXPORT const mj_extension mj_plugin = {
    MJ_THIS_ABI, .name = "redis", .version = "1.0", .install = plugin::redis::Install,
    .uninstall = [](void* data) { delete static_cast<plugin::redis::State*>(data); }};
