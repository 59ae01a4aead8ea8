#include "runtime/builtins/semijoin.h"

#include <algorithm>

#include "runtime/program/runtime.h"
#include "runtime/spaces/scan.h"

namespace mj {
namespace {

// Rows of the inner cursor's chain that lie together, and which of them the next pattern's index
// may accept. It is kept in the wrapping cursor, and holds until that pattern's table grows.
class Batch {
 public:
  static constexpr uint32_t kMostRows = 64;
  explicit Batch(Cursor& own) : own_(own) {}

  bool Covers(uint32_t row, const Table& probed) const {
    return own_.source == &probed && own_.time == probed.rows() && row >= own_.row &&
           row < own_.end_row;
  }
  void Set(uint32_t first, uint32_t end, uint64_t passed, Table& probed) {
    own_.source = &probed;
    own_.time = probed.rows();
    own_.row = first;
    own_.end_row = end;
    own_.signature.bits = passed;
  }
  // A bit for each row from this one on.
  uint64_t PassedFrom(uint32_t row) const { return own_.signature.bits >> (row - own_.row); }
  uint32_t last() const { return own_.end_row - 1; }

 private:
  Cursor& own_;
};

// A bit for each of `count` rows whose key the next pattern's index has. Each part of that key is a
// pair: a column of the row, or else -1 and the value. Every step is taken for all the rows before
// the next, so that their cache misses overlap.
uint64_t Filter(Cursor& inner, uint32_t first, uint32_t count, std::span<const Term> pairs,
                const Table& probed, Index& index) {
  Table& table = TableOf(inner);
  std::array<uint64_t, Batch::kMostRows> varying;
  std::fill_n(varying.begin(), count, 0);
  uint64_t fixed = 0;
  uint64_t factor = 1;
  for (size_t i = pairs.size(); i != 0; i -= 2, factor *= Index::kFactor) {
    const int64_t column = IntValue(pairs[i - 2]);
    if (column < 0) {
      fixed += factor * Bits(pairs[i - 1]);
    } else if (inner.index->contiguous) {
      const Term* keys = table.ColumnAlone(column) + first;
      for (uint32_t row = 0; row < count; ++row) varying[row] += factor * Bits(keys[row]);
    } else {
      for (uint32_t row = 0; row < count; ++row)
        varying[row] += factor * Bits(table.Columns(first + row)[column]);
    }
  }
  uint64_t passed = 0;
  for (uint32_t row = count; row-- > 0;)
    passed = 2 * passed + uint64_t{index.MayHave(fixed + varying[row])};
  for (uint64_t left = passed; left != 0; left &= left - 1) {
    const int row = std::countr_zero(left);
    index.Prefetch(fixed + varying[row]);
    __builtin_prefetch(table.Columns(first + row));
  }
  for (uint64_t left = passed; left != 0; left &= left - 1) {
    const uint32_t found = index.First(probed, fixed + varying[std::countr_zero(left)]);
    if (found == kNoRow) {
      passed &= ~(left & -left);
    } else {
      __builtin_prefetch(probed.Columns(found));
    }
  }
  return passed;
}

// The first row from the inner cursor's own on that it would give and the next pattern may accept.
uint32_t Skip(Cursor& inner, Batch batch, std::span<const Term> pairs, Table& probed,
              Index& index) {
  const Table& table = TableOf(inner);
  const auto is_given = [&](uint32_t row) {
    const auto fits = [](Term wanted, Term column) { return wanted == kNone || wanted == column; };
    return table.AliveAt(row, inner.time) &&
           std::ranges::equal(inner.columns(), std::span(table.Columns(row), table.width()), fits);
  };
  for (uint32_t row = inner.row; row < inner.end_row;) {
    if (!batch.Covers(row, probed)) {
      const uint32_t limit = row + std::min(Batch::kMostRows, inner.end_row - row);
      uint32_t end = row + 1;
      while (end < limit && inner.index->After(end - 1) == end) ++end;
      batch.Set(row, end, Filter(inner, row, end - row, pairs, probed, index), probed);
    }
    for (uint64_t passed = batch.PassedFrom(row); passed != 0; passed &= passed - 1) {
      const uint32_t candidate = row + std::countr_zero(passed);
      if (is_given(candidate)) return candidate;
    }
    row = inner.index->After(batch.last());
    if (row != batch.last() + 1 && row != kNoRow) ++inner.index->clustering.jumps;
  }
  return kNoRow;
}

// The cursor's columns are the space, then the pairs for Skip().
Yield AdvanceSkipping(Machine& m, Cursor& cursor) {
  m.Lock();
  const std::span<const Term> pairs = cursor.columns().subspan(1);
  const size_t width = pairs.size() / 2;
  Cursor& inner = Cursor::Of(cursor.rest);
  Table* table = m.runtime.program.FindSpace(cursor.columns()[0])->OnlyTableFor(width);
  if (table != nullptr && !table->HasOpenRowsFor(IntValue(pairs[0]) < 0 ? pairs[1] : kNone)) {
    Index* index = table->ReadyIndexOn((uint64_t{1} << width) - 1);
    if (index != nullptr) inner.row = Skip(inner, Batch(cursor), pairs, *table, *index);
  }
  return inner.row == kNoRow ? Yield::kNoAnswer : Advance(m, cursor.rest);
}

// Is it on a chain of several ground rows, which it matches by comparing words?
bool IsWorthWrapping(Cursor& cursor) {
  if (cursor.index == nullptr || cursor.row == kNoRow || cursor.index->After(cursor.row) == kNoRow)
    return false;
  return !TableOf(cursor).HasOpenRowsFor(cursor.columns()[0]) &&
         std::ranges::all_of(cursor.columns(), [](Term t) { return t == kNone || IsCanonical(t); });
}

int64_t ColumnOfOutput(Cursor& cursor, int64_t output) {
  int64_t column = 0;
  while (cursor.columns()[column] != kNone || output-- != 0) ++column;
  return column;
}

Outcome Wrap(Machine& m, const Term* args) {
  Cursor& inner = Cursor::Of(args[0]);
  const Term name = Deref(args[1]);
  const size_t count = 2 * IntValue(args[2]);
  // Skipping would tell restricted code what a space holds that it may not read.
  const Space* confined_to = m.runtime.confined_to;
  if (confined_to != nullptr && confined_to != m.runtime.program.FindSpace(name)) return args[0];
  if (!IsWorthWrapping(inner) || m.runtime.program.FindSpace(name) == nullptr ||
      !std::all_of(args + 3, args + 3 + count, [](Term t) { return IsCanonical(Deref(t)); })) {
    return args[0];
  }
  std::array<Term, 1 + 2 * kMostSemijoinColumns> columns{name};
  for (size_t i = 0; i < count; i += 2) {
    const int64_t output = IntValue(args[3 + i]);
    columns[1 + i] = Int(output < 0 ? output : ColumnOfOutput(inner, output));
    columns[2 + i] = Deref(args[4 + i]);
  }
  Cursor& cursor = NewCursor(m, AdvanceSkipping, nullptr, std::span(columns).first(1 + count));
  cursor.rest = args[0];
  return Tagged(&cursor.header, tag::kBox);
}

}  // namespace

const Builtin& Semijoin() {
  static constexpr Builtin kSemijoin{.spelling = "semijoin",
                                     .arity = 0,
                                     .run = Wrap,
                                     .result = Type::kOther,
                                     .effect = Effect::kReads};
  return kSemijoin;
}

}  // namespace mj
