#include "runtime/spaces/scan.h"

#include "runtime/machine/copy.h"
#include "runtime/machine/shared_state.h"
#include "runtime/machine/unify.h"

namespace mj {
namespace {

constexpr uint32_t kMostRowsToScan = 8;

// The ground parts of a pattern, which choose the index.
struct Probe {
  void Add(Path path, Term key) {
    absent |= key == kNotStored;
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

  uint64_t Hash() const {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < paths.count; ++i) hash = Index::Fold(hash, keys[i]);
    return hash;
  }

  Paths paths;
  std::array<Term, Paths::kMost> keys;
  bool absent = false;  // Some part is stored nowhere, so only a row with variables can match.
};

// A cheap test that never refuses a row that unifies.
[[gnu::always_inline]] inline bool MayUnify(Term pattern, Term stored) {
  if (pattern == stored || pattern == kNone || IsVariable(pattern) || IsSlot(stored)) return true;
  if (IsImmediate(pattern) || IsImmediate(stored)) return false;
  if (IsCanonical(pattern) && IsCanonical(stored)) return false;
  if (!IsCons(pattern) || !IsCons(stored)) return IsBox(pattern) && IsBox(stored);
  const Term head = Deref(Head(pattern));
  return !IsImmediate(head) || !IsImmediate(Head(stored)) || head == Head(stored);
}

// A plain match meets only ground rows, and has only stored terms and outputs in its pattern, so
// comparing words decides it. kWidth is zero for any other match, and kAnyWidth for a wide plain
// one.
constexpr size_t kAnyWidth = SIZE_MAX;

// The first candidate at or after `row` on its chain.
template <size_t kWidth>
[[gnu::always_inline]] inline uint32_t Seek(Table& table, const Index* index, uint32_t row,
                                            uint32_t end, uint64_t time, const Term* pattern,
                                            Signature signature) {
  const size_t width = kWidth == 0 || kWidth == kAnyWidth ? table.width() : kWidth;
  for (; row < end; row = index != nullptr ? index->After(row) : row + 1) {
    if (kWidth == 0 && signature.known != 0 && !signature.Admits(table.SignatureOf(row))) continue;
    if (!table.AliveAt(row, time)) {
      table.NoteDeadRowSkipped();
      continue;
    }
    const Term* columns = table.Columns(row);
    bool matches = true;
    for (size_t i = 0; i < width && (matches || kWidth != 0); ++i) {
      matches &= kWidth == 0
                     ? MayUnify(pattern[i], columns[i])
                     : static_cast<bool>((pattern[i] == columns[i]) | (pattern[i] == kNone));
    }
    if (matches) return row;
  }
  return kNoRow;
}

template <size_t kWidth>
[[gnu::always_inline]] inline uint32_t SeekAfter(Cursor& cursor, uint32_t row) {
  uint32_t next = row + 1;
  if (Index* index = cursor.index) {
    next = index->After(row);
    if (next == kNoRow) return next;
    if (next != row + 1) {
      ++index->clustering.jumps;
      __builtin_prefetch(&index->Link(next));
    }
  }
  return Seek<kWidth>(TableOf(cursor), cursor.index, next, cursor.end_row, cursor.time,
                      cursor.columns().data(), cursor.signature);
}

bool DeliverOpenRow(Machine& m, std::span<const Term> pattern, const Term* columns) {
  SlotValues slots;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == kNone || pattern[i] == columns[i]) continue;
    if (!UnifyWithTemplate(m, pattern[i], columns[i], slots)) return false;
  }
  Term* out = m.args;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != kNone) continue;
    *out++ = IsOpen(columns[i]) ? Deref(Instantiate(m, columns[i], slots)) : columns[i];
  }
  return true;
}

template <size_t kWidth>
Yield AdvancePlainly(Machine& m, Cursor& cursor) {
  m.Lock();
  const size_t width = kWidth == kAnyWidth ? TableOf(cursor).width() : kWidth;
  const Term* columns = TableOf(cursor).Columns(cursor.last_row = cursor.row);
  const Term* pattern = cursor.columns().data();
  Term* out = m.args;
  *out = kTrue;
  for (size_t i = 0; i < width; ++i) {
    if (pattern[i] == kNone) *out++ = columns[i];
  }
  cursor.row = SeekAfter<kWidth>(cursor, cursor.row);
  return Found(cursor.row != kNoRow);
}

[[gnu::always_inline]] inline bool Deliver(Machine& m, Cursor& cursor, uint32_t row) {
  const Table& table = TableOf(cursor);
  cursor.last_row = row;
  m.args[0] = kTrue;
  return table.HasVariables(row) ? DeliverOpenRow(m, cursor.columns(), table.Columns(row))
                                 : DeliverRow(m, cursor.columns(), table.Columns(row));
}

// The rows still to be tried are the bits of the signature.
Yield AdvanceSieved(Machine& m, Cursor& cursor) {
  m.Lock();
  const uint64_t height = m.trail_height;
  for (Sieve::Rows& rows = cursor.signature.bits; rows != 0; m.Undo(height)) {
    const uint32_t row = std::countr_zero(std::exchange(rows, rows & (rows - 1)));
    if (Deliver(m, cursor, row)) return Found(rows != 0);
  }
  return Yield::kNoAnswer;
}

Outcome StartSieved(Machine& m, Table& table, const Sieve& sieve, uint64_t time,
                    std::span<const Term> pattern) {
  Sieve::Rows rows = sieve.Candidates(pattern);
  for (Sieve::Rows left = table.dead() != 0 ? rows : 0; left != 0; left &= left - 1) {
    if (!table.AliveAt(std::countr_zero(left), time)) rows &= ~(left & -left);
  }
  if (rows == 0) return kFail;
  Cursor& cursor = NewCursor(m, AdvanceSieved, &table, pattern);
  cursor.signature.bits = rows;
  return Tagged(&cursor.header, tag::kBox);
}

