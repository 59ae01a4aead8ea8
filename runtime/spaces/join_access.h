// The ways to read each pattern of a conjunction over ground rows.
#pragma once

#include "runtime/spaces/table.h"

namespace mj {

struct JoinPattern {
  static constexpr size_t kMostInJoin = 16;
  static constexpr size_t kMostVariables = 64;

  Term space;  // Its name.
  Table* table;
  Terms
      columns;  // Of its rows. They are templates, which share their slots with the other patterns.
};

using PatternSet = uint32_t;   // A bit for each.
using VariableSet = uint64_t;  // A bit for each slot.

VariableSet VariablesOf(const JoinPattern& pattern);

// One pattern, as it can be read once some variables have values.
class JoinAccess {
 public:
  static constexpr uint32_t kRowsAhead = 64;  // How far a scan prefetches.

  // Of one term in a hash; see Index::Fold().
  struct Weight {
    uint32_t place;
    uint64_t factor;
  };

  JoinAccess(const JoinPattern& pattern, VariableSet bound);

  Table& table() const { return *table_; }
  const Terms& keys() const { return keys_; }  // Constants and slots.
  // The likelier it is to give few rows, the less this is.
  auto Rank() const {
    return std::tuple(binds_ != 0, binds_ == variables_, std::popcount(binds_), -std::ssize(keys_));
  }

  Index* ExistingIndex() const { return table_->ExistingIndexOn(shape_, head_); }
  Index* IndexOfTable(bool may_wait) const { return table_->IndexOn(shape_, head_, may_wait); }
  // From now on it reads a copy of the table, which may lack any row that has none of these hashes.
  void Narrow(std::span<const uint64_t> hashes);
  size_t bytes() const { return copy_ != nullptr ? copy_->Bytes() : 0; }
  // How many rows it gives, if no variable has a value yet.
  uint32_t EstimateRows() const;

  // `values` has a term for each slot, or kNone.
  uint64_t Hash(const Term* values) const {
    uint64_t hash = constant_hash_;
    for (const auto [slot, factor] : slot_keys_) hash += factor * Bits(values[slot]);
    return hash;
  }
  // What a row of `earlier` adds to Hash(), for each column that gives a key its value. Empty if no
  // column does, or a nested part does too.
  std::vector<Weight> WeightsOfColumns(const JoinAccess& earlier) const;
  bool HasConstants(const Term* row) const {
    return std::ranges::all_of(constants_, [row](Column c) { return row[c.number] == c.part; });
  }
  // For a row that has the constants. It gives values to slots, even if it then fails.
  bool Bind(const Term* row, Term* values) const {
    return std::ranges::all_of(others_, [=](Column c) {
      return IsSlot(c.part) ? BindSlot(c.part, row[c.number], values)
                            : BindPart(c.part, row[c.number], values);
    });
  }
  void PrefetchParts(uint32_t row) const {
    if (is_nested_ && row < table_->rows() && HasConstants(table_->Columns(row)))
      table_->PrefetchParts(row);
  }
  bool is_nested() const { return is_nested_; }
  bool Fits(uint32_t row) const;

 private:
  struct Column {
    uint32_t number;
    Term part;
  };

  static bool BindSlot(Term slot, Term value, Term* values) {
    Term& known = values[SlotNumber(slot)];
    if (known == kNone) known = value;
    return known == value;
  }
  static bool BindPart(Term part, Term value, Term* values);
  void AddKeys(Term part, VariableSet bound);

  Table* table_;
  std::unique_ptr<Table> copy_;
  Term head_;
  VariableSet variables_;
  VariableSet binds_;       // Those of them that have no value yet.
  bool is_nested_ = false;  // Some variable is inside a column.
  KeyShape shape_;
  Terms keys_;
  uint64_t constant_hash_ = 0;
  std::vector<Weight> slot_keys_;
  std::vector<Column> constants_;
  std::vector<Column> others_;
};

}  // namespace mj
