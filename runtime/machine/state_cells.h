// The state cells of a runtime, with what a transaction needs in order to undo its writes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <vector>

#include "runtime/memory/managed.h"

namespace mj {

class StateCells {
 public:
  // kNone if there is no such cell.
  Term Get(Term name) const {
    const auto found = cells_.find(name);
    return found == cells_.end() ? kNone : values_[found->second.slot];
  }
  void Set(Term name, Term value);
  void Erase(Term name);
  // Grows with every change.
  uint64_t clock() const { return clock_; }

  // Savepoints nest, and each is ended once, the newest first.
  struct Savepoint {
    size_t journal_size;
    uint64_t outer;
  };
  Savepoint Begin();
  void End(Savepoint savepoint, bool keep_writes);

  // For the collector: the values, and those that a rollback would bring back.
  std::span<Term> Cells(bool only_new) {
    return only_new && !changed_ ? std::span<Term>() : std::span<Term>(values_);
  }
  void NoteCollected() { changed_ = false; }
  void TraceNames(Marker& marker) const;

  // Several machines have work, so every value must be stored, not on the first one's heap.
  bool shared = false;

 private:
  struct Cell {
    size_t slot;
    uint64_t savepoint;  // The one under which it was given this slot.
  };
  struct Overwritten {
    Term name;
    std::optional<Cell> before;
  };
  size_t NewSlot();
  void FreeSlot(size_t slot);

  absl::flat_hash_map<Term, Cell> cells_;
  std::vector<Term> values_;
  std::vector<size_t> free_slots_;
  std::vector<Overwritten> journal_;
  uint64_t savepoint_ = 0;  // The newest that stands, or zero. Later ones have greater numbers.
  uint64_t savepoints_made_ = 0;
  bool changed_ = false;
  uint64_t clock_ = 0;
};

}  // namespace mj
