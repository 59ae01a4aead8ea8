// A space: a multiset of atoms in insertion order.
//
// An expression is a row in a table of its TableSet. Every other atom is a row of one column in
// the table of "others". This class only stores; Program gives equations their meaning, and decides
// how long a space lives.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <optional>
#include <span>
#include <vector>

#include "runtime/machine/machine.h"
#include "runtime/spaces/backing.h"
#include "runtime/spaces/table_set.h"
#include "runtime/terms/symbols.h"

namespace mj {

class Space final : public Managed {
 public:
  // Longer expressions are stored whole, among the others.
  static constexpr uint32_t kMostColumns = 64;

  struct Row {
    // The first element of its atom, or kNone.
    Term head() const { return table->is_packed() ? table->head() : TableSet::HeadOf(fields()); }
    std::span<const Term> fields() const { return table->Row(number); }
    // The stored elements of an atom that has no layout; see MayHaveLayout().
    const Term* columns() const {
      MJ_ASSERT(!table->is_packed(), "a packed row does not have its atom's elements");
      return table->Columns(number);
    }
    uint64_t born() const { return table->Born(number); }

    Table* table;
    uint32_t number;
  };
  using Rows = absl::InlinedVector<Row, 4>;
  struct Removed {
    Row row;
    bool among_others;
    // Of an equation.
    Location where;
    bool library = false;
  };

  Space(SharedState& shared, Term name, uint64_t number)
      : serial(number), shared_(shared), name_(name), tables_(shared) {}

  Term name() const { return name_; }
  size_t size() const { return size_ + (backing_ != nullptr ? backing_->size() : 0); }
  // Grows with every change.
  uint64_t clock() const { return clock_; }

  // Some atoms may still be in a Backing. Open() and OpenAtom() see them, but they have no rows.
  bool is_backed() const { return backing_ != nullptr; }
  static bool MayBeBacked(Term head) { return head != sym::kEquals && head != sym::kColon; }
  // Its atoms are born by now. Null drops those that there were.
  void SetBacking(std::unique_ptr<Backing> backing);
  void AdvanceClockTo(uint64_t time) { clock_ = std::max(clock_, time); }
  // Gives them rows, if the pattern could match one. Returns false after raising.
  bool ReadBacking(Machine& m, Term pattern = kNone) {
    return !is_backed() || (IsCons(pattern) && !MayBeBacked(Head(pattern))) || MergeBacking(m);
  }

  // So that Row::columns() serves for all its atoms.
  void KeepRowsWhole() { tables_.packs = false; }
  // How many nested expressions it has had to store, since no layout covered them.
  uint64_t expressions_stored() const { return tables_.expressions_stored; }

  // The atom must not be cyclic.
  Row Add(Term atom);
  void Remove(const Rows& rows);
  // The rows that unify with a pattern, in order.
  // It may stop once it has `enough`.
  Rows Find(Machine& m, Term pattern, size_t enough = SIZE_MAX);
  // The rows that are this atom, up to the names of variables.
  Rows FindSame(Machine& m, Term atom);
  bool Has(Machine& m, Term atom);
  Rows AllRows() const { return RowsSince(0); }
  // Those that were added after the clock showed this time.
  Rows RowsSince(uint64_t time) const;
  void ForEachRow(uint64_t since, absl::FunctionRef<void(Row)> visit) const;
  // Where a row is now, which compaction changes. Nothing if it has been removed.
  std::optional<Row> Locate(Row row);
  // Puts removed rows back in their old places.
  void Restore(std::vector<Removed> removed);
  bool IsAmongOthers(Row row) const { return row.table == others_; }
  Term AtomAt(Machine& m, Row row) const;
  Term ListOf(Machine& m, const Rows& rows) const;
  bool IsExpression(Row row, uint32_t length) const {
    return row.table->length() == length && (length != 1 || row.table != others_);
  }

  // A cursor over the expressions that match these columns, or kFail. Or kUndecided, as OpenAtom()
  // may be too, if the machine only reads and has to take the lock.
  Outcome Open(Machine& m, std::span<const Term> columns);
  // The table that alone answers patterns of this length and first column, or null.
  Table* OnlyTableFor(size_t length, Term head) const {
    return has_loose_atoms_ || is_backed() || routes_reads ? nullptr : tables_.Find(length, head);
  }
  // Does what opening such a pattern would do to the tables. It may take the lock.
  void PrepareFor(Machine& m, size_t length, Term head) {
    if (!tables_.NeedsMixing(length, head)) [[likely]] {
      return;
    }
    m.Lock();
    if (tables_.NeedsMixing(length, head)) tables_.Mix(length);
  }
  // A cursor for any pattern. kNone as the pattern makes each atom an output.
  Outcome OpenAtom(Machine& m, Term pattern);

  void Trace(Marker& marker) const override;
  size_t Bytes() const override { return 2 * sizeof(Space); }  // With the record of its name.

  const uint64_t serial;  // No other space has had it.
  // Kept by Program: the symbols that have been bound to it, and the functions of its equations.
  absl::InlinedVector<Term, 1> aliases;
  absl::flat_hash_set<const Managed*> functions;

  // These go to the program's SpaceRouter.
  bool routes_reads = false;
  bool routes_writes = false;
  bool foreign = false;     // A provider has its atoms, and only its equations are kept here too.
  Space* parent = nullptr;  // Where names and atoms are looked for next.
  bool is_set = false;      // Adding an atom that it has does nothing.
  bool has_had_children = false;
  bool gives_types = false;  // Some check has read its type declarations.
  bool restricted = false;   // Its code does not see &self, and has only the granted capabilities.
  uint8_t grants = 0;        // A bit for each Capability.

 private:
  TableSet::List AllTables() const;
  void Replace(const Table& table, Table& copy);
  Table& Compact(const Table& table);
  void NoteChange();
  bool MergeBacking(Machine& m);
  Outcome OpenTableOf(Machine& m, std::span<const Term> columns);
  Outcome OpenMerged(Machine& m, std::span<const Term> given);

  SharedState& shared_;
  Term name_;
  TableSet tables_;
  Table* others_ = nullptr;
  std::unique_ptr<Backing> backing_;
  bool has_loose_atoms_ = false;  // Some other, such as a variable, could match an expression.
  uint64_t clock_ = 0;
  size_t size_ = 0;
};

// Appends the rows of a table, which may be null, that unify with these columns. It may stop once
// it has added `enough`. It uses Machine::args.
void FindRows(Machine& m, Table* table, uint64_t time, std::span<const Term> columns, size_t enough,
              Space::Rows& rows);

}  // namespace mj
