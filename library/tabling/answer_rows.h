// The answers of one table, as flat rows of stored terms. The slots of a row are shared by its
// columns.
#pragma once

#include <vector>

#include "runtime/machine/machine.h"
#include "runtime/terms/lists.h"

namespace mj {

class AnswerRows {
 public:
  using Row = std::span<const Term>;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool is_open() const { return is_open_; }
  Row operator[](size_t i) const { return {cells_.data() + (i * width_), width_}; }

  void Append(Row row);
  // Appends it unless it is there already, up to the names of variables.
  bool Insert(Machine& m, Row row);
  bool Contains(Machine& m, Row row);
  // Frees what makes those two quick, until one is called again.
  void DropIndex() { slots_ = std::vector<Slot>(); }

  // The values of one row after another, and then `tail`.
  Term Values(Machine& m, Term tail) const;
  void Trace(Marker& marker) const;

 private:
  struct Slot {
    uint32_t hash = 0;  // Zero if it is free.
    uint32_t row = 0;
  };

  bool IsFew() const { return size_ <= 3; }
  bool Equals(Machine& m, size_t i, Row row) const;
  // The slot that has the row, or else a free one for it, with its hash.
  std::pair<Slot*, uint32_t> Find(Machine& m, Row row);
  void Grow(Machine& m);

  uint32_t width_ = 0;
  uint32_t size_ = 0;
  bool is_open_ = false;  // Some row is.
  std::vector<Term> cells_;
  std::vector<Slot> slots_;  // Open addressing.
};

}  // namespace mj
