// What lib_aggregate keeps while a generator runs. Backtracking must not undo it, so it is stored.
#include "library/aggregation/install.h"
#include "runtime/builtins/natives.h"
#include "runtime/builtins/sorting.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

class StateHandle final : public Handle {
 public:
  StateHandle(Machine& m, Managed& kept)
      : Handle(Word(m, "Aggregate"), sizeof(StateHandle)), own(kept) {
    state = &kept;
  }
  std::string Print() const override { return "<Aggregate>"; }

  Managed& own;
};

Term HandleFor(Machine& m, Managed& state) {
  return m.runtime.store.Adopt(std::make_unique<StateHandle>(m, state));
}

template <class State>
State& Behind(Term handle) {
  return static_cast<State&>(static_cast<StateHandle&>(Handle::Of(handle)).own);
}

Outcome Stored(Machine& m, Term term) {
  return IsCyclic(m, term) ? RaiseCyclic(m) : m.runtime.store.Intern(term);
}

struct Groups final : Managed {
  struct Group {
    Term key;
    Term value;  // kNone for `real`, since storing each float of a running sum would be slow.
    double real;
  };

  void Trace(Marker& marker) const override {
    for (const Group& group : groups) {
      marker.Mark(group.key);
      marker.Mark(group.value);
    }
  }
  size_t Bytes() const override { return sizeof(Groups) + groups.size() * kBytesOfGroup; }

  static constexpr size_t kBytesOfGroup = 2 * sizeof(Group);
  std::vector<Group> groups;
  absl::flat_hash_map<Term, size_t> by_key;
  // Keys with variables are not interned.
  absl::flat_hash_map<uint64_t, absl::InlinedVector<size_t, 1>> by_hash;
};

Term NewGroups(Machine& m) { return HandleFor(m, *m.runtime.New<Groups>()); }

// It fails, to get the next answer.
Outcome SetGroup(Machine& m, Term handle, int64_t number, Term value) {
  Groups::Group& group = Behind<Groups>(handle).groups[number];
  const Outcome stored = IsFloat(value) ? kNone : Stored(m, value);
  if (stored == kUnwind) return kUnwind;
  group.value = *stored;
  if (IsFloat(value)) group.real = FloatValue(value);
  return kFail;
}

// The number of the key's group. Keys that differ only in the names of their variables share one.
Outcome GroupOf(Machine& m, Term handle, Term key, Term start) {
  Groups& all = Behind<Groups>(handle);
  const Outcome stored = Stored(m, key);
  if (stored == kUnwind) return kUnwind;
  size_t number = all.groups.size();
  if (IsOpen(*stored)) {
    auto& alike = all.by_hash[HashTerm(m, key)];
    const auto* same = std::ranges::find_if(
        alike, [&](size_t other) { return Identical(m, all.groups[other].key, *stored); });
    number = same != alike.end() ? *same : alike.emplace_back(number);
  } else {
    number = all.by_key.try_emplace(*stored, number).first->second;
  }
  const auto group = static_cast<int64_t>(number);
  if (number != all.groups.size()) return Int(group);
  all.groups.push_back({*stored, kNil, 0});
  m.runtime.NoteGrowth(Groups::kBytesOfGroup);
  return SetGroup(m, handle, group, start) == kUnwind ? kUnwind : Int(group);
}

Term GroupValue(Machine& m, Term handle, int64_t number) {
  const Groups::Group& group = Behind<Groups>(handle).groups[number];
  return group.value == kNone ? m.Float(group.real) : Instantiate(m, group.value);
}

Term AllGroups(Machine& m, Term handle) {
  std::vector<Term> pairs;
  for (const Groups::Group& group : Behind<Groups>(handle).groups) {
    pairs.push_back(m.List({Instantiate(m, group.key), GroupValue(m, handle, std::ssize(pairs))}));
  }
  return m.List(pairs);
}

struct Ranking final : Managed {
  explicit Ranking(size_t wanted) : count(wanted) {}

  // The best so far, greatest key first, as heap terms.
  std::vector<Term> Best(Machine& m) const {
    std::vector<Term> best;
    for (const Term pair : pairs) best.push_back(Instantiate(m, pair));
    StableSort(best, [&m](Term a, Term b) { return Compare(m, Head(a), Head(b)) > 0; });
    best.resize(std::min(best.size(), count));
    return best;
  }
  void Trace(Marker& marker) const override {
    for (const Term pair : pairs) marker.Mark(pair);
  }
  size_t Bytes() const override { return sizeof(Ranking) + pairs.size() * sizeof(Term); }

  const size_t count;
  std::vector<Term> pairs;  // Between one and two times `count`, once there have been that many.
  bool is_full = false;     // The first `count` are in order.
};

Outcome NewRanking(Machine& m, Term count) {
  if (!IsInt(Plain(count)) || IntValue(Plain(count)) < 0)
    return RaiseBadArgument(m, 1, "count", count);
  return HandleFor(m, *m.runtime.New<Ranking>(IntValue(Plain(count))));
}

// It fails, to get the next answer.
Outcome Rank(Machine& m, Term handle, Term pair) {
  Ranking& ranking = Behind<Ranking>(handle);
  if (ranking.count == 0) return kFail;
  if (ranking.is_full &&
      Compare(m, Head(pair), Instantiate(m, Head(ranking.pairs[ranking.count - 1]))) <= 0) {
    return kFail;
  }
  const Outcome stored = Stored(m, pair);
  if (stored == kUnwind) return kUnwind;
  ranking.pairs.push_back(*stored);
  if (ranking.pairs.size() / 2 < ranking.count) return kFail;
  ranking.pairs = ranking.Best(m);
  for (Term& kept : ranking.pairs) kept = m.runtime.store.Intern(kept);
  ranking.is_full = true;
  return kFail;
}

Term Ranked(Machine& m, Term handle) { return m.List(Behind<Ranking>(handle).Best(m)); }

Outcome ExpectPair(Machine& m, Term answer) {
  if (PartsOf(answer).size() == 2) return answer;
  return Refuse(
      m, "type_error", {Word(m, "pair"), answer},
      "each answer to be grouped or ranked must be (KEY VALUE), and one is " + Quoted(m, answer));
}

}  // namespace

void InstallAggregation(Seams& seams) {
  Program& program = seams.program;
  AddNative<NewGroups>(program, {.spelling = "__new-groups", .makes_variables = true});
  AddNative<GroupOf>(program, {.spelling = "__group-of", .result = Type::kInt});
  AddNative<GroupValue>(program, {.spelling = "__group-value", .makes_variables = true});
  AddNative<SetGroup>(program, {.spelling = "__set-group"});
  AddNative<AllGroups>(program, {.spelling = "__groups", .makes_variables = true});
  AddNative<NewRanking>(program, {.spelling = "__top-by", .makes_variables = true});
  AddNative<Rank>(program, {.spelling = "__rank"});
  AddNative<Ranked>(program, {.spelling = "__ranked", .makes_variables = true});
  AddNative<ExpectPair>(program, {.spelling = "__expect-pair"});
}

}  // namespace mj
