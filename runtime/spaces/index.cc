#include "runtime/spaces/index.h"

#include "runtime/spaces/table.h"

namespace mj {
namespace {

// The term at a path: an open one if it is unknown, kFail if the row has another shape.
Outcome At(const Term* columns, Path path) {
  Term t = columns[path & 0xFF];
  while ((path >>= 8) != 0) {
    for (uint32_t i = 1; i < (path & 0xFF) && IsCons(t); ++i) t = Tail(t);
    if (!IsCons(t)) return IsSlot(t) ? t : kFail;
    t = Head(t);
  }
  return t;
}

}  // namespace

uint64_t Paths::Columns() const {
  uint64_t columns = 0;
  for (uint32_t i = 0; i < count; ++i) {
    if (at[i] > 0xFF) return 0;
    columns |= uint64_t{1} << at[i];
  }
  return columns;
}

Index::Index(const Paths& paths, bool coarse)
    : paths_(paths), columns_(paths.Columns()), coarse_(coarse) {
  Resize(32);
}

uint32_t Index::HashRow(const Table& table, uint32_t row) {
  if (table.IsDead(row)) return 0;
  const Outcome first = At(table.Columns(row), paths_.at[0]);
  uint64_t hash = 0;
  bool wild = false;
  for (uint32_t i = 0; i < paths_.count; ++i) {
    const Outcome key = At(table.Columns(row), paths_.at[i]);
    if (key == kFail) return 0;
    wild |= IsOpen(*key);
    hash = Fold(hash, *key);
  }
  if (!wild) return Shorten(hash);
  has_wild_ = true;
  return IsOpen(*first) && !coarse_ ? kNeedsCoarse : HashWild(*first);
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
  next_[row] = kNoRow;
  Bucket& bucket = BucketFor(hash);
  if (bucket.hash != 0) {
    next_[std::exchange(bucket.last, row)] = row;
    return;
  }
  bucket = {hash, row, row};
  FilterWord(hash) |= FilterBits(hash);
  if (++used_ * 4 > buckets_.size() * 3) Resize(buckets_.size() * 2);
}

void Index::Resize(size_t buckets) {
  // Past this the filter would miss the cache too, so it becomes one word that passes everything.
  constexpr size_t kMostFiltered = size_t{1} << 21;
  filter_ = FlatArray<uint64_t>(buckets <= kMostFiltered ? buckets / 16 : 1);
  for (const Bucket& moved : std::exchange(buckets_, FlatArray<Bucket>(buckets))) {
    if (moved.hash == 0) continue;
    BucketFor(moved.hash) = moved;
    FilterWord(moved.hash) |= FilterBits(moved.hash);
  }
}

uint32_t Index::FirstInBucket(const Table& table, uint32_t hash) {
  Bucket& bucket = BucketFor(hash);
  if (bucket.hash == 0) return kNoRow;
  __builtin_prefetch(&next_[bucket.first]);
  if (contiguous) {
    // A chain is too short for the processor to notice that it is read in order.
    constexpr uint32_t kMostRows = 8;
    constexpr size_t kLineWords = 8;
    const uint32_t last = std::min(bucket.last, bucket.first + kMostRows);
    for (const Term* at = table.Columns(bucket.first); at <= table.Columns(last); at += kLineWords)
      __builtin_prefetch(at);
    constexpr uint32_t kMostLinks = 128;
    const uint32_t last_link = std::min(bucket.last, bucket.first + kMostLinks);
    for (uint32_t row = bucket.first; row <= last_link; row += 2 * kLineWords)
      __builtin_prefetch(&next_[row]);
  }
  // Cursors that are under way keep their links; only the way in moves past dead rows.
  while (table.dead() != 0 && table.IsDead(bucket.first)) {
    if (bucket.first == bucket.last) return kNoRow;
    bucket.first = next_[bucket.first];
  }
  return bucket.first;
}

void Index::CopyByKey(const Table& table, Table& other) const {
  for (const Bucket& bucket : buckets_) {
    if (bucket.hash == 0) continue;
    for (uint32_t row = bucket.first; row != kNoRow; row = next_[row]) {
      if (!table.IsDead(row)) other.Append({table.Columns(row), table.width()}, table.Born(row));
    }
  }
}

}  // namespace mj
