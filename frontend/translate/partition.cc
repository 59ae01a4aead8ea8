#include "frontend/translate/partition.h"

#include <algorithm>
#include <numeric>

#include "runtime/machine/copy.h"
#include "runtime/machine/patterns.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

// Of an argument or a pattern. Zero if it is unknown.
uint64_t KeyOf(Machine& m, Term t, bool whole) {
  t = Plain(Deref(t));
  if (!whole && IsCons(t)) {
    t = Plain(Deref(Head(t)));
    return IsVariable(t) || IsSlot(t) || IsHandle(t) ? 0 : Mix(1, IsImmediate(t) ? Bits(t) : 1) | 1;
  }
  if (IsImmediate(t)) return Mix(0, Bits(t)) | 1;
  if (HoldsHandle(m.runtime, t)) return 0;
  return IsOpen(t) && (IsSlot(t) || IsStored(t) || !IsGround(m, t)) ? 0 : HashTerm(m, t) | 1;
}

uint64_t KeyOfAll(Machine& m, std::span<const Term> terms, bool whole) {
  uint64_t key = 1;
  for (const Term t : terms) {
    const uint64_t part = KeyOf(m, t, whole);
    if (part == 0) return 0;
    key = Mix(key, part) | 1;
  }
  return key;
}

}  // namespace

// Does a pattern match as it is written, as far as a key looks?
bool Partition::IsStructure(const Program& program, Term pattern, bool whole) {
  for (Terms work{pattern}; !work.empty();) {
    const Term t = work.back();
    work.pop_back();
    if (!IsCons(t)) continue;
    if (IsSymbol(Head(t))) {
      if (assumed_.insert(Head(t)).second) assumptions_.AssumeName(program, Head(t));
      if (program.IsFunction({function_.space}, Head(t))) return false;
    }
    if (whole) {
      Elements(t, work);
    } else if (IsCons(Head(t))) {
      return false;
    }
  }
  return true;
}

uint64_t Partition::KeyOfEquation(Machine& m, const Way& way, const Equation& equation) {
  Terms patterns;
  Elements(equation.parameters, patterns);
  const auto keyed = std::span<const Term>(patterns).subspan(way.first, way.count);
  const uint64_t key = KeyOfAll(m, keyed, way.whole);
  const auto is_structure = [&](Term t) { return IsStructure(m.runtime.program, t, way.whole); };
  return key != kNoKey && std::ranges::all_of(keyed, is_structure) ? key : kNoKey;
}

void Partition::Index(Machine& m, Way& way) {
  for (; way.indexed < indexed_; ++way.indexed) {
    const uint64_t key = KeyOfEquation(m, way, function_.equations[way.indexed]);
    Group& group = key == kNoKey ? way.unkeyed : way.groups[key];
    group.equations.push_back(way.indexed);
    group.function = nullptr;
    if (key != kNoKey) continue;
    for (auto& [other_key, other] : way.groups) other.function = nullptr;
  }
}

// Orders the ways by how many of a sample of equations they would leave to a typical call.
void Partition::Rank(Machine& m) {
  constexpr size_t kSample = 64;
  constexpr uint32_t kMostPositions = 6;
  std::vector<Way> ways;
  if (function_.arity > 1) ways.push_back({0, function_.arity, true});
  for (uint32_t i = 0; i < std::min(function_.arity, kMostPositions); ++i) {
    ways.push_back({i, 1, false});
    ways.push_back({i, 1, true});
  }
  std::vector<std::pair<size_t, size_t>> costs;
  for (size_t w = 0; w < ways.size(); ++w) {
    std::array<uint64_t, kSample> keys{};
    for (size_t i = 0; i < kSample && indexed_ != 0; ++i) {
      keys[i] = KeyOfEquation(m, ways[w], function_.equations[i * indexed_ / kSample]);
    }
    size_t cost = 0;
    for (const uint64_t key : keys) cost += key == kNoKey ? kSample : std::ranges::count(keys, key);
    if (cost < kSample * kSample * 3 / 4) costs.emplace_back(cost, w);
  }
  std::ranges::sort(costs);
  ways_.clear();
  for (const auto& [cost, w] : costs) ways_.push_back(std::move(ways[w]));
  ranked_at_ = indexed_;
}

void Partition::CatchUp(Machine& m) {
  const Program& program = m.runtime.program;
  epoch_ = program.epoch();
  const size_t size = function_.equations.size();
  // A rollback adds equations too, but in their old places.
  const bool only_added = size >= indexed_ && function_.revision - revision_ == size - indexed_ &&
                          (indexed_ == 0 || function_.equations[indexed_ - 1].born == last_born_);
  last_born_ = size != 0 ? function_.equations.back().born : 0;
  if (function_.revision != revision_) all_ = nullptr;
  revision_ = function_.revision;
  indexed_ = size;
  if (only_added && size <= 2 * ranked_at_ && assumptions_.Hold(program)) return;
  assumptions_ = {};
  assumed_.clear();
  Rank(m);
}

Function& Partition::FunctionFor(Machine& m, Group& group, const Numbers& unkeyed) {
  if (group.function != nullptr) return *group.function;
  Numbers numbers;
  std::ranges::set_union(group.equations, unkeyed, std::back_inserter(numbers));
  group.function = m.runtime.New<Function>(function_.name, function_.arity, function_.space);
  for (const uint32_t number : numbers)
    group.function->equations.push_back(function_.equations[number]);
  group.function->indivisible = numbers.size() > indexed_ * 3 / 4;
  return *group.function;
}

Function& Partition::Select(Machine& m) {
  if (epoch_ != m.runtime.program.epoch()) CatchUp(m);
  for (Way& way : ways_) {
    const uint64_t key = KeyOfAll(m, {m.args + way.first, way.count}, way.whole);
    if (key == kNoKey) continue;
    Index(m, way);
    const auto found = way.groups.find(key);
    return FunctionFor(m, found != way.groups.end() ? found->second : way.unkeyed,
                       way.unkeyed.equations);
  }
  if (all_ == nullptr) {
    Group all{Numbers(indexed_)};
    std::iota(all.equations.begin(), all.equations.end(), 0);
    all_ = &FunctionFor(m, all, {});
  }
  return *all_;
}

void Partition::Trace(Marker& marker) const {
  marker.Mark(&function_);
  marker.Mark(all_);
  assumptions_.Trace(marker);
  for (const Way& way : ways_) {
    marker.Mark(way.unkeyed.function);
    for (const auto& [key, group] : way.groups) marker.Mark(group.function);
  }
}

Version* ResolvePartition(Machine& m, Dispatcher& site) {
  m.Lock();
  Function& function = static_cast<Partition*>(site.context)->Select(m);
  return site.expecting ? &function.In({.expecting = true}) : &function.Plain();
}

}  // namespace mj
