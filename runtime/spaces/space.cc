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
  if (shape != Shape::kRow) columns.assign(1, Deref(atom));
  if (columns.size() >= tables_.size()) tables_.resize(columns.size() + 1);
  Table*& table = shape == Shape::kRow ? tables_[columns.size()] : others_;
  if (table == nullptr) table = shared_.New<Table>(columns.size());

  shared_.store.InternAll(columns);
  table->Append(columns, clock_);
  table->grown_at = shared_.space_changes;
  shared_.NoteGrowth((columns.size() + 3) * sizeof(Term));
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
  for (const Row& row : rows) {
    if (Table*& table = SlotFor(*row.table); table->WantsCompaction()) Compact(table);
  }
}

void Space::Compact(Table*& table) {
  auto* compact = shared_.New<Table>(table->width());
  table->CopyLiveRowsTo(*compact);
  shared_.NoteGrowth(compact->Bytes());
  compact->disturbed_at = ++shared_.space_changes;
  table = compact;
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

Space::Rows Space::RowsSince(uint64_t time) const {
  Rows rows;
  rows.reserve(std::min<uint64_t>(size_, clock_ - time));
  const auto add = [&](Table* table) {
    if (table == nullptr) return;
    const size_t before = rows.size();
    for (uint32_t row = table->FirstBornAfter(time); row < table->rows(); ++row) {
      if (!table->IsDead(row)) rows.push_back({table, row});
    }
    std::ranges::inplace_merge(rows, rows.begin() + before, {}, &Row::born);
  };
  std::ranges::for_each(tables_, add);
  add(others_);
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
  if (shape == Shape::kRow && columns.size() < tables_.size()) {
    FindRows(m, tables_[columns.size()], clock_, columns, enough, rows);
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

std::optional<Space::Row> Space::Locate(Row row) {
  const uint32_t width = row.table->width();
  for (Table* table : {width < tables_.size() ? tables_[width] : nullptr, others_}) {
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
  absl::flat_hash_map<Table**, Rows> by_table;
  for (const Removed& one : removed) {
    by_table[one.among_others ? &others_ : &tables_[one.row.table->width()]].push_back(one.row);
  }
  for (auto& [slot, merged] : by_table) {
    Table* table = *slot;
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
    *slot = shared_.New<Table>(table->width());
    for (const Row& row : merged) (*slot)->Append({row.columns(), table->width()}, row.born());
    (*slot)->disturbed_at = shared_.space_changes;
    shared_.NoteGrowth((*slot)->Bytes());
  }
}

Term Space::AtomAt(Machine& m, Row row) const {
  const std::span<const Term> columns(row.columns(), row.table->width());
  if (row.table == others_) return Instantiate(m, columns[0]);
  if (!row.table->HasVariables(row.number)) return m.List(columns);
  return m.List(InstantiateAll(m, columns));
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
  tables_.resize(kMostColumns + 1);
  std::array<Table*, kMostColumns + 1> merged{};
  std::array<uint32_t, kMostColumns + 1> copied{};
  const auto copy_own_rows = [&](size_t width, uint64_t until) {
    const Table* own = tables_[width];
    if (own == nullptr) return;
    for (uint32_t& row = copied[width]; row < own->rows() && own->Born(row) < until; ++row) {
      if (!own->IsDead(row)) merged[width]->Append({own->Columns(row), width}, own->Born(row));
    }
  };
  const bool is_whole = backing_->ForEach(m, [&](uint64_t born, std::span<const Term> columns) {
    Table*& table = merged[columns.size()];
    if (table == nullptr) table = shared_.New<Table>(columns.size());
    copy_own_rows(columns.size(), born);
    table->Append(columns, born);
  });
  if (!is_whole) return false;
  shared_.NoteGrowth(shared_.SharedBytes() - before);
  for (size_t width = 0; width < merged.size(); ++width) {
    if (merged[width] == nullptr) continue;
    copy_own_rows(width, UINT64_MAX);
    tables_[width] = merged[width];
    tables_[width]->disturbed_at = ++shared_.space_changes;
    shared_.NoteGrowth(tables_[width]->Bytes());
  }
  size_ += std::exchange(backing_, nullptr)->size();
  return true;
}

// For a pattern whose matches may be in more than one place.
Outcome Space::OpenMerged(Machine& m, std::span<const Term> given) {
  if (!m.locked) return kUndecided;
  const Terms columns(given.begin(), given.end());
  std::vector<std::pair<uint64_t, Term>> found;
  if (is_backed() && !columns.empty() && MayBeBacked(columns[0])) {
    const Outcome asked = backing_->ForEachCandidate(
        m, columns, [&](uint64_t born, auto atom) { found.emplace_back(born, m.List(atom)); });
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
  if (columns.size() >= tables_.size() || tables_[columns.size()] == nullptr) return kFail;
  Table*& table = tables_[columns.size()];
  if (table->WantsCompaction()) [[unlikely]] {
    if (!m.locked) return kUndecided;
    Compact(table);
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
  for (const Table* table : tables_) marker.Mark(table);
  marker.Mark(others_);
  marker.Mark(name_);
  marker.Mark(parent);
  for (const Term alias : aliases) marker.Mark(alias);
  for (const Managed* function : functions) marker.Mark(function);
}

}  // namespace mj
