// A hash index over the rows of one table, on the parts that some query bound.
//
// Rows with equal keys are chained in insertion order. A row that has variables in the place of
// some keys is chained by the others, so a query has one chain for each such set of "wild" keys.
// Chains are found by 32 bits of hash alone: they may hold strangers, and the cursor checks every
// row.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/base/pages.h"
#include "runtime/base/shared.h"
#include "runtime/machine/cursor.h"
#include "runtime/spaces/keys.h"

namespace mj {

class Table;

class Index {
 public:
  using KeySet = uint64_t;  // A bit for each key.
  struct Chain {
    uint32_t first = kNoRow;  // The first live row.
    uint32_t length = 0;      // With its dead rows.
  };

  // With a head, it leaves out the rows that start with another.
  Index(KeyShape shape, Term head);

  const KeyShape& shape() const { return shape_; }
  bool Covers(Term head) const { return head_ == kNone || head_ == head; }
  uint64_t columns() const { return columns_; }
  size_t rows() const { return next_.size(); }
  size_t bytes() const { return buckets_.bytes() + next_.bytes() + filter_.bytes(); }
  // Each set of keys that some rows leave wild. The first is the empty one.
  std::span<const KeySet> wild_sets() const { return wild_sets_; }

  // Indexes the rows added since the last time.
  void CatchUp(const Table& table);
  void NoteRevived(const Table& table, uint32_t row);

  // The hash of keys that are all fixed is Fold() over them, starting from zero.
  // It is a sum with a term for each key, so a join can add up those that stay the same once.
  static constexpr uint64_t kFactor = 0xD6E8FEB86659FD93;
  static uint64_t Fold(uint64_t hash, Term key) { return hash * kFactor + Bits(key); }
  static uint64_t Hash(std::span<const Term> keys, KeySet wild);
  Chain Find(const Table& table, uint64_t hash) {
    return MayHave(hash) ? FindInBucket(table, Shorten(hash)) : Chain{};
  }
  // False if there is surely no row with that key.
  bool MayHave(uint64_t hash) {
    return (~FilterWord(Shorten(hash)) & FilterBits(Shorten(hash))) == 0;
  }
  void Prefetch(uint64_t hash) const {
    __builtin_prefetch(&buckets_[Shorten(hash) & (buckets_.size() - 1)]);
  }
  void PrefetchAfter(uint32_t row) const { __builtin_prefetch(&next_[row]); }
  uint32_t After(uint32_t row) const { return next_[row]; }
  // The same for a reader that is going on there.
  uint32_t Follow(uint32_t row) {
    const uint32_t next = next_[row];
    if (next != row + 1 && next != kNoRow) {
      if (!HasJumpedMuch()) clustering.jumps = clustering.jumps + 1;
      __builtin_prefetch(&next_[next]);
    }
    return next;
  }
  // Counting stops here, so that readers on other cores do not go on writing to one word.
  bool HasJumpedMuch() const { return clustering.jumps > rows() * 2; }
  // Each live row, chain by chain.
  void ForEachByKey(const Table& table, absl::FunctionRef<void(uint32_t row)> visit) const;

  // A copy of the table in which each chain is contiguous; see Table::ClusteredBy.
  struct Clustering {
    Table* copy = nullptr;
    uint64_t changes = 0;    // Of the table, when `jumps` was last zero.
    Shared<uint64_t> jumps;  // Steps along a chain to a row that was not the next in memory.
  } clustering;
  bool contiguous = false;  // It is the index of such a copy.

 private:
  struct Bucket {
    uint32_t hash;  // Never zero in a bucket that is in use.
    uint32_t first;
    uint32_t last;
    uint32_t length;
  };

  static constexpr uint32_t kInUse = 1U << 31;

  bool IsCrowded(size_t keys) const { return keys * 4 > buckets_.size() * 3; }
  static uint32_t Shorten(uint64_t hash) {
    return static_cast<uint32_t>(Mix(hash, 0) >> 1) | kInUse;
  }
  static uint64_t FilterBits(uint32_t hash) {
    return (uint64_t{1} << ((hash >> 19) % 64)) | (uint64_t{1} << ((hash >> 25) % 64));
  }
  uint64_t& FilterWord(uint32_t hash) { return filter_[hash & (filter_.size() - 1)]; }
  Bucket& BucketFor(uint32_t hash) {
    const size_t mask = buckets_.size() - 1;
    size_t at = hash & mask;
    while (buckets_[at].hash != hash && buckets_[at].hash != 0) at = (at + 1) & mask;
    return buckets_[at];
  }
  Chain FindInBucket(const Table& table, uint32_t hash);
  // Zero if no key can match the row.
  uint32_t HashRow(const Table& table, uint32_t row);
  KeySet Admit(KeySet wild);
  void Append(uint32_t hash, uint32_t row);
  void Resize(size_t buckets);

  KeyShape shape_;
  Term head_;
  uint64_t columns_;
  std::vector<KeySet> wild_sets_{0};
  size_t used_ = 0;
  FlatArray<Bucket> buckets_;
  FlatArray<uint32_t> next_;
  // A Bloom filter small enough to stay in the cache, since most probes of a join find nothing.
  FlatArray<uint64_t> filter_;
};

}  // namespace mj
