#include "plugins/redis/space.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "plugins/redis/scripts.h"

namespace plugin::redis {
namespace {

constexpr size_t kIndexedElements = 6;
// As many atoms as one script writes, and as many events as one command reads.
constexpr size_t kBatch = 1000;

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

// Appends an atom as the scripts take it.
void AppendAtom(mj_engine* e, mj_term atom, Words& words) {
  const Words indexes = IndexesOf(e, atom, words.emplace_back(Encode(e, atom)));
  words.push_back(std::to_string(indexes.size()));
  words.insert(words.end(), indexes.begin(), indexes.end());
}

const redisReply* ResultOf(const Reply& reply) { return reply->element[3]; }

}  // namespace

// A query. The server keeps for it the atoms that are removed before it has reached them.
class Space::Pages final : public Rows {
 public:
  Pages(Space& space, Words indexes, bool exact, size_t limit)
      : space_(space),
        name_(space.writer_ + ":" + std::to_string(++space.queries_)),
        indexes_(std::move(indexes)),
        exact_(exact) {
    const bool suffices = limit != 0 && limit <= kFirstPage;
    Read("0", "", suffices ? limit : kFirstPage, suffices ? std::to_string(limit) : "-1");
    has_lease_ = !Reached().empty();
    if (has_lease_) ++space_.leases_;
  }
  ~Pages() override {
    if (has_lease_) --space_.leases_;
    try {
      if (!Reached().empty() && !failed_) space_.Run(kAbandon, {name_});
    } catch (...) {
      // Its lease runs out.
    }
  }

