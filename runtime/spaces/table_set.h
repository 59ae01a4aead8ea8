// The tables that hold the expressions of one space.
//
// Each length starts with a table for each head, so that a query pays only for the relations that
// it reads. Once an atom or a pattern does not suit that, they become one *mixed* table for good.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "runtime/spaces/table.h"

namespace mj {

class TableSet {
 public:
  using List = absl::InlinedVector<Table*, 8>;

  explicit TableSet(SharedState& shared) : shared_(&shared) {}

  // `head` is the first column of a pattern, or kNone for an output.
  bool NeedsMixing(size_t width, Term head) const {
    return !IsSymbol(head) && !IsCons(head) && width < by_width_.size() &&
           by_width_[width].heads != 0;
  }
  void Mix(size_t width);
  // The table with every row that such a pattern may match, unless that needs mixing. Or null.
  Table* Find(size_t width, Term head) const {
    if (width >= by_width_.size()) return nullptr;
    const OfWidth& tables = by_width_[width];
    return tables.heads == 0 ? tables.mixed : tables.by_head[tables.PlaceOf(head)];
  }
  // The table for a row of stored terms, which is made if need be.
  Table& For(std::span<const Term> columns) {
    const Term head = HeadOf(columns);
    Table* table = Find(columns.size(), head);
    return table != nullptr ? *table : Make(columns.size(), head);
  }
  // It takes the place of the one that has its width and head.
  void Replace(Table& table);
  List All() const;

  static Term HeadOf(std::span<const Term> columns) { return columns.empty() ? kNone : columns[0]; }

 private:
  struct OfWidth {
    // Every `match` asks this, and a general hash map costs it a twentieth more.
    size_t PlaceOf(Term head) const {
      const size_t mask = by_head.size() - 1;
      size_t at = (Bits(head) >> 4) & mask;
      while (by_head[at] != nullptr && by_head[at]->head() != head) at = (at + 1) & mask;
      return at;
    }
    void AppendTo(List& list) const;

    Table* mixed = nullptr;
    size_t heads = 0;
    std::vector<Table*> by_head;  // Open addressing.
  };

  Table& Make(size_t width, Term head);

  SharedState* shared_;
  std::vector<OfWidth> by_width_;
};

// Visits the live rows that were born after a time, the oldest first.
void ForEachByAge(std::span<Table* const> tables, uint64_t time,
                  absl::FunctionRef<void(Table&, uint32_t row)> visit);

}  // namespace mj
