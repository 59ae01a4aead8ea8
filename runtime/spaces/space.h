// A space: a multiset of atoms in insertion order.
//
// An expression is a row in the table for its length. Every other atom is a row of one column in
// the table of "others". This class only stores; Program gives equations their meaning.
#pragma once

#include <absl/container/inlined_vector.h>

#include <span>
#include <vector>

#include "runtime/machine/machine.h"
#include "runtime/spaces/table.h"

namespace mj {

class Space {
 public:
  // Longer expressions are stored whole, among the others.
  static constexpr uint32_t kMostColumns = 64;

  struct Row {
    const Term* columns() const { return table->Columns(number); }
    uint64_t born() const { return table->Born(number); }

    Table* table;
    uint32_t number;
  };
  using Rows = absl::InlinedVector<Row, 4>;

  Space(Runtime& runtime, Term name) : runtime_(runtime), name_(name) {}

  Term name() const { return name_; }
  size_t size() const { return size_; }

  // The atom must not be cyclic.
  Row Add(Term atom);
  void Remove(const Rows& rows);
  // The rows that unify with a pattern, in order.
  Rows Find(Machine& m, Term pattern);
  Term AtomAt(Machine& m, Row row) const;
  bool IsExpression(Row row, uint32_t length) const {
    return row.table != others_ && row.table->width() == length;
  }

  // A cursor over the expressions that match these columns, or kFail.
  Term Open(Machine& m, std::span<const Term> columns);
  // The same for any pattern. kNone as the pattern makes each atom an output.
  Term OpenAtom(Machine& m, Term pattern);

  void Trace(Marker& marker) const;

 private:
  Table*& SlotFor(const Table& table) {
    return &table == others_ ? others_ : tables_[table.width()];
  }
  void CompactIfWanted(Table*& table);
  void FindIn(Machine& m, Table* table, std::span<const Term> columns, Rows& rows) const;
  Rows AllRows() const;
  Term ListOf(Machine& m, const Rows& rows) const;

  Runtime& runtime_;
  Term name_;
  std::vector<Table*> tables_;  // By length.
  Table* others_ = nullptr;
  bool has_loose_atoms_ = false;  // Some other, such as a variable, could match an expression.
  uint64_t clock_ = 0;
  size_t size_ = 0;
};

}  // namespace mj
