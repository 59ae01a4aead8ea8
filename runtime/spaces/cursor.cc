#include "runtime/spaces/cursor.h"

#include "runtime/runtime.h"
#include "runtime/terms/copy.h"
#include "runtime/terms/unify.h"

namespace mj {
namespace {

constexpr uint32_t kMostRowsToScan = 8;

// The ground parts of a pattern, which choose the index.
struct Probe {
  void Add(Path path, Term key) {
    absent |= key == kFail;
    if (paths.count == Paths::kMost) return;
    keys[paths.count] = key;
    paths.at[paths.count++] = path;
  }

  // Looks inside an expression that has variables.
  void AddParts(Store& store, Term expression, Path path, int shift) {
    constexpr Path kMostElements = 8;
    for (Path i = 1; i <= kMostElements && IsCons(expression); ++i) {
      const Term element = Deref(Head(expression));
      expression = Deref(Tail(expression));
      if (IsVariable(element)) continue;
      const Term key = IsCanonical(element) ? element : store.Find(element);
      if (key != kNone) {
        Add(path | (i << shift), key);
      } else if (shift < 16) {
        AddParts(store, element, path | (i << shift), shift + 8);
      }
    }
  }

  void DropNested() {
    Probe columns;
    for (uint32_t i = 0; i < paths.count; ++i) {
      if (paths.at[i] <= 0xFF) columns.Add(paths.at[i], keys[i]);
    }
    paths = columns.paths;
    keys = columns.keys;
  }

  Paths paths;
  std::array<Term, Paths::kMost> keys;
  bool absent = false;  // Some part is stored nowhere, so only a row with variables can match.
};

// A cheap test that never refuses a row that unifies.
bool MayUnify(Term pattern, Term stored) {
  if (pattern == stored || pattern == kNone || IsVariable(pattern) || IsSlot(stored)) return true;
  if (IsImmediate(pattern) || IsImmediate(stored)) return false;
  if (IsCanonical(pattern) && IsCanonical(stored)) return false;
  if (!IsCons(pattern) || !IsCons(stored)) return IsBox(pattern) && IsBox(stored);
  const Term head = Deref(Head(pattern));
  return !IsImmediate(head) || !IsImmediate(Head(stored)) || head == Head(stored);
}

// The first candidate at or after `row` on its chain.
[[gnu::always_inline]] inline uint32_t Seek(Table& table, const Index* index, uint32_t row,
                                            uint32_t end, uint64_t time,
                                            std::span<const Term> pattern) {
  for (; row < end; row = index != nullptr ? index->After(row) : row + 1) {
    if (!table.AliveAt(row, time)) {
      table.NoteDeadRowSkipped();
      continue;
    }
    const Term* columns = table.Columns(row);
    size_t i = 0;
    while (i < pattern.size() && MayUnify(pattern[i], columns[i])) ++i;
    if (i == pattern.size()) return row;
  }
  return kNoRow;
}

bool DeliverOpenRow(Machine& m, std::span<const Term> pattern, const Term* columns) {
  SlotValues slots;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != kNone && !UnifyWithTemplate(m, pattern[i], columns[i], slots)) return false;
  }
  Term* out = m.args;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == kNone) *out++ = Deref(Instantiate(m, columns[i], slots));
  }
  return true;
}

bool DeliverRow(Machine& m, std::span<const Term> pattern, const Term* columns) {
  Term* out = m.args;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == kNone) {
      *out++ = columns[i];
    } else if (!Unify(m, pattern[i], columns[i])) {
      return false;
    }
  }
  return true;
}

bool DeliverElement(Machine& m, Cursor& cursor, Term element) {
  const std::span<Term> pattern = cursor.columns();
  const bool whole = cursor.row != 0;
  if (whole) return DeliverRow(m, pattern, &element);
  Terms columns(pattern.size());
  for (Term& column : columns) column = m.NewVariable();
  return Unify(m, element, m.List(columns)) && DeliverRow(m, pattern, columns.data());
}

