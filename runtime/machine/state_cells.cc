#include "runtime/machine/state_cells.h"

#include "runtime/base/access.h"

namespace mj {

size_t StateCells::NewSlot() {
  if (free_slots_.empty()) {
    values_.push_back(kNil);
    return values_.size() - 1;
  }
  const size_t slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

void StateCells::FreeSlot(size_t slot) {
  values_[slot] = kNil;
  free_slots_.push_back(slot);
}

void StateCells::Set(Term name, Term value) {
  MJ_ASSERT(HoldsEngineLock(), "state cells are written under the engine lock");
  const auto [entry, added] = cells_.try_emplace(name);
  Cell& cell = entry->second;
  // The first write under a savepoint leaves the old value in its slot, for the journal.
  if (added || cell.savepoint < savepoint_) {
    if (savepoint_ != 0) journal_.push_back({name, added ? std::nullopt : std::optional(cell)});
    cell = {NewSlot(), savepoint_};
  }
  values_[cell.slot] = value;
  changed_ |= IsOnHeap(value);
  ++clock_;
}

void StateCells::Erase(Term name) {
  const auto found = cells_.find(name);
  if (found == cells_.end()) return;
  FreeSlot(found->second.slot);
  cells_.erase(found);
  ++clock_;
}

StateCells::Savepoint StateCells::Begin() {
  return {journal_.size(), std::exchange(savepoint_, ++savepoints_made_)};
}

void StateCells::End(Savepoint savepoint, bool keep_writes) {
  savepoint_ = savepoint.outer;
  // An outer transaction may still undo these writes.
  if (keep_writes && savepoint_ != 0) return;
  for (; journal_.size() > savepoint.journal_size; journal_.pop_back()) {
    const auto& [name, before] = journal_.back();
    if (keep_writes) {
      if (before) FreeSlot(before->slot);
      continue;
    }
    Erase(name);
    if (before) cells_[name] = *before;
  }
}

void StateCells::TraceNames(Marker& marker) const {
  for (const auto& [name, cell] : cells_) marker.Mark(name);
  for (const Overwritten& entry : journal_) marker.Mark(entry.name);
}

}  // namespace mj
