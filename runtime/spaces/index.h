// A hash index over the rows of one table, on the positions that some query bound.
//
// Rows with equal keys are chained in insertion order. A row that has a variable at an indexed
// position could match any key, so it goes on a "wild" chain that queries merge in. Chains are
// found by 32 bits of hash alone: they may hold strangers, and the cursor checks every row.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/memory/pages.h"
#include "runtime/terms/term.h"

namespace mj {

class Table;

// A position in a row. The low byte is the column, and each higher byte that is not zero selects
// an element, counting from one, of the expression there.
using Path = uint32_t;

struct Paths {
  static constexpr uint32_t kMost = 7;
  bool operator==(const Paths&) const = default;

  uint32_t count = 0;
  std::array<Path, kMost> at{};
};

constexpr uint32_t kNoRow = UINT32_MAX;

class Index {
 public:
  // Wild rows are chained by their first key, unless the index is `coarse`.
  Index(const Paths& paths, bool coarse) : paths_(paths), coarse_(coarse), buckets_(16) {}

  const Paths& paths() const { return paths_; }
  size_t rows() const { return next_.size(); }
  size_t bytes() const { return buckets_.bytes() + next_.bytes(); }

  // Indexes the rows added since the last time. Returns false if it takes a coarse index.
  bool CatchUp(const Table& table);

  // The first live row with these keys, or kNoRow. `keys` holds one for each path.
  uint32_t First(const Table& table, const Term* keys) {
    return FirstWith(table, HashKeys(keys, paths_.count));
  }
  uint32_t FirstWild(const Table& table, const Term* keys) {
    return has_wild_ ? FirstWith(table, HashWild(keys[0])) : kNoRow;
  }
  uint32_t After(uint32_t row) const { return next_[row] > row ? next_[row] : kNoRow; }

 private:
  static constexpr uint32_t kNeedsCoarse = 2;  // Not a hash: those are odd or large.

  // A chain is a ring, so its last row leads to its first.
  struct Bucket {
    uint32_t hash;  // Never zero in a bucket that is in use.
    uint32_t last;
  };

  static uint32_t HashKeys(const Term* keys, uint32_t count) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; ++i) hash = Mix(hash, Bits(keys[i]));
    return static_cast<uint32_t>(hash >> 1) | (1U << 31);
  }
  uint32_t HashWild(Term first_key) const {
    return coarse_ ? 1 : (static_cast<uint32_t>(Mix(1, Bits(first_key))) >> 1) | 1;
  }
  Bucket& BucketFor(uint32_t hash) {
    const size_t mask = buckets_.size() - 1;
    size_t at = hash & mask;
    while (buckets_[at].hash != hash && buckets_[at].hash != 0) at = (at + 1) & mask;
    return buckets_[at];
  }
  uint32_t FirstWith(const Table& table, uint32_t hash) {
    const Bucket& bucket = BucketFor(hash);
    return bucket.hash == 0 ? kNoRow : SkipDead(table, bucket.last);
  }
  uint32_t SkipDead(const Table& table, uint32_t last);
  // Zero if no key can match the row, and kNeedsCoarse if its first key is wild.
  uint32_t HashRow(const Table& table, uint32_t row);
  void Append(uint32_t hash, uint32_t row);

  Paths paths_;
  bool coarse_;
  bool has_wild_ = false;
  size_t used_ = 0;
  FlatArray<Bucket> buckets_;
  FlatArray<uint32_t> next_;
};

}  // namespace mj
