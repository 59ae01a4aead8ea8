#include "frontend/translate/partition.h"

#include <algorithm>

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

std::span<const Equation> Partition::BornFrom(uint64_t born) const {
  const std::vector<Equation>& all = function_.equations;
  return {std::ranges::lower_bound(all, born, {}, &Equation::born), all.end()};
}

void Partition::Index(Machine& m, Way& way) {
  if (way.unindexed > function_.newest) return;
  for (const Equation& equation : BornFrom(way.unindexed)) {
    const uint64_t key = KeyOfEquation(m, way, equation);
    (key == kNoKey ? way.unkeyed : way.groups[key]).equations.push_back(equation.born);
  }
  way.unindexed = function_.newest + 1;
}

// Orders the ways by how many of a sample of equations they would leave to a typical call.
void Partition::Rank(Machine& m) {
  constexpr size_t kSample = 64;
  constexpr uint32_t kMostPositions = 6;
  const size_t size = function_.equations.size();
  std::vector<Way> ways;
  if (function_.arity > 1) ways.push_back({0, function_.arity, true});
  for (uint32_t i = 0; i < std::min(function_.arity, kMostPositions); ++i) {
    ways.push_back({i, 1, false});
    ways.push_back({i, 1, true});
  }
  std::vector<std::pair<size_t, size_t>> costs;
  for (size_t w = 0; w < ways.size(); ++w) {
    std::array<uint64_t, kSample> keys{};
    for (size_t i = 0; i < kSample && size != 0; ++i) {
      keys[i] = KeyOfEquation(m, ways[w], function_.equations[i * size / kSample]);
    }
    size_t cost = 0;
    for (const uint64_t key : keys) cost += key == kNoKey ? kSample : std::ranges::count(keys, key);
    if (cost < kSample * kSample * 3 / 4) costs.emplace_back(cost, w);
  }
  std::ranges::sort(costs);
  ways_.clear();
  for (const auto& [cost, w] : costs) ways_.push_back(std::move(ways[w]));
}

void Partition::CatchUp(Machine& m) {
  const Program& program = m.runtime.program;
  epoch_ = program.epoch();
  if (std::exchange(revision_, function_.revision) != function_.revision) all_ = nullptr;
  // Starting afresh after as many changes as there were equations also drops the removed ones.
  if (ranked_size_ != 0 && revision_ - ranked_revision_ <= ranked_size_ &&
      restorations_ == function_.restorations && assumptions_.Hold(program)) {
    return;
  }
  ranked_revision_ = revision_;
  ranked_size_ = function_.equations.size();
  restorations_ = function_.restorations;
  assumptions_ = {};
  assumed_.clear();
  all_ = nullptr;
  runs_.clear();
  may_cut_ = false;
  Rank(m);
}

Function& Partition::NewFunction(Machine& m) {
  return *m.runtime.New<Function>(function_.name, function_.arity, function_.space);
}

Function& Partition::FunctionFor(Machine& m, Group& group, Group& unkeyed) {
  if (group.function != nullptr && group.revision == revision_) return *group.function;
  group.revision = revision_;
  const auto is_removed = [this](uint64_t born) {
    const std::span<const Equation> later = BornFrom(born);
    return later.empty() || later[0].born != born;
  };
  for (Births* each : {&group.equations, &unkeyed.equations}) {
    each->erase(std::ranges::remove_if(*each, is_removed).begin(), each->end());
  }
  Births births;
  std::ranges::set_union(group.equations, unkeyed.equations, std::back_inserter(births));
  if (group.function != nullptr &&
      std::ranges::equal(births, group.function->equations, {}, {}, &Equation::born)) {
    return *group.function;
  }
  group.function = &NewFunction(m);
  for (const uint64_t born : births) group.function->equations.push_back(BornFrom(born)[0]);
  group.function->indivisible = births.size() > function_.equations.size() * 3 / 4;
  return *group.function;
}

// A cut would drop only the rest of its own run. A rule may expand to one.
bool Partition::MayCut(Machine& m, const Equation& equation) {
  const Term cut = m.runtime.symbols.Intern("cut");
  bool may_cut = false;
  for (const Term part : {equation.parameters, equation.body}) {
    ForEachLeaf(part, [&](Term leaf) {
      if (!IsSymbol(leaf)) return;
      if (assumed_.insert(leaf).second) assumptions_.AssumeName(m.runtime.program, leaf);
      may_cut |= leaf == cut || rules_.Has(leaf);
    });
  }
  return may_cut;
}

// Its parts are runs of equations, so that a change has one run lowered again and not all.
Function& Partition::FunctionForAll(Machine& m) {
  constexpr size_t kRunLength = 32;
  std::vector<Function*> before = std::exchange(runs_, {});
  auto old = before.begin();
  // With no way to make a key, calls are not searches, and the runs would leave choices behind.
  for (std::span<const Equation> rest = function_.equations;
       !rest.empty() && !ways_.empty() && !may_cut_;
       rest = rest.subspan(runs_.back()->equations.size())) {
    while (old != before.end() && (*old)->equations[0].born < rest[0].born) ++old;
    size_t length = std::min(kRunLength, rest.size());
    if (old != before.end()) {
      const std::vector<Equation>& had = (*old)->equations;
      const bool is_whole = had.size() <= rest.size() && had[0].born == rest[0].born &&
                            had.back().born == rest[had.size() - 1].born;
      if (is_whole && (had.size() == length || old + 1 != before.end())) {
        runs_.push_back(*old);
        continue;
      }
      // The runs after a changed one stay as they are.
      const auto next = had[0].born > rest[0].born ? old : old + 1;
      if (next != before.end()) {
        length = std::min(length, rest.size() - BornFrom((*next)->equations[0].born).size());
      }
    }
    Function& run = *runs_.emplace_back(&NewFunction(m));
    run.is_part = true;
    run.equations.assign(rest.begin(), rest.begin() + static_cast<ptrdiff_t>(length));
    for (const Equation& equation : run.equations) may_cut_ |= MayCut(m, equation);
  }
  Function& all = NewFunction(m);
  all.indivisible = true;
  if (may_cut_) runs_.clear();
  all.parts = runs_;
  if (runs_.empty()) all.equations = function_.equations;
  return all;
}

Function& Partition::Select(Machine& m) {
  if (epoch_ != m.runtime.program.epoch()) CatchUp(m);
  for (Way& way : ways_) {
    const uint64_t key = KeyOfAll(m, {m.args + way.first, way.count}, way.whole);
    if (key == kNoKey) continue;
    Index(m, way);
    const auto found = way.groups.find(key);
    return FunctionFor(m, found != way.groups.end() ? found->second : way.unkeyed, way.unkeyed);
  }
  if (all_ == nullptr) all_ = &FunctionForAll(m);
  return *all_;
}

void Partition::Trace(Marker& marker) const {
  marker.Mark(&function_);
  marker.Mark(all_);
  for (const Function* run : runs_) marker.Mark(run);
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