Yield AdvanceInTable(Machine& m, Cursor& cursor) {
  m.Lock();
  const uint64_t height = m.trail_height;
  for (bool more = true; more; m.Undo(height)) {
    uint32_t& next = cursor.row < cursor.wild_row ? cursor.row : cursor.wild_row;
    const uint32_t row = std::exchange(next, SeekAfter<0>(cursor, next));
    more = (cursor.row & cursor.wild_row) != kNoRow;
    if (Deliver(m, cursor, row)) return Found(more);
  }
  return Yield::kNoAnswer;
}

template <size_t kWidth>
[[gnu::always_inline]] inline Outcome Start(Machine& m, Table& table, Index* index, uint32_t row,
                                            uint32_t wild, uint64_t time,
                                            std::span<const Term> pattern) {
  const Signature signature =
      kWidth == 0 && table.HasSignatures() ? Signature::Of(pattern) : Signature{};
  row = Seek<kWidth>(table, index, row, table.rows(), time, pattern.data(), signature);
  if (kWidth == 0)
    wild = Seek<0>(table, index, wild, table.rows(), time, pattern.data(), signature);
  if ((row & wild) == kNoRow) return kFail;
  Cursor& cursor =
      NewCursor(m, kWidth == 0 ? AdvanceInTable : AdvancePlainly<kWidth>, &table, pattern);
  cursor.index = index;
  cursor.row = row;
  cursor.wild_row = wild;
  cursor.end_row = table.rows();
  cursor.time = time;
  cursor.signature = signature;
  return Tagged(&cursor.header, tag::kBox);
}

bool IsSmall(const Table& table) { return table.rows() - table.first_live() <= kMostRowsToScan; }

// The common case of ReadTable: a narrow plain match whose index is ready.
template <size_t kWidth>
Outcome ReadPlainly(Machine& m, Table& whole, uint64_t time, const Term* pattern) {
  uint64_t bound = 0;
  uint64_t hash = 0;
#pragma clang loop unroll(full)
  for (size_t i = 0; i < kWidth; ++i) {
    if (pattern[i] == kNone) continue;
    if (!IsCanonical(pattern[i])) return OpenTable(m, whole, time, {pattern, kWidth});
    bound |= uint64_t{1} << i;
    hash = Index::Fold(hash, pattern[i]);
  }
  if (bound == 0 || IsSmall(whole)) {
    return Start<kWidth>(m, whole, nullptr, whole.first_live(), kNoRow, time, {pattern, kWidth});
  }
  Index* index = whole.ReadyIndexOn(bound);
  if (index == nullptr) return OpenTable(m, whole, time, {pattern, kWidth});
  uint32_t row = index->First(whole, hash);
  if (row == kNoRow) return kFail;
  Table& table = whole.ClusteredBy(*index, m.shared);
  if (&table != &whole) {
    index = table.ReadyIndexOn(bound);
    row = index->First(table, hash);
  }
  return Start<kWidth>(m, table, index, row, kNoRow, time, {pattern, kWidth});
}

}  // namespace

Outcome OpenTable(Machine& m, Table& table, uint64_t time, std::span<const Term> columns) {
  const std::span<Term> pattern(m.args, columns.size());
  for (size_t i = 0; i < columns.size(); ++i) pattern[i] = Plain(Deref(columns[i]));
  if (const Sieve* sieve = table.UpToDateSieve())
    return StartSieved(m, table, *sieve, time, pattern);
  if (IsSmall(table)) return Start<0>(m, table, nullptr, table.first_live(), kNoRow, time, pattern);

  Store& store = m.shared.store;
  const bool ground = pattern.empty() || !table.HasOpenRowsFor(pattern[0]);
  bool plain = ground;
  Probe probe;
  for (uint32_t i = 0; i < columns.size(); ++i) {
    const Term t = pattern[i];
    if (t == kNone) continue;
    const Term key = IsCanonical(t) ? t : IsVariable(t) ? kNone : store.Find(t);
    plain &= key != kNone;
    if (IsVariable(t)) continue;
    if (key == kNone) {
      probe.AddParts(store, t, i, 8);
    } else {
      probe.Add(i, key);
      if (key != kNotStored) pattern[i] = key;
    }
  }
  if (probe.absent && ground) return kFail;

  Index* index = probe.paths.count != 0 ? table.IndexOn(probe.paths) : nullptr;
  if (index == nullptr && probe.paths.count != 0 && probe.paths.Columns() == 0) {
    probe.DropNested();
    if (probe.paths.count != 0) index = table.IndexOn(probe.paths);
  }
  const uint32_t row = index != nullptr ? index->First(table, probe.Hash()) : table.first_live();
  if (plain) return Start<kAnyWidth>(m, table, index, row, kNoRow, time, pattern);
  const uint32_t wild = index != nullptr ? index->FirstWild(table, probe.keys[0]) : kNoRow;
  return Start<0>(m, table, index, row, wild, time, pattern);
}

Outcome ReadTable(Machine& m, Table& table, uint64_t time, std::span<const Term> columns) {
  switch (columns.empty() || table.HasOpenRowsFor(columns[0]) ? 0 : columns.size()) {
    case 2:
      return ReadPlainly<2>(m, table, time, columns.data());
    case 3:
      return ReadPlainly<3>(m, table, time, columns.data());
    case 4:
      return ReadPlainly<4>(m, table, time, columns.data());
    default:
      return OpenTable(m, table, time, columns);
  }
}

}  // namespace mj
