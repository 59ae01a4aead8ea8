#include "runtime/spaces/scan.h"

#include "runtime/machine/copy.h"
#include "runtime/machine/shared_state.h"
#include "runtime/machine/unify.h"

namespace mj {
namespace {

constexpr uint32_t kMostRowsToScan = 8;

Probe NearProbe(Machine& m, const Table& table, std::span<Term> pattern) {
  return {
      m, pattern, {.keys = 7, .depth = 3, .splits = false, .splits_pairs = table.MissesCache()}};
}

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
    // A scan is about to look inside the expressions of later rows.
    constexpr uint32_t kAhead = 32;
    if (kWidth == 0 && index == nullptr && end - row > kAhead && table.MissesCache() &&
        (table.head() != kNone || table.Columns(row + kAhead)[0] == pattern[0])) {
      table.PrefetchParts(row + kAhead);
    }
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
  const uint32_t next = cursor.index != nullptr ? cursor.index->Follow(row) : row + 1;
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
  m.LockToRead();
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
  const std::span<const Term> pattern = cursor.columns().first(table.width());
  return table.HasVariables(row) ? DeliverOpenRow(m, pattern, table.Columns(row))
                                 : DeliverRow(m, pattern, table.Columns(row));
}

// The rows still to be tried are the bits of the signature.
Yield AdvanceSieved(Machine& m, Cursor& cursor) {
  m.LockToRead();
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
  cursor.walk = Cursor::Walk::kRows;
  cursor.signature.bits = rows;
  return Tagged(&cursor.header, tag::kBox);
}

Yield AdvanceInTable(Machine& m, Cursor& cursor) {
  m.LockToRead();
  for (const uint64_t height = m.trail_height; cursor.row != kNoRow; m.Undo(height)) {
    const uint32_t row = std::exchange(cursor.row, SeekAfter<0>(cursor, cursor.row));
    if (Deliver(m, cursor, row)) return Found(cursor.row != kNoRow);
  }
  return Yield::kNoAnswer;
}

// After its pattern, the cursor has the next row of each of several chains. `row` is the least.
Yield AdvanceInChains(Machine& m, Cursor& cursor) {
  m.LockToRead();
  for (const uint64_t height = m.trail_height; cursor.row != kNoRow; m.Undo(height)) {
    const uint32_t row = std::exchange(cursor.row, kNoRow);
    for (Term& next : cursor.columns().subspan(TableOf(cursor).width())) {
      if (next == Int(row)) next = Int(SeekAfter<0>(cursor, row));
      cursor.row = std::min(cursor.row, static_cast<uint32_t>(IntValue(next)));
    }
    if (Deliver(m, cursor, row)) return Found(cursor.row != kNoRow);
  }
  return Yield::kNoAnswer;
}

// Where a cursor starts, in everything but its rows.
struct Reading {
  Table& table;
  Index* index;
  uint64_t time;
  std::span<const Term> pattern;
  Signature signature = {};
  bool needs_lock = false;
};

template <size_t kWidth>
[[gnu::always_inline]] inline uint32_t SeekFirst(const Reading& reading, uint32_t row) {
  return Seek<kWidth>(reading.table, reading.index, row, reading.table.rows(), reading.time,
                      reading.pattern.data(), reading.signature);
}

[[gnu::always_inline]] inline Outcome StartAt(Machine& m, const Reading& reading, uint32_t row,
                                              Cursor::Advancer advance) {
  if (row == kNoRow) return kFail;
  Cursor& cursor = NewCursor(m, advance, &reading.table, reading.pattern);
  cursor.walk = advance == AdvanceInChains ? Cursor::Walk::kRows : Cursor::Walk::kChain;
  cursor.index = reading.index;
  cursor.row = row;
  cursor.end_row = reading.table.rows();
  cursor.time = reading.time;
  cursor.signature = reading.signature;
  return Tagged(&cursor.header, tag::kBox);
}

template <size_t kWidth>
[[gnu::always_inline]] inline Outcome StartPlainly(Machine& m, const Reading& reading,
                                                   uint32_t row) {
  return StartAt(m, reading, SeekFirst<kWidth>(reading, row), AdvancePlainly<kWidth>);
}

// The first rows of the chains that may hold an answer.
using Starts = absl::InlinedVector<uint32_t, 4>;

Outcome StartUnifying(Machine& m, Reading& reading, Starts& starts) {
  if (reading.table.HasSignatures()) reading.signature = Signature::Of(reading.pattern);
  for (uint32_t& row : starts) row = SeekFirst<0>(reading, row);
  if (starts.size() == 1) return StartAt(m, reading, starts[0], AdvanceInTable);
  starts.erase(std::remove(starts.begin(), starts.end(), kNoRow), starts.end());
  if (starts.empty()) return kFail;
  Terms columns(reading.pattern.begin(), reading.pattern.end());
  for (const uint32_t row : starts) columns.push_back(Int(row));
  Reading merging = reading;
  merging.pattern = columns;
  return StartAt(m, merging, std::ranges::min(starts), AdvanceInChains);
}

// Has the reading use the probe's index, if it can be had. Returns how many rows its chains have.
[[gnu::always_inline]] inline size_t UseIndex(Machine& m, const Probe& probe, bool ground,
                                              Reading& reading, Starts& starts) {
  reading.needs_lock |= probe.needs_lock;
  if (probe.keys.empty()) return SIZE_MAX;
  Table& table = reading.table;
  if (!m.locked) {
    const Index* existing = table.ExistingIndexOn(probe.shape, reading.pattern[0]);
    reading.needs_lock |= existing == nullptr || existing->rows() != table.rows();
    if (reading.needs_lock) return 0;
  }
  Index* index = table.IndexOn(probe.shape, reading.pattern[0]);
  if (index == nullptr) return SIZE_MAX;
  reading.index = index;
  starts.resize(ground ? 1 : index->wild_sets().size());
  size_t rows = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    const Index::Chain chain = index->Find(table, Index::Hash(probe.keys, index->wild_sets()[i]));
    starts[i] = chain.first;
    rows += chain.length;
  }
  return rows;
}