Cursor& NewCursor(Machine& m, std::span<const Term> columns) {
  const size_t words = Cursor::WordsFor(columns.size());
  Term* at = m.Allocate(words);
  at[words - 1] = kNil;
  auto& cursor = *reinterpret_cast<Cursor*>(at);
  cursor.header = Header(Box::kCursor, columns.size());
  cursor.rest = kNil;
  for (size_t i = 0; i < columns.size(); ++i) cursor.columns()[i] = columns[i];
  return cursor;
}

}  // namespace

Term OpenTable(Machine& m, Table& table, uint64_t time, std::span<const Term> columns) {
  Store& store = m.runtime.store;
  const bool scan = table.rows() - table.first_live() <= kMostRowsToScan;
  Probe probe;
  Term* pattern = m.args;
  for (uint32_t i = 0; i < columns.size(); ++i) {
    const Term t = pattern[i] = Deref(columns[i]);
    if (scan || t == kNone || IsVariable(t)) continue;
    const Term key = IsCanonical(t) ? t : store.Find(t);
    if (key == kNone) {
      probe.AddParts(store, t, i, 8);
    } else {
      probe.Add(i, key);
      if (key != kFail) pattern[i] = key;
    }
  }
  if (probe.absent && !table.has_open_rows()) return kFail;
  columns = {pattern, columns.size()};

  Index* index = probe.paths.count != 0 ? table.IndexOn(probe.paths) : nullptr;
  if (index == nullptr && probe.paths.count != 0) {
    probe.DropNested();
    if (probe.paths.count != 0) index = table.IndexOn(probe.paths);
  }
  uint32_t row = index != nullptr ? index->First(table, probe.keys.data()) : table.first_live();
  uint32_t wild = index != nullptr ? index->FirstWild(table, probe.keys.data()) : kNoRow;
  row = Seek(table, index, row, table.rows(), time, columns);
  if (wild != kNoRow) wild = Seek(table, index, wild, table.rows(), time, columns);
  if (row == kNoRow && wild == kNoRow) return kFail;

  Cursor& cursor = NewCursor(m, columns);
  cursor.table = &table;
  cursor.index = index;
  cursor.row = row;
  cursor.wild_row = wild;
  cursor.end_row = table.rows();
  cursor.time = time;
  return Tagged(&cursor.header, tag::kBox);
}

Term OpenList(Machine& m, Term list, std::span<const Term> columns, bool whole) {
  if (list == kNil) return kFail;
  Cursor& cursor = NewCursor(m, columns);
  cursor.table = nullptr;
  cursor.row = whole ? 1 : 0;
  cursor.rest = list;
  return Tagged(&cursor.header, tag::kBox);
}

Yield Advance(Machine& m, Term cursor_term) {
  Cursor& cursor = Cursor::Of(cursor_term);
  const uint64_t height = m.trail_height;
  const std::span<const Term> pattern = cursor.columns();
  for (bool more = true; more; m.Undo(height)) {
    bool delivered = false;
    m.args[0] = kTrue;
    if (cursor.table == nullptr) {
      const Term element = Deref(Head(cursor.rest));
      cursor.rest = Deref(Tail(cursor.rest));
      more = cursor.rest != kNil;
      delivered = DeliverElement(m, cursor, element);
    } else {
      Table& table = *cursor.table;
      uint32_t& next = cursor.row < cursor.wild_row ? cursor.row : cursor.wild_row;
      const uint32_t row = cursor.last_row = next;
      next = Seek(table, cursor.index, cursor.index != nullptr ? cursor.index->After(row) : row + 1,
                  cursor.end_row, cursor.time, pattern);
      more = (cursor.row & cursor.wild_row) != kNoRow;
      delivered = table.HasVariables(row) ? DeliverOpenRow(m, pattern, table.Columns(row))
                                          : DeliverRow(m, pattern, table.Columns(row));
    }
    if (delivered) return more ? Yield::kAnswer : Yield::kLastAnswer;
  }
  return Yield::kNoAnswer;
}

}  // namespace mj
