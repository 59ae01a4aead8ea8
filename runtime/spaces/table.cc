#include "runtime/spaces/table.h"

#include <algorithm>

#include "runtime/machine/shared_state.h"

namespace mj {

void Table::Append(std::span<const Term> columns, uint64_t time) {
  if (rows_ == kNoRow - 1) OutOfMemory();
  Term* row = words_.Extend(width_ + 1);
  uint64_t open = 0;
  for (uint32_t i = 0; i < width_; ++i) {
    row[i + 1] = columns[i];
    open |= Bits(columns[i]) & tag::kOpen;
  }
  row[0] = Term{(time << kBornShift) | open};
  if (open != 0) open_firsts_ |= BitsFor(is_packed() ? kNone : columns[0]);
  ++rows_;
  ++changes_;
  constexpr uint32_t kMostSignatures = 4096;
  while (open_firsts_ != 0 && signatures_.size() < std::min(rows_, kMostSignatures)) {
    const Signature signature = Signature::Of(Row(signatures_.size()));
    *signatures_.Extend(1) = signature;
  }
}

void Table::AppendFrom(Store& store, const Table& other, uint32_t row) {
  if (other.layout_ == layout_) return Append(other.Row(row), other.Born(row));
  Append(Repack(store, other.layout_, other.Row(row), layout_), other.Born(row));
}

uint32_t Table::FirstBornAfter(uint64_t time) const {
  if (rows_ == 0 || Born(rows_ - 1) <= time) return rows_;
  uint32_t low = first_live_;
  for (uint32_t high = rows_; low < high;) {
    const uint32_t middle = low + (high - low) / 2;
    Born(middle) <= time ? low = middle + 1 : high = middle;
  }
  return low;
}

void Table::SetDead(uint32_t row, bool dead) {
  Term& first = words_[size_t{row} * (width_ + 1)];
  first = Term{(Bits(first) & ~kDead) | (dead ? kDead : 0)};
  dead ? ++dead_ : --dead_;
  ++changes_;
}

void Table::Kill(uint32_t row, uint64_t time) {
  SetDead(row, true);
  if (row >= deaths_.size()) deaths_.Extend(row + 1 - deaths_.size());
  last_death_ = deaths_[row] = time;
  while (first_live_ < rows_ && IsDead(first_live_)) ++first_live_;
}

void Table::Revive(uint32_t row) {
  SetDead(row, false);
  first_live_ = std::min(first_live_, row);
  for (const std::unique_ptr<Index>& index : indexes_) index->NoteRevived(*this, row);
}

const Sieve& Table::BuildSieve() {
  MJ_ASSERT(HoldsEngineLock(), "a sieve is built under the engine lock");
  if (sieve_ == nullptr) sieve_ = std::make_unique<Sieve>();
  while (sieve_->rows() < rows_) sieve_->Append(Row(sieve_->rows()));
  return *sieve_;
}

Index* Table::BuildIndex(const KeyShape& shape, Term head, bool may_wait) {
  // Patterns made at run time can bind endless sets of nested positions; columns get more room.
  if (indexes_.size() >= (shape.Columns() == 0 ? 24 : 40)) return nullptr;
  constexpr uint32_t kLarge = 1 << 14;
  // A graph's relations may share a mixed table, and a query should pay only for those that it
  // reads.
  constexpr size_t kMostForOneHead = 8;
  const bool for_one_head =
      rows_ > kLarge && head_ == kNone && IsSymbol(head) && indexes_.size() < kMostForOneHead;
  // Building an index costs about ten scans, and many queries of a large table are asked once.
  const std::pair scan(shape, for_one_head ? head : kNone);
  if (may_wait && rows_ > kLarge && scans_.size() < 32 && std::ranges::count(scans_, scan) < 2) {
    scans_.push_back(scan);
    return nullptr;
  }
  Index& index = *indexes_.emplace_back(std::make_unique<Index>(shape, scan.second));
  index.CatchUp(*this);
  return &index;
}

void Table::UpdateClustering(Index& index, SharedState& shared) {
  if (index.clustering.changes != changes_) {
    index.clustering = {.changes = changes_};
    return;
  }
  Table& copy = *(index.clustering.copy = shared.New<Table>(width_));
  copy.BeginCopyOf(*this, &index);
  index.ForEachByKey(*this, [&](uint32_t row) { copy.CopyRow(row); });
  copy.BuildIndex(index.shape(), kNone, /*may_wait=*/false)->contiguous = true;
  shared.NoteGrowth(copy.Bytes());
}

void Table::Trace(Marker& marker) const {
  marker.Mark(head_);
  marker.Mark(layout_);
  if (original_ != nullptr) marker.Mark(original_->table);
  for (const std::unique_ptr<Index>& index : indexes_) {
    if (index->clustering.changes == changes_) marker.Mark(index->clustering.copy);
  }
  for (uint32_t row = 0; row < rows_; ++row) {
    for (uint32_t i = 0; i < width_; ++i) marker.Mark(Columns(row)[i]);
  }
}

size_t Table::Bytes() const {
  size_t bytes = sizeof(Table) + words_.bytes() + deaths_.bytes() + signatures_.bytes();
  if (sieve_ != nullptr) bytes += sieve_->bytes();
  if (original_ != nullptr) bytes += original_->numbers.bytes();
  for (const std::unique_ptr<Index>& index : indexes_) bytes += index->bytes();
  return bytes;
}

}  // namespace mj