bool IsSmall(const Table& table) { return table.rows() - table.first_live() <= kMostRowsToScan; }

// Runs a row's cursor until the rest of the pattern fits too.
Yield AdvanceAndFill(Machine& m, Cursor& cursor) {
  for (const uint64_t height = m.trail_height;; m.Undo(height)) {
    const Yield yield = cursor.next_row(m, cursor);
    if (yield == Yield::kNoAnswer || FillHoles(m, cursor.holes)) return yield;
    if (yield == Yield::kAnswer) continue;
    m.Undo(height);
    return Yield::kNoAnswer;
  }
}

void FillAfterEachRow(Cursor& cursor) {
  if (cursor.holes != kNil) cursor.next_row = std::exchange(cursor.advance, AdvanceAndFill);
}

Outcome OpenRows(Machine& m, Table& table, uint64_t time, std::span<const Term> columns);

// The common case of ReadRows: a plain match whose index is ready.
template <size_t kWidth>
Outcome ReadPlainly(Machine& m, Table& whole, uint64_t time, const Term* columns) {
  const std::span pattern(columns, kWidth == kAnyWidth ? whole.width() : kWidth);
  uint64_t bound = 0;
  uint64_t hash = 0;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == kNone) continue;
    if (!IsCanonical(pattern[i])) return OpenRows(m, whole, time, pattern);
    bound |= uint64_t{1} << i;
    hash = Index::Fold(hash, pattern[i]);
  }
  if (bound == 0 || IsSmall(whole)) {
    return StartPlainly<kWidth>(m, {whole, nullptr, time, pattern}, whole.first_live());
  }
  Index* index = whole.ReadyIndexOn(bound, pattern[0]);
  if (index == nullptr) return OpenRows(m, whole, time, pattern);
  uint32_t row = index->Find(whole, hash).first;
  if (row == kNoRow) return kFail;
  if (!m.locked && whole.HasClusteringToDo(*index)) return kUndecided;
  Table& table = whole.ClusteredBy(*index, m.shared);
  if (&table != &whole) {
    index = &table.IndexOfCopy();
    row = index->Find(table, hash).first;
  }
  return StartPlainly<kWidth>(m, {table, index, time, pattern}, row);
}

