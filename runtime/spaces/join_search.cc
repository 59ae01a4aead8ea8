#include "runtime/spaces/join_search.h"

#include <numeric>
#include <ranges>

#include "runtime/machine/shared_state.h"

namespace mj {
namespace {

uint64_t SlotsIn(Term part) {
  uint64_t slots = 0;
  for (; IsOpen(part) && IsCompound(part); part = SecondPart(part)) {
    slots |= SlotsIn(FirstPart(part));
  }
  return slots | (IsSlot(part) ? uint64_t{1} << SlotNumber(part) : 0);
}

// Finds a slot inside a template, unless it is in a tail or a partial application.
template <class Path>
bool FindSlot(Term part, Term slot, Path& path) {
  if (part == slot) return true;
  for (uint32_t place = 0; IsOpen(part) && IsCons(part); part = Tail(part), ++place) {
    path.push_back(place);
    if (FindSlot(Head(part), slot, path)) return true;
    path.pop_back();
  }
  return false;
}

// kNone if the term has another shape.
[[gnu::always_inline]] inline Term PartAt(Term term, std::span<const uint32_t> path) {
  for (uint32_t place : path) {
    for (; place != 0 && IsCons(term); --place) term = Tail(term);
    term = IsCons(term) ? Head(term) : kNone;
  }
  return term;
}

}  // namespace

JoinSearch::JoinSearch(SharedState& shared, std::vector<Pattern> patterns)
    : shared_(shared), patterns_(std::move(patterns)) {
  for (const Pattern& pattern : patterns_) {
    VariableSet& variables = variables_.emplace_back();
    for (const Term column : pattern.columns) variables |= SlotsIn(column);
  }
  due_ = &ChoiceAmong((PatternSet{1} << patterns_.size()) - 1);
}

void JoinSearch::AddKeys(Access& access, Term part, VariableSet bound) {
  const bool is_known = !IsOpen(part) || (IsSlot(part) && ((bound >> SlotNumber(part)) & 1) != 0);
  if (is_known && access.keys.size() < KeyShape::kMostKeys) {
    access.shape.Key();
    access.keys.push_back(part);
  } else if (IsCons(part) && !is_known) {
    access.shape.Enter();
    for (Term rest = part; IsCons(rest); rest = Tail(rest)) AddKeys(access, Head(rest), bound);
    access.shape.Leave();
  } else {
    access.shape.Skip();
  }
}

JoinSearch::Choice& JoinSearch::ChoiceAmong(PatternSet patterns) {
  Choice& choice = choices_[patterns];
  if (!choice.empty()) return choice;
  const auto is_among = [patterns](uint32_t pattern) { return ((patterns >> pattern) & 1) != 0; };
  VariableSet bound = 0;
  for (uint32_t i = 0; i < patterns_.size(); ++i) bound |= is_among(i) ? 0 : variables_[i];
  for (uint32_t i = 0; i < patterns_.size(); ++i) {
    if (!is_among(i)) continue;
    Access& access = choice.emplace_back(
        Access{.pattern = i, .binds = variables_[i] & ~bound, .rest = patterns & ~(1U << i)});
    for (const Term column : patterns_[i].columns) AddKeys(access, column, bound);
    access.shape.Finish();
  }
  // The likeliest to have few rows come first, since the first that has is taken.
  std::ranges::stable_sort(choice, {}, [&](const Access& access) {
    const bool is_connected = access.binds != variables_[access.pattern];
    return std::tuple(access.binds != 0, !is_connected, std::popcount(access.binds),
                      -std::ssize(access.keys));
  });
  return choice;
}

bool JoinSearch::Choose(Choice& choice) {
  constexpr uint32_t kFew = 2;
  // A better choice would save too little to pay for its index.
  constexpr uint32_t kMostWithoutNewIndex = 128;
  Loop best{};
  uint64_t best_hash = 0;
  uint32_t least = UINT32_MAX;
  for (Access& access : choice) {
    Table& table = *patterns_[access.pattern].table;
    if (!access.is_ready && !access.keys.empty()) {
      const Term head = patterns_[access.pattern].columns[0];
      if (table.ExistingIndexOn(access.shape, head) == nullptr) {
        if (least <= kMostWithoutNewIndex) continue;
        if (credit_ < steps_to_index_row_ * table.rows()) return false;
        credit_ -= steps_to_index_row_ * table.rows();
      }
      access.index = table.IndexOn(access.shape, head, /*may_wait=*/false);
      access.is_ready = true;
    }
    uint64_t hash = 0;
    for (const Term key : access.keys) {
      hash = Index::Fold(hash, IsSlot(key) ? values_[SlotNumber(key)] : key);
    }
    const Index::Chain chain =
        access.index != nullptr ? access.index->Find(table, hash) : Index::Chain{0, table.rows()};
    if (chain.length == 0) {
      ++access.uses;
      return true;
    }
    if (chain.length >= least) continue;
    best = {&access, &table, access.index, chain.first, table.rows()};
    best_hash = hash;
    if ((least = chain.length) <= kFew) break;
  }
  if (best.index != nullptr && least > kFew) {
    if (Table& copy = best.table->ClusteredBy(*best.index, shared_); &copy != best.table) {
      const Index::Chain chain = copy.IndexOfCopy().Find(copy, best_hash);
      best = {best.access, &copy, nullptr, chain.first, chain.first + chain.length};
    }
  }
  ++best.access->uses;
  best.access->rows += least;
  best.is_long = least > kFew;
  if (best.access->next == nullptr && best.access->rest != 0) PrepareNext(*best.access);
  loops_.push_back(best);
  return true;
}

bool JoinSearch::Fits(Term part, Term value) {
  for (; IsOpen(part); part = SecondPart(part), value = SecondPart(value)) {
    if (IsSlot(part)) {
      Term& known = values_[SlotNumber(part)];
      if (known == kNone) known = value;
      return known == value;
    }
    if (!IsCompound(value) || IsCons(part) != IsCons(value) ||
        !Fits(FirstPart(part), FirstPart(value))) {
      return false;
    }
  }
  return part == value;
}

void JoinSearch::PrepareNext(Access& access) {
  access.next = &ChoiceAmong(access.rest);
  const Terms& columns = patterns_[access.pattern].columns;
  uint64_t factor = 1;
  for (const Term key : std::views::reverse(access.next->front().keys)) {
    if (IsSlot(key) && ((access.binds >> SlotNumber(key)) & 1) != 0) {
      KeySource& source = access.sources.emplace_back(KeySource{factor, 0});
      while (source.column < columns.size() && !FindSlot(columns[source.column], key, source.path))
        ++source.column;
      if (source.column == columns.size()) return access.sources.clear();
    }
    factor *= Index::kFactor;
  }
}

// Takes many rows at once, and drops those for which the next pattern has nothing. Each step is
// done for them all before the next, so that their cache misses overlap.
void JoinSearch::Fill(Loop& loop, Batch& batch) {
  constexpr size_t kMostRows = 64;
  constexpr int64_t kRowsPerStep = 4;
  const Access& access = *loop.access;
  const Access& next = access.next->front();
  const Table& table = *loop.table;
  uint64_t fixed = 0;
  for (const Term key : next.keys) {
    const bool varies = IsSlot(key) && ((access.binds >> SlotNumber(key)) & 1) != 0;
    fixed = Index::Fold(fixed, varies ? Int(0) : IsSlot(key) ? values_[SlotNumber(key)] : key);
  }
  std::array<uint32_t, kMostRows> rows;
  std::array<uint64_t, kMostRows> hashes;
  size_t count = 0;
  if (loop.index == nullptr) {
    count = std::min<size_t>(kMostRows, loop.end - loop.row);
    std::iota(rows.begin(), rows.end(), std::exchange(loop.row, loop.row + count));
  } else {
    for (; count < kMostRows && loop.row < loop.end; loop.row = loop.index->Follow(loop.row)) {
      rows[count++] = loop.row;
    }
  }
  hashes.fill(fixed);
  for (const KeySource& source : access.sources) {
    const std::span<const uint32_t> path = source.path;
    const Term* column = table.Columns(0) + source.column;
    const size_t stride = table.Columns(1) - table.Columns(0);
    const uint64_t factor = source.factor;
    for (size_t i = 0; i < count; ++i) {
      hashes[i] += factor * Bits(PartAt(column[rows[i] * stride], path));
    }
  }
  uint64_t passed = 0;
  for (size_t i = 0; i < count; ++i) passed = 2 * passed + uint64_t{next.index->MayHave(hashes[i])};
  const auto place_of_lowest = [count](uint64_t bits) {
    return count - 1 - std::countr_zero(bits);
  };
  for (uint64_t left = passed; left != 0; left &= left - 1) {
    next.index->Prefetch(hashes[place_of_lowest(left)]);
  }
  const Table& probed = *patterns_[next.pattern].table;
  for (; passed != 0; passed &= passed - 1) {
    const Index::Chain chain = next.index->Find(probed, hashes[place_of_lowest(passed)]);
    if (chain.length == 0) continue;
    __builtin_prefetch(probed.Columns(chain.first));
    batch.push_back(rows[place_of_lowest(passed)]);
  }
  credit_ -= static_cast<int64_t>(count) / kRowsPerStep;
}

void JoinSearch::Step(const Loop& loop, uint32_t row) {
  if (loop.table->IsDead(row)) return;
  Access& access = *loop.access;
  for (VariableSet left = access.binds; left != 0; left &= left - 1) {
    values_[std::countr_zero(left)] = kNone;
  }
  const Term* value = loop.table->Columns(row);
  for (const Term column : patterns_[access.pattern].columns) {
    if (column != *value && !Fits(column, *value)) return;
    ++value;
  }
  rows_[access.pattern] = loop.table->OriginalNumber(row);
  if (access.rest == 0) {
    std::copy_n(rows_.begin(), patterns_.size(), answers_.Extend(patterns_.size()));
    return;
  }
  due_ = access.next;
}

void JoinSearch::Continue(int64_t steps) {
  for (credit_ += steps; credit_ > 0; --credit_) {
    if (due_ != nullptr && !Choose(*due_)) return;
    due_ = nullptr;
    if (loops_.empty()) return SortAnswers();
    Loop& loop = loops_.back();
    Batch& batch = batches_[loops_.size() - 1];
    if (!batch.empty()) {
      Step(loop, batch.back());
      batch.pop_back();
    } else if (loop.row >= loop.end) {
      loops_.pop_back();
    } else if (loop.is_long && !loop.access->sources.empty() &&
               loop.access->next->front().index != nullptr) {
      Fill(loop, batch);
    } else {
      const uint32_t row = loop.row;
      loop.row = loop.index != nullptr ? loop.index->Follow(row) : row + 1;
      Step(loop, row);
    }
  }
}

std::vector<JoinSearch::Reading> JoinSearch::Sample() {
  constexpr int64_t kSteps = 100'000;
  steps_to_index_row_ = 0;
  Continue(kSteps);
  std::vector<Reading> order;
  for (PatternSet rest = (PatternSet{1} << patterns_.size()) - 1; rest != 0;) {
    const Access& usual = *std::ranges::max_element(ChoiceAmong(rest), {}, &Access::uses);
    const uint64_t uses = std::max<uint64_t>(usual.uses, 1);
    order.push_back({usual.pattern, usual.keys, (usual.rows + uses / 2) / uses});
    rest = usual.rest;
  }
  return order;
}

void JoinSearch::SortAnswers() {
  order_.resize(answers_.size() / patterns_.size());
  for (uint32_t i = 0; i < order_.size(); ++i) {
    const std::span<const uint32_t> rows = RowsOf({.answer = i});
    order_[i] = {(uint64_t{rows[0]} << 32) | rows[1], i};
  }
  std::ranges::sort(order_, [this](Ranked a, Ranked b) {
    if (a.first_rows != b.first_rows) return a.first_rows < b.first_rows;
    return std::ranges::lexicographical_compare(RowsOf(a), RowsOf(b));
  });
  is_finished_ = true;
}

uint32_t JoinSearch::NextUseful(std::span<const uint32_t> rows) {
  constexpr size_t kAhead = 4;  // The loops are about to read those rows.
  for (; passed_ < order_.size(); ++passed_) {
    const std::span<const uint32_t> start = RowsOf(order_[passed_]).first(rows.size());
    if (std::ranges::lexicographical_compare(start, rows)) {
      if (passed_ + 2 * kAhead >= order_.size()) continue;
      __builtin_prefetch(RowsOf(order_[passed_ + 2 * kAhead]).data());
      for (const Pattern& pattern : patterns_) {
        __builtin_prefetch(
            pattern.table->Columns(RowsOf(order_[passed_ + kAhead])[&pattern - patterns_.data()]));
      }
      continue;
    }
    return std::equal(rows.begin(), rows.end() - 1, start.begin()) ? start.back() : kNoRow;
  }
  return kNoRow;
}

void JoinSearch::Trace(Marker& marker) const {
  for (const Pattern& pattern : patterns_) {
    marker.Mark(pattern.space);
    marker.Mark(pattern.table);
    for (const Term column : pattern.columns) marker.Mark(column);
  }
  for (const Loop& loop : loops_) marker.Mark(loop.table);
}

}  // namespace mj
