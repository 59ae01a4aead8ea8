#include "runtime/spaces/index.h"

#include "runtime/spaces/table.h"

namespace mj {
namespace {

// The term at a path: an open one if it is unknown, kFail if the row has another shape.
Term At(const Term* columns, Path path) {
  Term t = columns[path & 0xFF];
  while ((path >>= 8) != 0) {
    for (uint32_t i = 1; i < (path & 0xFF) && IsCons(t); ++i) t = Tail(t);
    if (!IsCons(t)) return IsSlot(t) ? t : kFail;
    t = Head(t);
  }
  return t;
}

}  // namespace

uint32_t Index::HashRow(const Table& table, uint32_t row) {
  if (table.IsDead(row)) return 0;
  std::array<Term, Paths::kMost> keys{};
  bool wild = false;
  for (uint32_t i = 0; i < paths_.count; ++i) {
    keys[i] = At(table.Columns(row), paths_.at[i]);
    if (keys[i] == kFail) return 0;
    wild |= IsOpen(keys[i]);
  }
  if (!wild) return HashKeys(keys.data(), paths_.count);
  has_wild_ = true;
  return IsOpen(keys[0]) && !coarse_ ? kNeedsCoarse : HashWild(keys[0]);
}

bool Index::CatchUp(const Table& table) {
  // In batches, so that the cache misses on the buckets overlap.
  std::array<uint32_t, 16> hashes{};
  while (next_.size() < table.rows()) {
    const auto first = static_cast<uint32_t>(next_.size());
    const uint32_t count = std::min<uint32_t>(hashes.size(), table.rows() - first);
    for (uint32_t i = 0; i < count; ++i) {
      hashes[i] = HashRow(table, first + i);
      if (hashes[i] == kNeedsCoarse) return false;
      __builtin_prefetch(&buckets_[hashes[i] & (buckets_.size() - 1)]);
    }
    next_.Extend(count);
    for (uint32_t i = 0; i < count; ++i) {
      if (hashes[i] != 0) Append(hashes[i], first + i);
    }
  }
  return true;
}

void Index::Append(uint32_t hash, uint32_t row) {
  Bucket& bucket = BucketFor(hash);
  if (bucket.hash != 0) {
    next_[row] = std::exchange(next_[bucket.last], row);
    bucket.last = row;
    return;
  }
  bucket = {hash, row};
  next_[row] = row;
  // A small table is kept sparse, because most probes of a join miss and a miss ends at a gap.
  constexpr size_t kSmall = size_t{1} << 20;
  if (++used_ * (buckets_.size() < kSmall ? 8 : 3) <= buckets_.size() * 2) return;
  const FlatArray<Bucket> old = std::exchange(buckets_, FlatArray<Bucket>(buckets_.size() * 2));
  for (const Bucket& moved : old) {
    if (moved.hash != 0) BucketFor(moved.hash) = moved;
  }
}

// Cursors that are under way keep their links; only the way in changes.
uint32_t Index::SkipDead(const Table& table, uint32_t last) {
  uint32_t first = next_[last];
  if (table.dead() == 0) return first;
  while (first != last && table.IsDead(first)) first = next_[first];
  next_[last] = first;
  return table.IsDead(first) ? kNoRow : first;
}

}  // namespace mj
