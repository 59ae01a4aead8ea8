// Atoms of one space that have one length, as flat rows of stored terms. A row is *whole*, with a
// column for each element, or *packed* by the table's layout.
//
// Rows are only appended. Removal stamps a row with the time, so a cursor that was opened earlier
// still sees it. When dead rows cost too much the space replaces the whole table with a compact
// copy, and the old one lives on for as long as a cursor uses it.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "runtime/memory/managed.h"
#include "runtime/spaces/index.h"
#include "runtime/spaces/layout.h"
#include "runtime/spaces/sieve.h"
#include "runtime/terms/signature.h"

namespace mj {

class SharedState;

class Table final : public Managed {
 public:
  static constexpr uint32_t kLeastRowsToMissCache = 1 << 16;

  explicit Table(uint32_t length, Term head = kNone, Term layout = kWhole)
      : length_(length),
        width_(layout != kWhole ? CountFields(layout) : length),
        head_(head),
        layout_(layout),
        is_nested_(layout != kWhole && std::ranges::any_of(PartsOf(layout), IsCons)) {}

  uint32_t length() const { return length_; }  // Of an atom.
  uint32_t width() const { return width_; }    // Of a row.
  // The symbol that every atom starts with, or kNone.
  Term head() const { return head_; }
  Term layout() const { return layout_; }
  bool is_packed() const { return layout_ != kWhole; }
  // Does its layout leave out more than the head?
  bool is_nested() const { return is_nested_; }
  uint32_t rows() const { return rows_; }
  uint32_t dead() const { return dead_; }
  // Could a row with variables start with this term? Rules may share a mixed table with facts,
  // and should not slow those down.
  bool HasOpenRowsFor(Term first) const { return (open_firsts_ & BitsFor(first)) != 0; }
  bool MissesCache() const { return rows_ >= kLeastRowsToMissCache; }
  bool HasSignatures() const { return signatures_.size() == rows_; }

  const Term* Columns(uint32_t row) const { return &words_[size_t{row} * (width_ + 1) + 1]; }
  std::span<const Term> Row(uint32_t row) const { return {Columns(row), width_}; }
  void Prefetch(uint32_t row) const {
    __builtin_prefetch(Columns(row));
    __builtin_prefetch(Columns(row) + width_ - 1);
  }
  // The expressions in the columns of a row.
  void PrefetchParts(uint32_t row) const {
    for (const Term column : Row(row)) {
      if (IsCons(column)) __builtin_prefetch(Words(column));
    }
  }
  // When the row was added, by its space's clock. It also identifies the row.
  uint64_t Born(uint32_t row) const { return Bits(Columns(row)[-1]) >> kBornShift; }
  bool HasVariables(uint32_t row) const { return IsOpen(Columns(row)[-1]); }
  bool IsDead(uint32_t row) const { return (Bits(Columns(row)[-1]) & kDead) != 0; }
  bool AliveAt(uint32_t row, uint64_t time) const {
    return !IsDead(row) || (time < last_death_ && time < deaths_[row]);
  }
  // Only a modest table with open rows has them.
  const Signature& SignatureOf(uint32_t row) const { return signatures_[row]; }
  // Every row before this is dead.
  uint32_t first_live() const { return first_live_; }
  // It may pass over dead rows. rows() if there is none.
  uint32_t FirstBornAfter(uint64_t time) const;

  void Append(std::span<const Term> columns, uint64_t time);
  // The same for a row of any table, whose atom fits this one's layout.
  void AppendFrom(Store& store, const Table& other, uint32_t row);
  void Kill(uint32_t row, uint64_t time);
  void Revive(uint32_t row);

  // A small table that has rows with variables is read through a sieve.
  bool SuitsSieve() const { return open_firsts_ != 0 && rows_ <= Sieve::kMostRows; }
  bool IsSieveReady() const { return sieve_ != nullptr && sieve_->rows() == rows_; }
  const Sieve& UpToDateSieve() { return IsSieveReady() ? *sieve_ : BuildSieve(); }

