#include "runtime/spaces/join_search.h"

namespace mj {
namespace {

constexpr size_t kBatch = 256;
// So many partial answers can share one scan, instead of needing an index.
constexpr size_t kMostForScan = 4096;

}  // namespace

JoinSearch::JoinSearch(std::vector<JoinPattern> patterns)
    : patterns_(std::move(patterns)), answers_(patterns_) {
  for (const JoinPattern& pattern : patterns_) {
    variables_ = std::max<size_t>(variables_, std::bit_width(VariablesOf(pattern)));
  }
  width_ = variables_ + patterns_.size();
  no_values_.assign(width_, kNone);
  ChooseRoot();
}

JoinSearch::Stage& JoinSearch::StageFor(PatternSet rest) {
  const auto [entry, is_new] = stages_.try_emplace(rest);
  if (!is_new) return entry->second;
  const auto is_left = [rest](uint32_t pattern) { return ((rest >> pattern) & 1) != 0; };
  VariableSet bound = 0;
  for (uint32_t i = 0; i < patterns_.size(); ++i)
    bound |= is_left(i) ? 0 : VariablesOf(patterns_[i]);
  std::vector<Way>& ways = entry->second.ways;
  for (uint32_t i = 0; i < patterns_.size(); ++i) {
    if (!is_left(i)) continue;
    ways.push_back({{patterns_[i], bound}, i, rest & ~(1U << i), patterns_[i].table->rows()});
  }
  std::ranges::stable_sort(ways, {}, [](const Way& way) { return way.access.Rank(); });
  return entry->second;
}

void JoinSearch::ChooseRoot() {
  // Instalments need little memory and give the first answers early.
  constexpr uint64_t kHandicapOfOthers = 4;
  constexpr size_t kRootsPerInstalment = 1024;
  uint64_t least = UINT64_MAX;
  for (Way& way : StageFor((PatternSet{1} << patterns_.size()) - 1).ways) {
    way.rows = way.access.EstimateRows();
    const uint64_t cost = way.pattern == 0 ? way.rows : (way.rows * kHandicapOfOthers) + 1;
    if (cost >= least) continue;
    least = cost;
    root_ = &way;
  }
  root_->uses = 1;
  Connect(*root_);
  if (root_->pattern == 0 && root_->rows > kMostForScan)
    roots_per_instalment_ = kRootsPerInstalment;
}

void JoinSearch::Continue(uint32_t first_row, int64_t steps) {
  credit_ += steps;
  if (!root_->is_ready) {
    // The first pattern is read as its loop reads it.
    const bool may_build = root_->pattern != 0 || root_->access.ExistingIndex() != nullptr;
    if (may_build && !Prepare(*root_, nullptr)) return;
    root_->is_ready = true;
    if (root_->index != nullptr) {
      const uint64_t hash = root_->access.Hash(no_values_.data());
      root_row_ = root_->index->Find(root_->access.table(), hash).first;
    }
    BeginInstalment(root_->pattern == 0 ? first_row : 0);
  }
  if (EndsBefore(first_row)) BeginInstalment(first_row);
  while (!is_sorted_ && credit_ > owed_) {
    const int64_t before = credit_;
    owed_ = 0;
    Step();
    steps_of_instalment_ += before - credit_;
    // It will have to do that step again.
    if (owed_ != 0) owed_ += before - credit_;
  }
  if (is_sorted_) credit_ = 0;
}

void JoinSearch::BeginInstalment(uint32_t first_row) {
  while (root_row_ < first_row) root_row_ = root_->After(root_row_);
  roots_left_ = roots_per_instalment_;
  is_fed_ = is_sorted_ = false;
  steps_of_instalment_ = 0;
  answers_.Clear();
}

// The later stages come first, so that few partial answers wait.
void JoinSearch::Step() {
  credit_ -= std::ssize(stages_);
  Stage* earliest = nullptr;
  for (auto& [rest, stage] : stages_) {
    if (!stage.walks.empty()) return Follow(stage);
    if (stage.count == 0) continue;
    const Way& first = stage.ways[0];
    if (stage.count >= kBatch && (first.is_ready || stage.count >= kMostForScan ||
                                  first.access.ExistingIndex() != nullptr)) {
      return Choose(stage, /*is_last=*/false);
    }
    earliest = &stage;
  }
  if (!is_fed_) return FeedRoot();
  if (earliest != nullptr) return Choose(*earliest, /*is_last=*/end_ == kNoRow);
  answers_.Sort();
  is_sorted_ = true;
  // Only a full collection frees the search itself.
  if (end_ != kNoRow) return;
  for (auto& [rest, stage] : stages_) stage = {.ways = std::move(stage.ways)};
}

void JoinSearch::FeedRoot() {
  const JoinAccess& access = root_->access;
  const Table& table = access.table();
  uint32_t row = root_row_;
  size_t passed = 0;
  size_t tried = 0;
  for (; row < root_->end && tried < kBatch && passed < kBatch * kRowsScannedPerStep;
       row = root_->After(row), ++passed) {
    access.PrefetchParts(row + JoinAccess::kRowsAhead);
    if (!access.HasConstants(table.Columns(row))) continue;
    ++tried;
    if (roots_left_ == 0) {
      if ((is_fed_ = access.Fits(row))) break;
    } else {
      --roots_left_;
      Extend(no_values_.data(), *root_, row);
    }
  }
  credit_ -= static_cast<int64_t>(tried + (passed / kRowsScannedPerStep));
  root_row_ = row;
  is_fed_ |= row >= root_->end;
  end_ = row < root_->end ? row : kNoRow;
}

void JoinSearch::Choose(Stage& stage, bool is_last) {
  constexpr uint32_t kFew = 2;
  // A better choice would save too little to pay for its index.
  constexpr uint32_t kMostWithoutNewIndex = 128;
  std::vector<Walk>& walks = stage.walks;
  walks.resize(stage.count);
  std::vector<Walk*> undecided(stage.count);
  for (size_t i = 0; i < stage.count; ++i) {
    walks[i] = {&stage.waiting[i * width_], nullptr, kNoRow, UINT32_MAX};
    undecided[i] = &walks[i];
  }
  for (Way& way : stage.ways) {
    if (undecided.empty()) break;
    if (!way.is_ready) {
      const auto is_short = [](const Walk* walk) { return walk->length <= kMostWithoutNewIndex; };
      if (way.access.ExistingIndex() == nullptr && std::ranges::all_of(undecided, is_short))
        continue;
      if (!Prepare(way, is_last ? &stage : nullptr)) return walks.clear();
    }
    Probe(way, undecided);
    std::erase_if(undecided, [](const Walk* walk) { return walk->length <= kFew; });
  }
  std::erase_if(walks, [](const Walk& walk) {
    ++walk.way->uses;
    walk.way->rows += walk.length;
    walk.way->dead_ends += walk.length == 0 ? 1 : 0;
    return walk.length == 0;
  });
  for (Way& way : stage.ways) Connect(way);
  for (Walk& walk : walks) {
    if (walk.way->filter != nullptr) walk.hash = walk.way->filter->access.Hash(walk.partial);
  }
  stage.batch.swap(stage.waiting);
  stage.count = 0;
}

// Each walk takes this way if it is shorter.
void JoinSearch::Probe(Way& way, std::span<Walk* const> walks) {
  const Table& table = way.access.table();
  const auto offer = [&](Walk& walk, Index::Chain chain) {
    if (chain.length >= walk.length) return;
    walk = {walk.partial, &way, chain.first, chain.length};
    if (chain.length != 0) table.Prefetch(chain.first);
  };
  credit_ -= std::ssize(walks);
  if (way.index == nullptr) {
    for (Walk* walk : walks) offer(*walk, {0, way.end});
    return;
  }
  std::array<uint64_t, kBatch> hashes;
  for (size_t begin = 0; begin < walks.size(); begin += kBatch) {
    const std::span<Walk* const> some =
        walks.subspan(begin, std::min(kBatch, walks.size() - begin));
    for (size_t i = 0; i < some.size(); ++i) {
      hashes[i] = way.access.Hash(some[i]->partial);
      if (way.index->MayHave(hashes[i])) way.index->Prefetch(hashes[i]);
    }
    for (size_t i = 0; i < some.size(); ++i) offer(*some[i], way.index->Find(table, hashes[i]));
  }
}

bool JoinSearch::Afford(int64_t steps) {
  if (credit_ < steps) {
    owed_ = steps;
    return false;
  }
  credit_ -= steps;
  return true;
}

// A table builds an index only once it has been scanned for that a few times. The root can be, and
// so can a way that has all its partial answers, which `last_of` then holds.
bool JoinSearch::Prepare(Way& way, const Stage* last_of) {
  JoinAccess& access = way.access;
  if (!access.keys().empty()) {
    const bool may_scan = &way == root_ || last_of != nullptr;
    const int64_t steps = may_scan ? StepsToScan(access.table().rows()) : access.table().rows();
    if (access.ExistingIndex() == nullptr && !Afford(steps)) return false;
    way.index = access.IndexOfTable(/*may_wait=*/may_scan);
    if (way.index == nullptr && last_of != nullptr) {
      std::vector<uint64_t> hashes(last_of->count);
      for (size_t i = 0; i < hashes.size(); ++i)
        hashes[i] = access.Hash(&last_of->waiting[i * width_]);
      access.Narrow(hashes);
      way.index = access.IndexOfTable(/*may_wait=*/false);
      way.end = access.table().rows();
    }
  }
  return way.is_ready = true;
}

void JoinSearch::Connect(Way& way) {
  if (way.uses == 0 || way.filter != nullptr) return;
  way.next = &StageFor(way.rest);
  if (way.rest == 0) return;
  const Way& first = way.next->ways[0];
  if (first.index == nullptr || 2 * first.dead_ends <= first.uses) return;
  way.weights = first.access.WeightsOfColumns(way.access);
  if (!way.weights.empty()) way.filter = &first;
}

// The walks take turns, so that each has time for its next row to arrive.
void JoinSearch::Follow(Stage& stage) {
  std::vector<Walk>& walks = stage.walks;
  const bool is_nested =
      std::ranges::any_of(stage.ways, [](const Way& way) { return way.access.is_nested(); });
  size_t tried = 0;
  while (tried < kBatch && !walks.empty()) {
    tried += walks.size();
    if (is_nested) {
      for (const Walk& walk : walks) walk.way->access.PrefetchParts(walk.row);
    }
    size_t left = 0;
    for (Walk walk : walks) {
      Way& way = *walk.way;
      const Table& table = way.access.table();
      const Term* columns = table.Columns(walk.row);
      uint64_t hash = walk.hash;
      for (const auto [column, factor] : way.weights)
        hash += factor * (Bits(columns[column]) - Bits(kNone));
      if ((way.filter == nullptr || way.filter->index->MayHave(hash)) &&
          way.access.HasConstants(columns)) {
        Extend(walk.partial, way, walk.row);
      }
      if (--walk.length == 0 || (walk.row = way.After(walk.row)) >= way.end) continue;
      table.Prefetch(walk.row);
      if (way.index != nullptr) way.index->PrefetchAfter(walk.row);
      walks[left++] = walk;
    }
    walks.resize(left);
  }
  credit_ -= static_cast<int64_t>(tried);
}

[[gnu::always_inline]] inline void JoinSearch::Extend(const Term* partial, Way& way, uint32_t row) {
  const Table& table = way.access.table();
  if (table.dead() != 0 && table.IsDead(row)) return;
  Stage& next = *way.next;
  const size_t width = width_;
  if (next.waiting.size() < (next.count + 1) * width)
    next.waiting.resize(2 * (next.count + 1) * width);
  Term* longer = &next.waiting[next.count * width];
#pragma clang loop vectorize(disable)
  for (size_t i = 0; i < width; ++i) longer[i] = partial[i];
  if (!way.access.Bind(table.Columns(row), longer)) return;
  longer[variables_ + way.pattern] = Int(table.OriginalNumber(row));
  if (way.rest == 0) {
    answers_.Add(longer + variables_);
  } else {
    ++next.count;
  }
}

std::vector<JoinSearch::Reading> JoinSearch::Sample() {
  constexpr int64_t kSteps = 100'000;
  constexpr size_t kMostTurns = 2 * JoinPattern::kMostInJoin;
  // With an index the estimate is exact.
  if (!root_->access.keys().empty()) root_->access.IndexOfTable(/*may_wait=*/false);
  root_->rows = root_->access.EstimateRows();
  Continue(0, kSteps);
  for (size_t turn = 0; turn < kMostTurns && owed_ != 0; ++turn) Continue(0, owed_ + kSteps);
  std::vector<Reading> order;
  for (PatternSet rest = (PatternSet{1} << patterns_.size()) - 1; rest != 0;) {
    const Way& usual = *std::ranges::max_element(StageFor(rest).ways, {}, &Way::uses);
    const uint64_t uses = std::max<uint64_t>(usual.uses, 1);
    order.push_back({usual.pattern, (usual.rows + (uses / 2)) / uses});
    rest = usual.rest;
  }
  return order;
}

void JoinSearch::Trace(Marker& marker) const {
  for (const JoinPattern& pattern : patterns_) {
    marker.Mark(pattern.space);
    marker.Mark(pattern.table);
    for (const Term column : pattern.columns) marker.Mark(column);
  }
}

size_t JoinSearch::bytes() const {
  size_t bytes = answers_.bytes();
  for (const auto& [rest, stage] : stages_) {
    bytes += (stage.waiting.size() + stage.batch.size()) * sizeof(Term);
    for (const Way& way : stage.ways) bytes += way.access.bytes();
  }
  return bytes;
}

}  // namespace mj
