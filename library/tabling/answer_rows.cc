#include "library/tabling/answer_rows.h"

#include "runtime/machine/copy.h"
#include "runtime/machine/shared_state.h"
#include "runtime/machine/unify.h"

namespace mj {
namespace {

[[gnu::noinline]] uint64_t HashOfOpen(Machine& m, Term column) {
  return HashTerm(m, Instantiate(m, column));
}

[[gnu::always_inline]] inline uint32_t HashOf(Machine& m, AnswerRows::Row row) {
  uint64_t hash = 0;
  for (const Term column : row)
    hash = Mix(hash, IsOpen(column) ? HashOfOpen(m, column) : Bits(column));
  return static_cast<uint32_t>(hash) | (1U << 31);
}

}  // namespace

void AnswerRows::Append(Row row) {
  width_ = row.size();
  ++size_;
  for (const Term column : row) {
    is_open_ |= IsOpen(column);
    cells_.push_back(column);
  }
}

[[gnu::always_inline]] inline bool AnswerRows::Equals(Machine& m, size_t i, Row row) const {
  return std::ranges::equal((*this)[i], row, [&m](Term a, Term b) { return Identical(m, a, b); });
}

bool AnswerRows::Insert(Machine& m, Row row) {
  if (IsFew()) {
    if (Contains(m, row)) return false;
  } else {
    const auto [slot, hash] = Find(m, row);
    if (slot->hash != 0) return false;
    *slot = {hash, size_};
  }
  Append(row);
  return true;
}

bool AnswerRows::Contains(Machine& m, Row row) {
  if (!IsFew()) return Find(m, row).first->hash != 0;
  for (size_t i = 0; i < size_; ++i) {
    if (Equals(m, i, row)) return true;
  }
  return false;
}

[[gnu::always_inline]] inline std::pair<AnswerRows::Slot*, uint32_t> AnswerRows::Find(Machine& m,
                                                                                      Row row) {
  if (size_t{size_} * 2 >= slots_.size()) Grow(m);
  const uint32_t hash = HashOf(m, row);
  for (size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.hash == 0 || (slot.hash == hash && Equals(m, slot.row, row))) return {&slot, hash};
  }
}

void AnswerRows::Grow(Machine& m) {
  std::vector<Slot> old =
      std::exchange(slots_, std::vector<Slot>(std::bit_ceil(size_t{size_} * 4)));
  if (old.empty()) {
    for (uint32_t i = 0; i < size_; ++i) old.push_back({HashOf(m, (*this)[i]), i});
  }
  const size_t mask = slots_.size() - 1;
  for (const Slot moved : old) {
    if (moved.hash == 0) continue;
    size_t at = moved.hash & mask;
    while (slots_[at].hash != 0) at = (at + 1) & mask;
    slots_[at] = moved;
  }
}

Term AnswerRows::Values(Machine& m, Term tail) const {
  if (!is_open_) return m.List(cells_, tail);
  for (size_t i = size_; i-- > 0;) tail = m.List(InstantiateAll(m, (*this)[i]), tail);
  return tail;
}

void AnswerRows::Trace(Marker& marker) const {
  for (const Term cell : cells_) marker.Mark(cell);
}

}  // namespace mj