  Row Next(mj_engine* e) override {
    while (given_ == page_->elements) {
      if (Reached().empty()) return {};
      if (!mj->may_continue(e)) throw Failure{};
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
    Words words{name_, std::move(after), std::move(last), std::to_string(count), std::move(enough)};
    words.insert(words.end(), indexes_.begin(), indexes_.end());
    reply_ = space_.Run(kMatch, std::move(words));
    page_ = ResultOf(reply_);
    count_ = count;
    given_ = 2;
  }

  Space& space_;
  std::string name_;
  Words indexes_;
  bool exact_;
  bool has_lease_ = false;
  bool failed_ = false;
  Reply reply_{nullptr, freeReplyObject};
  const redisReply* page_ = nullptr;
  size_t count_ = 0;
  size_t given_ = 0;
};

Space::Space(const std::string& name, std::string host, int port)
    : connection_(std::move(host), port), name_(name), prefix_("metta:{" + name + "}:") {
  uint64_t random = 0;
  if (getentropy(&random, sizeof random) != 0) throw std::runtime_error("no random numbers");
  writer_ = std::to_string(random);
  Open();
}

void Space::Open() {
  const Reply reply = Run(kOpen, {std::string(kLayout)});
  if (const std::string layout = TextOf(ResultOf(reply)->element[0]); layout != kLayout) {
    throw Failure{"redis_error", "finds `" + name_ + "` in layout " + layout + " on " +
                                     connection_.Server() + ", and reads layout " +
                                     std::string(kLayout)};
  }
  last_event_ = TextOf(ResultOf(reply)->element[1]);
}

Reply Space::Run(const std::string& script, Words words) {
  words.insert(words.begin(), {"1", prefix_ + "layout", prefix_, writer_, std::to_string(serial_)});
  Reply reply = connection_.Evaluate(script, std::move(words));
  const std::string error = reply->type == REDIS_REPLY_ERROR ? TextOf(reply.get()) : "";
  // As with a lost connection, no `on-error` row may hide these.
  if (error.starts_with("REWOUND")) {
    serial_ = 0;
    throw Failure{"redis_data_lost",
                  "has lost atoms: " + connection_.Server() +
                      " has been restarted or flushed, or has evicted keys",
                  MJ_TRANSPORT};
  }
  is_damaged_ = error.starts_with("DAMAGED");
  if (is_damaged_) {
    throw Failure{"redis_data_lost",
                  "has lost some of its keys on " + connection_.Server() +
                      ", as by eviction; set `maxmemory-policy noeviction` there, and start again "
                      "with `clear-space!`",
                  MJ_TRANSPORT};
  }
  reply = connection_.Check(std::move(reply));
  serial_ = reply->element[0]->integer;
  // A writer's own events need no reading, so it cannot miss them.
  if (TextOf(reply->element[1]) == last_event_) last_event_ = TextOf(reply->element[2]);
  return reply;
}

void Space::Scan(const std::string& script, const Words& words) {
  for (std::string cursor = "0"; !cursor.empty();) {
    Words step = words;
    step.insert(step.begin(), cursor);
    cursor = TextOf(ResultOf(Run(script, std::move(step))));
  }
}

std::unique_ptr<Rows> Space::Match(mj_engine* e, mj_term pattern, size_t limit) {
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

void Space::Add(mj_engine* e, const mj_term* atoms, size_t count) {
  std::vector<Words> batches((count + kBatch - 1) / kBatch);
  for (size_t i = 0; i < count; ++i) AppendAtom(e, atoms[i], batches[i / kBatch]);
  std::vector<int64_t> serials;  // After each batch that has been added.
  try {
    for (const Words& batch : batches) {
      Run(kAdd, batch);
      serials.push_back(serial_);
    }
  } catch (Failure& failure) {
    try {
      for (; !serials.empty() && failure.severity != MJ_TRANSPORT; serials.pop_back()) {
        Words words = batches[serials.size() - 1];
        words.insert(words.begin(), std::to_string(serials.back() - kBatch));
        Run(kRemove, std::move(words));
      }
    } catch (const Failure&) {
      // The first failure is the one to report, with what could not be taken back.
    }
    if (!serials.empty()) {
      failure.message += "; the first " + std::to_string(serials.size() * kBatch) + " of " +
                         std::to_string(count) + " atoms had been added";
    }
    throw;
  }
}

bool Space::Remove(mj_engine* e, mj_term atom) {
  Words words{"0"};
  AppendAtom(e, atom, words);
  return ResultOf(Run(kRemove, std::move(words)))->integer == 1;
}

void Space::Clear(mj_engine*) {
  serial_ = 0;  // Whatever has been lost was to go.
  if (ResultOf(Run(kClear, {}))->integer == 0) {
    Scan(kErase);
    return Open();
  }
  const std::string cleared = std::to_string(serial_);
  Scan(kSweepAtoms);
  Scan(kSweepIndexes, {cleared});
}

// The last event that was read comes first, unless the server has dropped it.
bool Space::ReadEvents() {
  const Reply events = connection_.Check(connection_.Send(
      {"XRANGE", prefix_ + "events", last_event_, "+", "COUNT", std::to_string(kBatch + 1)}));
  const bool complete =
      events->elements != 0 && TextOf(events->element[0]->element[0]) == last_event_;
  for (size_t i = complete ? 1 : 0; i < events->elements; ++i) {
    last_event_ = TextOf(events->element[i]->element[0]);
    const redisReply* fields = events->element[i]->element[1];
    if (fields->elements == 4 && TextOf(fields->element[1]) != writer_) {
      pending.push_back({TextOf(fields->element[3]), TextOf(fields->element[2]) == "add"});
    }
  }
  if (events->elements == 0) Open();
  return complete;
}

bool Space::FetchChanges(mj_engine* e, double seconds) {
  constexpr double kSecondsBetweenChecks = 0.1;
  const auto start = std::chrono::steady_clock::now();
  while (pending.empty()) {
    const std::string before = last_event_;
    if (!ReadEvents()) return false;
    if (last_event_ != before) continue;
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    const double wait = std::min(seconds - waited.count(), kSecondsBetweenChecks);
    if (wait <= 0) break;
    if (!mj->may_continue(e)) throw Failure{};
    const std::string milliseconds = std::to_string(static_cast<int>(wait * 1000) + 1);
    connection_.Check(connection_.Send({"XREAD", "BLOCK", milliseconds, "COUNT", "1", "STREAMS",
                                        prefix_ + "events", last_event_}));
  }
  return true;
}

}  // namespace plugin::redis
