// The tables that hold the expressions of one space.
//
// Each length starts with a table for each head, so that a query pays only for the relations that
// it reads. Once an atom or a pattern does not suit that, they become one *mixed* table for good.
#pragma once

#include <absl/container/flat_hash_map.h>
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
           !by_width_[width].by_head.empty();
  }
  void Mix(size_t width);
  // The table with every row that such a pattern may match, unless that needs mixing. Or null.
  Table* Find(size_t width, Term head) const {
    if (width >= by_width_.size()) return nullptr;
    const OfWidth& tables = by_width_[width];
    if (tables.mixed != nullptr) return tables.mixed;
    const auto found = tables.by_head.find(head);
    return found != tables.by_head.end() ? found->second : nullptr;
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
    Table* mixed = nullptr;
    absl::flat_hash_map<Term, Table*> by_head;
  };

  Table& Make(size_t width, Term head);

  SharedState* shared_;
  std::vector<OfWidth> by_width_;
};

// Visits the live rows that were born after a time, the oldest first.
void ForEachByAge(std::span<Table* const> tables, uint64_t time,
                  absl::FunctionRef<void(Table&, uint32_t row)> visit);

}  // namespace mj
