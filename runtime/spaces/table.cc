#include "runtime/spaces/table.h"

#include <algorithm>

#include "runtime/runtime.h"

namespace mj {

void Table::Append(std::span<const Term> columns, uint64_t time) {
  if (rows_ == kNoRow - 1) OutOfMemory();
  Term* row = words_.Extend(width_ + 2);
  uint64_t open = 0;
  for (uint32_t i = 0; i < width_; ++i) {
    row[i + 2] = columns[i];
    open |= Bits(columns[i]) & tag::kOpen;
  }
  row[0] = Term{(time << 1) | open};
  row[1] = Term{UINT64_MAX};
  has_open_rows_ |= open != 0;
  ++rows_;
}

void Table::Kill(uint32_t row, uint64_t time) {
  words_[size_t{row} * (width_ + 2) + 1] = Term{time};
  ++dead_;
  while (first_live_ < rows_ && IsDead(first_live_)) ++first_live_;
}

Index* Table::BuildIndex(const Paths& paths) {
  // Patterns made at run time can bind endless sets of nested positions; columns get more room.
  const bool nested = std::ranges::any_of(paths.at, [](Path path) { return path > 0xFF; });
  auto found = std::ranges::find(indexes_, paths, &Index::paths);
  if (found == indexes_.end()) {
    if (indexes_.size() >= (nested ? 12 : 32)) return nullptr;
    found = indexes_.insert(found, std::make_unique<Index>(paths, /*coarse=*/false));
  }
  if (!(*found)->CatchUp(*this)) {
    replaced_indexes_.push_back(
        std::exchange(*found, std::make_unique<Index>(paths, /*coarse=*/true)));
    (*found)->CatchUp(*this);
  }
  return found->get();
}

Table& Table::Cluster(Index& index, Runtime& runtime) {
  Table& copy = *(index.clustering.copy = runtime.New<Table>(width_));
  index.CopyByKey(*this, copy);
  copy.IndexOn(index.paths());
  runtime.NoteGrowth(copy.Bytes());
  return copy;
}

void Table::CopyLiveRowsTo(Table& other) const {
  for (uint32_t row = first_live_; row < rows_; ++row) {
    if (!IsDead(row)) other.Append({Columns(row), width_}, Born(row));
  }
}

void Table::Trace(Marker& marker) const {
  for (const std::unique_ptr<Index>& index : indexes_) {
    if (index->clustering.changes == Changes()) marker.Mark(index->clustering.copy);
  }
  for (uint32_t row = 0; row < rows_; ++row) {
    for (uint32_t i = 0; i < width_; ++i) marker.Mark(Columns(row)[i]);
  }
}

size_t Table::Bytes() const {
  size_t bytes = sizeof(Table) + words_.bytes();
  for (const std::unique_ptr<Index>& index : indexes_) bytes += index->bytes();
  return bytes;
}

}  // namespace mj
