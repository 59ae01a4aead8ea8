// The tables that hold the expressions of one space.
//
// Each length starts with a table for each head, so that a query pays only for the relations that
// it reads. Once an atom or a pattern does not suit that, they become one *mixed* table for good.
// The table of one head is packed when it grows large, and again when an atom does not fit.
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
  bool NeedsMixing(size_t length, Term head) const {
    return !IsSymbol(head) && !IsCons(head) && length < by_length_.size() &&
           by_length_[length].heads != 0;
  }
  void Mix(size_t length);
  // The table with every row that such a pattern may match, unless that needs mixing. Or null.
  Table* Find(size_t length, Term head) const {
    if (length >= by_length_.size()) return nullptr;
    const OfLength& tables = by_length_[length];
    return tables.heads == 0 ? tables.mixed : tables.by_head[tables.PlaceOf(head)];
  }
  // The same for an atom. It is made if need be.
  Table& For(size_t length, Term head) {
    Table* table = Find(length, head);
    return table != nullptr ? *table : Make(length, head);
  }
  // Stores an atom as the last row of the table that it returns. It overwrites the elements.
  Table& Add(std::span<Term> elements, uint64_t born);
  // The same for a row of stored terms.
  void AddRow(Term layout, std::span<const Term> row, uint64_t born);
  // It takes the place of the one that has its length and head.
  void Replace(Table& table);
  // A copy without the dead rows, which all fit that layout.
  Table& CopyOf(const Table& table, Term layout) const;
  List All() const;

  static Term HeadOf(std::span<const Term> columns) { return columns.empty() ? kNone : columns[0]; }

  bool packs = true;
  uint64_t expressions_stored = 0;  // As columns of the rows that have been added.

 private:
  struct OfLength {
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

  Table& Make(size_t length, Term head, Term layout = kWhole);
  Table& PackToFit(const Table& table, std::span<const Term> elements);

  SharedState* shared_;
  std::vector<OfLength> by_length_;
};

// Visits the live rows that were born after a time, the oldest first.
void ForEachByAge(std::span<Table* const> tables, uint64_t time,
                  absl::FunctionRef<void(Table&, uint32_t row)> visit);

}  // namespace mj
