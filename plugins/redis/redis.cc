// A space on a Redis server, which many processes can share. See docs/databases.md.
#include <hiredis/hiredis.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <map>
#include <memory>
#include <set>

#include "plugins/redis/scripts.h"
#include "plugins/support.h"

namespace plugin::redis {
namespace {

using Words = std::vector<std::string>;
using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

constexpr time_t kPatienceSeconds = 30;
constexpr size_t kIndexedElements = 6;

std::string TextOf(const redisReply* reply) {
  return reply->str != nullptr ? std::string(reply->str, reply->len) : "";
}

double Now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

// hiredis writes without MSG_NOSIGNAL, and a dead server must not end the process.
class QuietPipe {
 public:
  QuietPipe() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  ~QuietPipe() {
    const timespec at_once{};
    if (sigismember(&before_, SIGPIPE) == 0) sigtimedwait(&pipe_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

// A command that fails is never sent again, since it may have run. The next one reconnects.
class Connection {
 public:
  Connection(std::string host, int port) : host_(std::move(host)), port_(port) {}

  Reply Send(const Words& words) {
    const QuietPipe quiet;
    if (context_ == nullptr) {
      const timeval patience{kPatienceSeconds, 0};
      context_.reset(redisConnectWithTimeout(host_.c_str(), port_, patience));
      if (context_ == nullptr || context_->err != 0) Lose();
      redisSetTimeout(context_.get(), patience);
    }
    std::vector<const char*> starts;
    std::vector<size_t> sizes;
    for (const std::string& word : words)
      starts.push_back(word.data()), sizes.push_back(word.size());
    Reply reply(static_cast<redisReply*>(redisCommandArgv(
                    context_.get(), static_cast<int>(words.size()), starts.data(), sizes.data())),
                freeReplyObject);
    if (reply == nullptr) Lose();
    if (reply->type == REDIS_REPLY_ERROR) {
      throw Failure{"redis_error", "is refused by " + Server() + ": " + TextOf(reply.get())};
    }
    return reply;
  }

  std::string Server() const {
    return "the Redis server at " + host_ + ":" + std::to_string(port_);
  }

 private:
  [[noreturn]] void Lose() {
    const std::string why = context_ != nullptr ? context_->errstr : "out of memory";
    context_.reset();
    throw Failure{"redis_error", "cannot reach " + Server() + ": " + why, MJ_TRANSPORT};
  }

  std::string host_;
  int port_;
  std::unique_ptr<redisContext, decltype(&redisFree)> context_{nullptr, redisFree};
};

// The indexes of an expression's size and of its ground elements. Returns whether a ground atom
// that is in them all must unify with it.
bool AddPartIndexes(mj_engine* e, mj_term expression, Words& indexes) {
  const std::vector<mj_term> parts = Elements(expression);
  const std::string size = std::to_string(parts.size());
  indexes.push_back(size);
  std::set<mj_term> variables;
  bool exact = true;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (const auto key = i < kIndexedElements ? KeyOf(e, parts[i]) : std::nullopt) {
      indexes.push_back(size + ":" + std::to_string(i) + ":" + *key);
    } else {
      exact &= mj->kind(parts[i]) == MJ_VARIABLE && variables.insert(parts[i]).second;
    }
  }
  return exact;
}

// Every atom is in `=TEXT`, and in `open` or `ground`. A ground expression is also in `SIZE`, and
// in `SIZE:POSITION:TEXT` for each of its first elements.
Words IndexesOf(mj_engine* e, mj_term atom, const std::string& text) {
  const bool ground = mj->is_ground(e, atom);
  Words indexes{"=" + text, ground ? "ground" : "open"};
  if (ground && mj->kind(atom) == MJ_EXPRESSION) AddPartIndexes(e, atom, indexes);
  return indexes;
}

class Space final : public Backend {
 public:
  Space(const std::string& name, std::string host, int port)
      : connection_(std::move(host), port), prefix_("metta:{" + name + "}:") {
    uint64_t random = 0;
    if (getentropy(&random, sizeof random) != 0) throw std::runtime_error("no random numbers");
    writer_ = std::to_string(random);
    const Reply opened = Run(kOpen, {std::string(kLayout)});
    if (const std::string layout = TextOf(opened->element[0]); layout != kLayout) {
      throw Failure{"redis_error", "finds `" + name + "` in layout " + layout + " on " +
                                       connection_.Server() + ", and reads layout " +
                                       std::string(kLayout)};
    }
    last_event_ = TextOf(opened->element[1]);
  }

  std::unique_ptr<Rows> Match(mj_engine* e, mj_term pattern, size_t limit) override {
    Words indexes;
    bool exact = true;
    if (const auto key = KeyOf(e, pattern)) {
      indexes.push_back("=" + *key);
    } else if (mj->kind(pattern) == MJ_EXPRESSION) {
      exact = AddPartIndexes(e, pattern, indexes);
    } else {
      indexes.push_back("ground");
      exact = mj->kind(pattern) == MJ_VARIABLE;
    }
    return std::make_unique<Pages>(*this, std::move(indexes), exact, exact ? limit : SIZE_MAX);
  }

  void Add(mj_engine* e, const mj_term* atoms, size_t count) override {
    Words words{writer_};
    for (size_t i = 0; i < count; ++i) {
      const Words indexes = IndexesOf(e, atoms[i], words.emplace_back(Encode(e, atoms[i])));
      words.push_back(std::to_string(indexes.size()));
      words.insert(words.end(), indexes.begin(), indexes.end());
    }
    Run(kAdd, words);
  }

  bool Remove(mj_engine* e, mj_term atom) override {
    const std::string text = Encode(e, atom);
    Words words = IndexesOf(e, atom, text);
    words.insert(words.begin(), {writer_, text});
    return Run(kRemove, words)->integer == 1;
  }

  void Clear() override { Run(kClear, {writer_}); }

  struct Change {
    std::string atom;
    bool added;
  };
  // The next change by another writer, if one comes by the deadline.
  std::optional<Change> NextChange(double deadline) {
    while (true) {
      const double wait = std::min(deadline - Now(), kPatienceSeconds / 2.0);
      Words words{"XREAD", "COUNT", "1", "STREAMS", prefix_ + "events", last_event_};
      if (wait > 0) {
        words.insert(words.begin() + 1,
                     {"BLOCK", std::to_string(static_cast<int>(wait * 1000) + 1)});
      }
      const Reply reply = connection_.Send(words);
      if (reply->elements == 0 && wait <= 0) return std::nullopt;
      if (reply->elements == 0) continue;
      const redisReply* event = reply->element[0]->element[1]->element[0];
      last_event_ = TextOf(event->element[0]);
      const redisReply* fields = event->element[1];
      if (fields->elements == 4 && TextOf(fields->element[1]) != writer_) {
        return Change{TextOf(fields->element[3]), TextOf(fields->element[2]) == "add"};
      }
    }
  }

  // Expires with this, which a watcher may close.
  const std::shared_ptr<Space*> self = std::make_shared<Space*>(this);

 private:
  // A query. The server keeps for it the atoms that are removed before it has reached them.
  class Pages final : public Rows {
   public:
    Pages(Space& space, Words indexes, bool exact, size_t limit)
        : space_(space),
          name_(space.writer_ + ":" + std::to_string(++space.queries_)),
          indexes_(std::move(indexes)),
          exact_(exact) {
      const bool suffices = limit != 0 && limit <= kFirstPage;
      Read("0", "", suffices ? limit : kFirstPage, suffices ? std::to_string(limit) : "-1");
    }
    ~Pages() override {
      try {
        if (!Reached().empty() && !failed_) space_.Run(kAbandon, {name_});
      } catch (...) {
        // Its lease runs out.
      }
    }

    Row Next(mj_engine* e) override {
      while (given_ == page_->elements) {
        if (Reached().empty()) return {};
        failed_ = true;
        Read(Reached(), TextOf(page_->element[1]), std::min(2 * count_, kLargestPage), "-1");
        failed_ = false;
      }
      const std::string text = TextOf(page_->element[given_++]);
      return {Decode(e, std::string_view(text).substr(1)), exact_ && text[0] == '+'};
    }

   private:
    static constexpr size_t kFirstPage = 128;
    static constexpr size_t kLargestPage = 4096;

    std::string Reached() const { return TextOf(page_->element[0]); }
    void Read(std::string after, std::string last, size_t count, std::string enough) {
      Words words{name_, std::move(after), std::move(last), std::to_string(count),
                  std::move(enough)};
      words.insert(words.end(), indexes_.begin(), indexes_.end());
      page_ = space_.Run(kMatch, std::move(words));
      count_ = count;
      given_ = 2;
    }

    Space& space_;
    std::string name_;
    Words indexes_;
    bool exact_;
    bool failed_ = false;
    Reply page_{nullptr, freeReplyObject};
    size_t count_ = 0;
    size_t given_ = 0;
  };

  Reply Run(std::string_view script, Words words) {
    words.insert(words.begin(), {"EVAL", std::string(script), "1", prefix_ + "layout", prefix_});
    return connection_.Send(words);
  }

  Connection connection_;
  std::string prefix_;
  std::string writer_;
  std::string last_event_;
  uint64_t queries_ = 0;
};

struct State {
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
  return mj->boolean(e, true);
}

mj_term Close(mj_engine* e, State& state, const mj_term* args) {
  const std::string name = Text(e, args[0], 1, "Symbol");
  state.spaces.erase(name);
  state.followed.erase(name);
  return mj->withdraw(state.module, name.c_str(), false) ? mj->boolean(e, true) : MJ_ERROR;
}

// (redis-events! SPACE SECONDS)
mj_term Events(mj_engine* e, State& state, const mj_term* args) {
  constexpr size_t kMostAtOnce = 1000;
  const std::string name = Text(e, args[0], 1, "Symbol");
  double seconds = 0;
  if (!mj->get_real(e, args[1], 2, &seconds)) return MJ_ERROR;
  if (!(seconds >= 0)) return mj->bad_argument(e, 2, "Duration", args[1]);
  if (state.spaces[name].expired()) return mj->bad_argument(e, 1, "RedisSpace", args[0]);
  std::vector<Space::Change> changes;
  while (changes.size() < kMostAtOnce && !state.spaces[name].expired()) {
    Space& space = **state.spaces[name].lock();
    std::optional<Space::Change> change;
    try {
      change = space.NextChange(changes.empty() ? Now() + seconds : 0);
    } catch (Failure& failure) {
      failure.message = "for `" + name + "` " + failure.message;
      throw;
    }
    if (!change) break;
    if (!mj->announce(e, Symbol(e, name), Decode(e, change->atom), change->added)) return MJ_ERROR;
    changes.push_back(std::move(*change));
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
  if (state.spaces[name].expired()) return mj->bad_argument(e, 1, "RedisSpace", args[0]);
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