  // An up-to-date index of that shape, for a pattern whose first column is `head`. Null if the
  // table has too many already, or if it may wait and a scan is cheaper so far.
  Index* IndexOn(const KeyShape& shape, Term head, bool may_wait = true) {
    Index* index = ExistingIndexOn(shape, head);
    if (index == nullptr) return BuildIndex(shape, head, may_wait);
    if (index->rows() != rows_) index->CatchUp(*this);
    return index;
  }
  Index* ExistingIndexOn(const KeyShape& shape, Term head) const {
    for (const std::unique_ptr<Index>& index : indexes_) {
      if (index->Covers(head) && index->shape() == shape) return index.get();
    }
    return nullptr;
  }
  // The same for whole columns, one bit for each. Null if there is none yet, or it is behind.
  Index* ReadyIndexOn(uint64_t columns, Term head) const {
    for (const std::unique_ptr<Index>& index : indexes_) {
      if (index->columns() == columns && index->Covers(head))
        return index->rows() == rows_ ? index.get() : nullptr;
    }
    return nullptr;
  }
  // Following a chain through a large table misses the cache at every row. Once that has cost
  // more than a copy would, and while the table stays as it is, this gives one sorted by the key.
  Table& ClusteredBy(Index& index, SharedState& shared) {
    if (HasClusteringToDo(index)) UpdateClustering(index, shared);
    return index.clustering.copy != nullptr ? *index.clustering.copy : *this;
  }
  bool HasClusteringToDo(const Index& index) const {
    constexpr uint32_t kLeastRows = 1 << 13;
    return rows_ >= kLeastRows && (index.clustering.changes != changes_ ||
                                   (index.clustering.copy == nullptr && index.HasJumpedMuch()));
  }

  // What a copy, such as that, was made from.
  struct Original {
    Table* table;
    Index* index;
    uint32_t rows;
    FlatArray<uint32_t> numbers;  // Of each row.
  };
  void BeginCopyOf(Table& table, Index* index) {
    original_ = std::make_unique<Original>(Original{&table, index, table.rows()});
  }
  void CopyRow(uint32_t row) {
    Append(original_->table->Row(row), original_->table->Born(row));
    *original_->numbers.Extend(1) = row;
  }
  const Original* original() const { return original_.get(); }
  Index& IndexOfCopy() const { return *indexes_[0]; }
  uint32_t OriginalNumber(uint32_t row) const {
    return original_ != nullptr ? original_->numbers[row] : row;
  }

  void NoteDeadRowSkipped() {
    if (!HasSkippedMuch()) skipped_ = skipped_ + 1;
  }
  bool WantsCompaction() const { return dead_ > 32 && (dead_ > rows_ / 2 || HasSkippedMuch()); }

  void Trace(Marker& marker) const override;
  size_t Bytes() const override;

  // SharedState::space_changes when it last grew, and when it last changed in another way.
  uint64_t grown_at = 0;
  uint64_t disturbed_at = 0;
  // Never the same for other rows of this length and head, in any space.
  uint64_t stamp() const { return std::max(grown_at, disturbed_at); }

 private:
  // A row starts with a word that has when it was born, this flag and tag::kOpen.
  static constexpr uint64_t kDead = 2;
  static constexpr int kBornShift = 2;

  void SetDead(uint32_t row, bool dead);
  static uint64_t BitsFor(Term first) {
    return IsCanonical(first) ? uint64_t{1} << (Bits(first) >> 4) % 64 : UINT64_MAX;
  }
  const Sieve& BuildSieve();
  Index* BuildIndex(const KeyShape& shape, Term head, bool may_wait);
  void UpdateClustering(Index& index, SharedState& shared);
  bool HasSkippedMuch() const { return skipped_ > uint64_t{rows_} * 8; }

  uint32_t length_;
  uint32_t width_;
  Term head_;
  Term layout_;
  bool is_nested_;
  uint32_t rows_ = 0;
  uint32_t dead_ = 0;
  uint32_t first_live_ = 0;
  uint64_t changes_ = 0;
  Shared<uint64_t> skipped_;
  uint64_t open_firsts_ = 0;  // A Bloom filter.
  FlatArray<Term> words_;
  FlatArray<uint64_t> deaths_;  // When each dead row was removed.
  uint64_t last_death_ = 0;
  FlatArray<Signature> signatures_;
  std::unique_ptr<Sieve> sieve_;
  std::unique_ptr<Original> original_;
  std::vector<std::pair<KeyShape, Term>>
      scans_;  // The first few that had no index, with their heads.
  std::vector<std::unique_ptr<Index>> indexes_;
};

}  // namespace mj
