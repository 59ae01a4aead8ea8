// A hash index over the rows of one table, on the positions that some query bound.
//
// Rows with equal keys are chained in insertion order. A row that has a variable at an indexed
// position could match any key, so it goes on a "wild" chain that queries merge in. Chains are
// found by 32 bits of hash alone: they may hold strangers, and the cursor checks every row.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/base/pages.h"
#include "runtime/machine/cursor.h"
#include "runtime/terms/term.h"

namespace mj {

class Table;

// A position in a row. The low byte is the column, and each higher byte that is not zero selects
// an element, counting from one, of the expression there.
using Path = uint32_t;

struct Paths {
  static constexpr uint32_t kMost = 7;
  bool operator==(const Paths&) const = default;
  // One bit for each column, or zero if some path goes deeper.
  uint64_t Columns() const;

  uint32_t count = 0;
  std::array<Path, kMost> at{};
};

class Index {
 public:
  // Wild rows are chained by their first key, unless the index is `coarse`.
  Index(const Paths& paths, bool coarse);

  const Paths& paths() const { return paths_; }
  uint64_t columns() const { return columns_; }
  size_t rows() const { return next_.size(); }
  size_t bytes() const { return buckets_.bytes() + next_.bytes() + filter_.bytes(); }

  // Indexes the rows added since the last time. Returns false if it takes a coarse index.
  bool CatchUp(const Table& table);

  // A key's hash is Fold() over its parts, starting from zero. It is a sum with a term for each
  // part, so that a join can work out the parts that stay the same once.
  static constexpr uint64_t kFactor = 0xD6E8FEB86659FD93;
  static uint64_t Fold(uint64_t hash, Term key) { return hash * kFactor + Bits(key); }
  // The first live row with that key, or kNoRow.
  uint32_t First(const Table& table, uint64_t hash) { return FirstWith(table, Shorten(hash)); }
  // False if there is surely no row with that key.
  bool MayHave(uint64_t hash) {
    return (~FilterWord(Shorten(hash)) & FilterBits(Shorten(hash))) == 0;
  }
  void Prefetch(uint64_t hash) const {
    __builtin_prefetch(&buckets_[Shorten(hash) & (buckets_.size() - 1)]);
  }
  uint32_t FirstWild(const Table& table, Term first_key) {
    return has_wild_ ? FirstWith(table, HashWild(first_key)) : kNoRow;
  }
  uint32_t After(uint32_t row) const { return next_[row]; }
  const uint32_t& Link(uint32_t row) const { return next_[row]; }
  // Appends every live row to `other`, chain by chain.
  void CopyByKey(const Table& table, Table& other) const;

  // A copy of the table in which each chain is contiguous; see Table::ClusteredBy.
  struct Clustering {
    Table* copy = nullptr;
    uint64_t changes = 0;  // Of the table, when `jumps` was last zero.
    uint64_t jumps = 0;    // Steps along a chain to a row that was not the next in memory.
  } clustering;
  bool contiguous = false;  // It is the index of such a copy.

 private:
  static constexpr uint32_t kNeedsCoarse = 2;  // Not a hash: those are odd or large.

  struct Bucket {
    uint32_t hash;  // Never zero in a bucket that is in use.
    uint32_t first;
    uint32_t last;
  };

  static uint32_t Shorten(uint64_t hash) {
    return static_cast<uint32_t>(Mix(hash, 0) >> 1) | (1U << 31);
  }
  uint32_t HashWild(Term first_key) const {
    return coarse_ ? 1 : (static_cast<uint32_t>(Mix(1, Bits(first_key))) >> 1) | 1;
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
  uint32_t FirstWith(const Table& table, uint32_t hash) {
    return (~FilterWord(hash) & FilterBits(hash)) != 0 ? kNoRow : FirstInBucket(table, hash);
  }
  uint32_t FirstInBucket(const Table& table, uint32_t hash);
  // Zero if no key can match the row, and kNeedsCoarse if its first key is wild.
  uint32_t HashRow(const Table& table, uint32_t row);
  void Append(uint32_t hash, uint32_t row);
  void Resize(size_t buckets);

  Paths paths_;
  uint64_t columns_;
  bool coarse_;
  bool has_wild_ = false;
  size_t used_ = 0;
  FlatArray<Bucket> buckets_;
  FlatArray<uint32_t> next_;
  // A Bloom filter small enough to stay in the cache, since most probes of a join find nothing.
  FlatArray<uint64_t> filter_;
};

}  // namespace mj