Outcome OpenRows(Machine& m, Table& table, uint64_t time, std::span<const Term> columns) {
  const std::span<Term> pattern(m.args, columns.size());
  for (size_t i = 0; i < columns.size(); ++i) pattern[i] = Plain(Deref(columns[i]));
  if (table.SuitsSieve()) {
    if (!m.locked && !table.IsSieveReady()) return kUndecided;
    return StartSieved(m, table, table.UpToDateSieve(), time, pattern);
  }
  Reading reading{table, nullptr, time, pattern};
  Starts starts{table.first_live()};
  if (IsSmall(table)) return StartUnifying(m, reading, starts);

  const bool ground = pattern.empty() || !table.HasOpenRowsFor(pattern[0]);
  const Probe near = NearProbe(m, table, pattern);
  if (near.is_absent && ground) return kFail;
  size_t rows = UseIndex(m, near, ground, reading, starts);
  if (reading.index == nullptr && !near.keys.empty() && near.shape.Columns() == 0) {
    const Probe whole(m, pattern, {.keys = 7, .depth = 0, .splits = false});
    rows = UseIndex(m, whole, ground, reading, starts);
  }
  if (rows > kMostRowsToScan &&
      (near.is_partial || (!ground && std::ranges::any_of(pattern, IsCons)))) {
    constexpr int kMostDepth = 256;
    const Probe far(m, pattern,
                    {.keys = KeyShape::kMostKeys, .depth = kMostDepth, .splits = !ground});
    if (far.shape != near.shape) UseIndex(m, far, ground, reading, starts);
  }
  if (reading.needs_lock) return kUndecided;
  if (reading.index == nullptr && !near.keys.empty()) m.rows_to_scan = table.rows();
  return ground && near.is_flat ? StartPlainly<kAnyWidth>(m, reading, starts[0])
                                : StartUnifying(m, reading, starts);
}

Outcome ReadRows(Machine& m, Table& table, uint64_t time, std::span<const Term> columns) {
  switch (columns.empty() || table.HasOpenRowsFor(columns[0]) ? 0 : columns.size()) {
    case 0:
      return OpenRows(m, table, time, columns);
    case 1:
      return ReadPlainly<1>(m, table, time, columns.data());
    case 2:
      return ReadPlainly<2>(m, table, time, columns.data());
    case 3:
      return ReadPlainly<3>(m, table, time, columns.data());
    case 4:
      return ReadPlainly<4>(m, table, time, columns.data());
    default:
      return ReadPlainly<kAnyWidth>(m, table, time, columns.data());
  }
}

using RowOpener = Outcome (*)(Machine&, Table&, uint64_t time, std::span<const Term> columns);

[[gnu::noinline]] Outcome OpenNested(RowOpener open, Machine& m, Table& table, uint64_t time,
                                     std::span<const Term> elements) {
  const RowPattern pattern(table.layout(), elements);
  const Outcome cursor = pattern.may_match ? open(m, table, time, pattern.fields()) : kFail;
  if (IsStatus(cursor)) return cursor;
  Cursor::Of(*cursor).holes = pattern.HolesToFill(m);
  FillAfterEachRow(Cursor::Of(*cursor));
  return cursor;
}

Outcome OpenAtoms(RowOpener open, Machine& m, Table& table, uint64_t time,
                  std::span<const Term> elements) {
  if (table.is_nested()) return OpenNested(open, m, table, time, elements);
  return open(m, table, time, elements.subspan(table.is_packed() ? 1 : 0));
}

}  // namespace

Outcome OpenTable(Machine& m, Table& table, uint64_t time, std::span<const Term> elements) {
  return OpenAtoms(OpenRows, m, table, time, elements);
}

Outcome ReadTable(Machine& m, Table& table, uint64_t time, std::span<const Term> elements) {
  return OpenAtoms(ReadRows, m, table, time, elements);
}

void SkipTo(Cursor& cursor, uint32_t row) {
  MJ_ASSERT(cursor.walk == Cursor::Walk::kChain, "only a cursor on one chain can skip");
  if (TableOf(cursor).OriginalNumber(cursor.row) == row) return;
  if (const Table::Original* original = TableOf(cursor).original()) {
    cursor.source = original->table;
    cursor.index = original->index;
    cursor.end_row = original->rows;
  }
  cursor.row = row < cursor.end_row ? row : kNoRow;
}

void ResumeAfterLastRow(Machine& m, Cursor& cursor) {
  const Probe near = NearProbe(m, TableOf(cursor), cursor.columns());
  cursor.index =
      near.keys.empty() ? nullptr : TableOf(cursor).IndexOn(near.shape, cursor.columns()[0]);
  cursor.advance = AdvanceInTable;
  FillAfterEachRow(cursor);
  cursor.walk = Cursor::Walk::kChain;
  cursor.signature = {};
  cursor.row = SeekAfter<0>(cursor, cursor.last_row);
}

}  // namespace mj
