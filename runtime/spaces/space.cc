#include "runtime/spaces/space.h"

#include <algorithm>

#include "runtime/machine/copy.h"
#include "runtime/machine/shared_state.h"
#include "runtime/machine/unify.h"
#include "runtime/spaces/scan.h"

namespace mj {
namespace {

enum class Shape : uint8_t {
  kRow,    // An expression that fits a table.
  kOther,  // Anything else of a known shape.
  kLoose,  // A variable, or a list with an unbound tail.
};

Shape ShapeOf(Term atom, Terms& columns) {
  for (atom = Deref(atom); IsCons(atom); atom = Deref(Tail(atom))) {
    if (columns.size() == Space::kMostColumns) return Shape::kOther;
    columns.push_back(Deref(Head(atom)));
  }
  if (IsVariable(atom)) return Shape::kLoose;
  return atom == kNil ? Shape::kRow : Shape::kOther;
}

void SortByAge(Space::Rows& rows) { std::ranges::sort(rows, {}, &Space::Row::born); }

}  // namespace

void Space::NoteChange() {
  MJ_ASSERT(HoldsEngineLock(), "spaces are written under the engine lock");
  ++clock_;
  ++shared_.space_changes;
}

Space::Row Space::Add(Term atom) {
  NoteChange();
  Terms columns;
  const Shape shape = ShapeOf(atom, columns);
  has_loose_atoms_ |= shape == Shape::kLoose;
  if (shape != Shape::kRow) {
    if (others_ == nullptr) others_ = shared_.New<Table>(1);
    others_->Append(std::array{shared_.store.Intern(atom)}, clock_);
  }
  Table* table = shape == Shape::kRow ? &tables_.Add(columns, clock_) : others_;
  table->grown_at = shared_.space_changes;
  shared_.NoteGrowth((table->width() + 2) * sizeof(Term));
  ++size_;
  return {table, table->rows() - 1};
}

void Space::Remove(const Rows& rows) {
  NoteChange();
  for (const Row& row : rows) {
    row.table->Kill(row.number, clock_);
    row.table->disturbed_at = shared_.space_changes;
  }
  size_ -= rows.size();
  absl::flat_hash_set<const Table*> crowded;
  for (const Row& row : rows) {
    if (row.table->WantsCompaction()) crowded.insert(row.table);
  }
  for (const Table* table : crowded) Compact(*table);
}

void Space::Replace(const Table& table, Table& copy) {
  if (&table != others_) return tables_.Replace(copy);
  others_ = &copy;
  shared_.NoteGrowth(copy.Bytes());
}

Table& Space::Compact(const Table& table) {
  Table& compact = tables_.CopyOf(table, table.layout());
  Replace(table, compact);
  return compact;
}

TableSet::List Space::AllTables() const {
  TableSet::List all = tables_.All();
  if (others_ != nullptr) all.push_back(others_);
  return all;
}

void FindRows(Machine& m, Table* table, uint64_t time, std::span<const Term> columns, size_t enough,
              Space::Rows& rows) {
  const Outcome cursor = table != nullptr ? OpenTable(m, *table, time, columns) : kFail;
  if (cursor == kFail) return;
  const uint64_t height = m.trail_height;
  const size_t before = rows.size();
  for (Yield step = Yield::kAnswer; step == Yield::kAnswer && rows.size() - before < enough;
       m.Undo(height)) {
    step = Advance(m, *cursor);
    if (step != Yield::kNoAnswer) rows.push_back({table, Cursor::Of(*cursor).last_row});
  }
}

void Space::ForEachRow(uint64_t since, absl::FunctionRef<void(Row)> visit) const {
  ForEachByAge(AllTables(), since, [&](Table& table, uint32_t row) { visit({&table, row}); });
}

Space::Rows Space::RowsSince(uint64_t time) const {
  Rows rows;
  rows.reserve(std::min<uint64_t>(size_, clock_ - time));
  ForEachRow(time, [&](Row row) { rows.push_back(row); });
  return rows;
}

Space::Rows Space::Find(Machine& m, Term pattern, size_t enough) {
  MJ_ASSERT(m.locked, "spaces are read under the engine lock");
  Terms columns;
  const Shape shape = ShapeOf(pattern, columns);
  Rows rows;
  if (shape == Shape::kLoose) {
    for (const Row& row : AllRows()) {
      if (columns.empty() || Unifiable(m, pattern, AtomAt(m, row))) rows.push_back(row);
    }
    return rows;
  }
  if (shape == Shape::kRow) {
    PrepareFor(m, columns.size(), TableSet::HeadOf(columns));
    FindRows(m, tables_.Find(columns.size(), TableSet::HeadOf(columns)), clock_, columns, enough,
             rows);
  }
  if (shape == Shape::kOther || has_loose_atoms_) {
    FindRows(m, others_, clock_, {&pattern, 1}, enough, rows);
    SortByAge(rows);
  }
  return rows;
}

Space::Rows Space::FindSame(Machine& m, Term atom) {
  Rows rows = Find(m, atom);
  const auto differs = [&](Row row) { return !Variant(m, atom, AtomAt(m, row)); };
  rows.erase(std::remove_if(rows.begin(), rows.end(), differs), rows.end());
  return rows;
}

bool Space::Has(Machine& m, Term atom) {
  Terms columns;
  if (!has_loose_atoms_ && ShapeOf(atom, columns) == Shape::kRow && !columns.empty() &&
      std::ranges::all_of(columns, IsCanonical)) {
    // A cursor on ground rows starts at one that matches.
    Table* table = tables_.Find(columns.size(), columns[0]);
    if (table == nullptr) return false;
    if (!table->HasOpenRowsFor(columns[0]) && !table->SuitsSieve())
      return ReadTable(m, *table, clock_, columns) != kFail;
  }
  return !FindSame(m, atom).empty();
}

std::optional<Space::Row> Space::Locate(Row row) {
  for (Table* table : {tables_.Find(row.table->length(), row.head()), others_}) {
    if (table == nullptr) continue;
    const uint32_t at = table->FirstBornAfter(row.born() - 1);
    if (at < table->rows() && table->Born(at) == row.born() && !table->IsDead(at)) {
      return Row{table, at};
    }
  }
  return std::nullopt;
}

void Space::Restore(std::vector<Removed> removed) {
  NoteChange();
  size_ += removed.size();
  std::ranges::sort(removed, {}, [](const Removed& one) { return one.row.born(); });
  absl::flat_hash_map<Table*, Rows> by_table;
  for (const Removed& one : removed) {
    const Row row = one.row;
    by_table[one.among_others ? others_ : &tables_.For(row.table->length(), row.head())].push_back(
        row);
  }
  for (auto& [table, merged] : by_table) {
    table->disturbed_at = shared_.space_changes;
    if (std::ranges::all_of(merged, [table](Row row) { return row.table == table; })) {
      for (const Row& row : merged) table->Revive(row.number);
      continue;
    }
    // Compaction has dropped some of them, so the table is made anew.
    const size_t restored = merged.size();
    for (uint32_t row = table->first_live(); row < table->rows(); ++row) {
      if (!table->IsDead(row)) merged.push_back({table, row});
    }
    std::ranges::inplace_merge(merged, merged.begin() + restored, {}, &Row::born);
    const auto is_alike = [table](Row row) { return row.table->layout() == table->layout(); };
    const Term layout = std::ranges::all_of(merged, is_alike) ? table->layout() : kWhole;
    Table& anew = *shared_.New<Table>(table->length(), table->head(), layout);
    for (const Row& row : merged) anew.AppendFrom(shared_.store, *row.table, row.number);
    Replace(*table, anew);
  }
}

Term Space::AtomAt(Machine& m, Row row) const {
  if (row.table == others_) return Instantiate(m, row.columns()[0]);
  if (!row.table->HasVariables(row.number)) return AtomOf(m, row.table->layout(), row.fields());
  return AtomOf(m, row.table->layout(), InstantiateAll(m, row.fields()));
}

Term Space::ListOf(Machine& m, const Rows& rows) const {
  std::vector<Term> atoms;
  atoms.reserve(rows.size());
  for (const Row& row : rows) atoms.push_back(AtomAt(m, row));
  return m.List(atoms);
}

void Space::SetBacking(std::unique_ptr<Backing> backing) {
  NoteChange();
  backing_ = std::move(backing);
  shared_.has_had_backings = true;
  // It keeps a file open, which only a collection closes if the space is forgotten.
  constexpr size_t kWeightOfFile = size_t{4} << 20;
  if (is_backed()) shared_.NoteGrowth(kWeightOfFile);
}

// Each table is replaced, as by compaction.
bool Space::MergeBacking(Machine& m) {
  const size_t before = shared_.SharedBytes();
  TableSet merged(shared_);
  Rows own;
  ForEachByAge(tables_.All(), 0, [&](Table& table, uint32_t row) { own.push_back({&table, row}); });
  auto next = own.begin();
  const auto copy_own_rows = [&](uint64_t until) {
    for (; next != own.end() && next->born() < until; ++next) {
      merged.AddRow(next->table->layout(), next->fields(), next->born());
    }
  };
  const bool is_whole = backing_->ForEach(m, [&](uint64_t born, Term layout, auto row) {
    copy_own_rows(born);
    merged.AddRow(layout, row, born);
  });
  if (!is_whole) return false;
  copy_own_rows(UINT64_MAX);
  shared_.NoteGrowth(shared_.SharedBytes() - before);
  tables_ = std::move(merged);
  for (Table* table : tables_.All()) tables_.Replace(*table);
  size_ += std::exchange(backing_, nullptr)->size();
  return true;
}

// For a pattern whose matches may be in more than one place.
Outcome Space::OpenMerged(Machine& m, std::span<const Term> given) {
  if (!m.locked) return kUndecided;
  const Terms columns(given.begin(), given.end());
  std::vector<std::pair<uint64_t, Term>> found;
  if (is_backed() && !columns.empty() && MayBeBacked(columns[0])) {
    const Outcome asked =
        backing_->ForEachCandidate(m, columns, [&](uint64_t born, Term layout, auto row) {
          found.emplace_back(born, AtomOf(m, layout, row));
        });
    if (asked == kUndecided) return MergeBacking(m) ? Open(m, columns) : kUnwind;
    if (asked == kUnwind) return kUnwind;
  }
  if (found.empty() && !has_loose_atoms_) return OpenTableOf(m, columns);
  Terms pattern = columns;
  for (Term& column : pattern) {
    if (column == kNone) column = m.NewVariable();
  }
  const Rows rows = Find(m, m.List(pattern));
  // A cursor on a table would not have to copy them.
  constexpr size_t kMostCopied = 64;
  if (is_backed() && rows.size() > kMostCopied) return MergeBacking(m) ? Open(m, columns) : kUnwind;
  for (const Row& row : rows) found.emplace_back(row.born(), AtomAt(m, row));
  std::ranges::sort(found);
  std::vector<Term> atoms;
  for (const auto& [born, atom] : found) atoms.push_back(atom);
  return OpenList(m, m.List(atoms), columns, /*whole=*/false);
}

Outcome Space::Open(Machine& m, std::span<const Term> columns) {
  MJ_ASSERT(m.locked || m.reading, "spaces are read under the engine lock");
  return has_loose_atoms_ || is_backed() ? OpenMerged(m, columns) : OpenTableOf(m, columns);
}

inline Outcome Space::OpenTableOf(Machine& m, std::span<const Term> columns) {
  const Term head = columns.empty() ? kNone : Deref(columns[0]);
  if (tables_.NeedsMixing(columns.size(), head)) [[unlikely]] {
    if (!m.locked) return kUndecided;
    tables_.Mix(columns.size());
  }
  Table* table = tables_.Find(columns.size(), head);
  if (table == nullptr) return kFail;
  if (table->WantsCompaction()) [[unlikely]] {
    if (!m.locked) return kUndecided;
    table = &Compact(*table);
  }
  return ReadTable(m, *table, clock_, columns);
}

Outcome Space::OpenAtom(Machine& m, Term pattern) {
  Terms columns;
  if (pattern != kNone && ShapeOf(pattern, columns) == Shape::kRow) return Open(m, columns);
  if (!m.locked && (pattern != kNone || is_backed())) return kUndecided;
  if (!ReadBacking(m)) return kUnwind;
  const Rows rows = pattern == kNone ? AllRows() : Find(m, pattern);
  return OpenList(m, ListOf(m, rows), {&pattern, 1}, /*whole=*/true);
}

void Space::Trace(Marker& marker) const {
  for (const Table* table : AllTables()) marker.Mark(table);
  marker.Mark(name_);
  marker.Mark(parent);
  for (const Term alias : aliases) marker.Mark(alias);
  for (const Managed* function : functions) marker.Mark(function);
}

}  // namespace mj
