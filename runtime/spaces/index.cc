#include "runtime/spaces/index.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <atomic>

#include "runtime/spaces/table.h"

namespace mj {

Index::Index(KeyShape shape, Term head)
    : shape_(std::move(shape)), head_(head), columns_(shape_.Columns()) {
  Resize(32);
}

uint64_t Index::Hash(std::span<const Term> keys, KeySet wild) {
  uint64_t hash = wild;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (((wild >> i) & 1) == 0) hash = Fold(hash, keys[i]);
  }
  return hash;
}

// Each set costs every query a probe. Past a few, a row leaves out keys that it does fix.
Index::KeySet Index::Admit(KeySet wild) {
  constexpr size_t kMostSets = 12;
  if (std::ranges::count(wild_sets_, wild) != 0) return wild;
  if (wild_sets_.size() >= kMostSets) wild = ~KeySet{0} ^ (~wild & 1);
  if (std::ranges::count(wild_sets_, wild) == 0) wild_sets_.push_back(wild);
  return wild;
}

[[gnu::always_inline]] inline uint32_t Index::HashRow(const Table& table, uint32_t row) {
  const Term* columns = table.Columns(row);
  if (!Covers(columns[0]) && !IsOpen(columns[0])) return 0;
  if (columns_ != 0 && !table.HasVariables(row)) {
    uint64_t hash = 0;
    for (uint64_t left = columns_; left != 0; left &= left - 1) {
      hash = Fold(hash, columns[std::countr_zero(left)]);
    }
    return Shorten(hash);
  }
  Terms keys;
  if (!shape_.KeysOf(columns, keys)) return 0;
  KeySet wild = 0;
  for (size_t i = 0; i < keys.size(); ++i) wild |= KeySet{IsOpen(keys[i])} << i;
  return Shorten(Hash(keys, wild != 0 ? Admit(wild) : 0));
}

// Dead rows are chained too, since a rollback may revive them.
void Index::CatchUp(const Table& table) {
  const auto begin = static_cast<uint32_t>(next_.size());
  const uint32_t end = table.rows();
  next_.Extend(end - begin);
  constexpr uint32_t kAhead = 64;  // So that cache misses overlap.
  // Each row's link holds its hash at first. A sample of those tells how much room they need.
  constexpr uint32_t kSampleBits = 8;
  constexpr uint32_t kLeastRowsToSample = 1 << 14;
  absl::flat_hash_set<uint32_t> sample;
  const uint32_t sampled_below = end - begin < kLeastRowsToSample ? 0 : 1U << (31 - kSampleBits);
  for (uint32_t row = begin; row < end; ++row) {
    if (columns_ == 0 && end - row > kAhead && Covers(table.Columns(row + kAhead)[0])) {
      table.PrefetchParts(row + kAhead);
    }
    const uint32_t hash = HashRow(table, row);
    if (hash == 0) continue;
    next_[row] = hash;
    if (hash - kInUse < sampled_below) sample.insert(hash);
  }
  const size_t keys = sample.size() << kSampleBits;
  if (IsCrowded(keys)) Resize(std::bit_ceil(keys * 4 / 3));

  for (uint32_t row = begin; row < end; ++row) {
    if (end - row > kAhead)
      __builtin_prefetch(&buckets_[next_[row + kAhead] & (buckets_.size() - 1)]);
    if (next_[row] != 0) Append(next_[row], row);
  }
}

void Index::NoteRevived(const Table& table, uint32_t row) {
  const uint32_t hash = row < rows() ? HashRow(table, row) : 0;
  if (hash != 0) BucketFor(hash).first = std::min(BucketFor(hash).first, row);
}

void Index::Append(uint32_t hash, uint32_t row) {
  next_[row] = kNoRow;
  Bucket& bucket = BucketFor(hash);
  if (bucket.hash != 0) {
    next_[std::exchange(bucket.last, row)] = row;
    ++bucket.length;
    return;
  }
  bucket = {hash, row, row, 1};
  FilterWord(hash) |= FilterBits(hash);
  if (IsCrowded(++used_)) Resize(buckets_.size() * 2);
}

void Index::Resize(size_t buckets) {
  // Past this the filter would miss the cache too, so it becomes one word that passes everything.
  constexpr size_t kMostFiltered = size_t{1} << 22;
  filter_ = FlatArray<uint64_t>(buckets <= kMostFiltered ? buckets / 16 : 1);
  for (const Bucket& moved : std::exchange(buckets_, FlatArray<Bucket>(buckets))) {
    if (moved.hash == 0) continue;
    BucketFor(moved.hash) = moved;
    FilterWord(moved.hash) |= FilterBits(moved.hash);
  }
}

Index::Chain Index::FindInBucket(const Table& table, uint32_t hash) {
  Bucket& bucket = BucketFor(hash);
  if (bucket.hash == 0) return {};
  // Other readers may move it on too.
  const std::atomic_ref way_in(bucket.first);
  uint32_t first = way_in.load(std::memory_order_relaxed);
  __builtin_prefetch(&next_[first]);
  if (contiguous) {
    // A chain is too short for the processor to notice that it is read in order.
    constexpr uint32_t kMostRows = 8;
    constexpr size_t kLineWords = 8;
    const uint32_t last = std::min(bucket.last, first + kMostRows);
    for (const Term* at = table.Columns(first); at <= table.Columns(last); at += kLineWords)
      __builtin_prefetch(at);
    constexpr uint32_t kMostLinks = 128;
    const uint32_t last_link = std::min(bucket.last, first + kMostLinks);
    for (uint32_t row = first; row <= last_link; row += 2 * kLineWords)
      __builtin_prefetch(&next_[row]);
  }
  // Cursors that are under way keep their links; only the way in moves past dead rows.
  while (table.dead() != 0 && table.IsDead(first)) {
    if (first == bucket.last) return {};
    way_in.store(first = next_[first], std::memory_order_relaxed);
  }
  return {first, bucket.length};
}

void Index::ForEachByKey(const Table& table, absl::FunctionRef<void(uint32_t)> visit) const {
  for (const Bucket& bucket : buckets_) {
    if (bucket.hash == 0) continue;
    for (uint32_t row = bucket.first; row != kNoRow; row = next_[row]) {
      if (!table.IsDead(row)) visit(row);
    }
  }
}

}  // namespace mj
