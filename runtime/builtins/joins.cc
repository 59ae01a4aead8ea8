#include "runtime/builtins/joins.h"

#include <absl/cleanup/cleanup.h>

#include "runtime/builtins/builtins.h"
#include "runtime/machine/copy.h"
#include "runtime/program/runtime.h"
#include "runtime/spaces/scan.h"

namespace mj {
namespace {

// The loops pass over this many rows in vain for each turn of the search.
constexpr uint32_t kWastePerTurn = 128;
// A step of the search costs a fraction of one of the loops, and is the likelier to end them.
constexpr int64_t kStepsPerRow = 16;
constexpr int64_t kStepsPerTurn = kStepsPerRow * kWastePerTurn;
// Loops over a large table wait for memory, so the search is faster even if they waste nothing.
constexpr uint32_t kRowsOfLargeTablePerTurn = 1024;
// A body that keeps adding what the patterns read would have every search thrown away.
constexpr uint32_t kMostPlans = 3;
// Patterns are walked by recursion.
constexpr size_t kMostPatternParts = 2048;

// Null if reading the pattern is more than comparing stored terms.
Table* GroundTableFor(Machine& m, Term space_name, size_t length, Term head) {
  const Space* space = IsOpen(space_name) ? nullptr : m.runtime.program.FindSpace(space_name);
  const Space* confined_to = m.runtime.confined_to;
  if (space == nullptr || length == 0 || (confined_to != nullptr && confined_to != space))
    return nullptr;
  Table* table = space->OnlyTableFor(length, head);
  return table != nullptr && !table->HasOpenRowsFor(head) ? table : nullptr;
}

// A pattern for the table's rows. Where the layout has an expression and the pattern a variable, it
// binds that, so all patterns come to share the fields.
Term RowPatternFor(Machine& m, const Table& table, Term pattern) {
  constexpr Term kNoAtom{tag::kNil | (1 << tag::kIdShift)};
  if (!table.is_packed()) return pattern;
  Terms fields(table.width());
  for (Term& field : fields) field = m.NewVariable();
  if (!UnifyWithoutWaking(m, pattern, AtomOf(m, table.layout(), fields)))
    std::ranges::fill(fields, kNoAtom);
  return m.List(fields);
}

bool HasFewOpenParts(Term term) {
  Terms work{term};
  for (size_t parts = 0; !work.empty();) {
    const Term t = Deref(work.back());
    work.pop_back();
    if (!IsOpen(t) || !IsCompound(t)) continue;
    if (++parts > kMostPatternParts) return false;
    work.insert(work.end(), {FirstPart(t), SecondPart(t)});
  }
  return true;
}

Table& OriginalOf(const Cursor& loop) {
  Table& table = TableOf(loop);
  return table.original() != nullptr ? *table.original()->table : table;
}

// A search, and the state of the spaces that it holds for.
class Plan final : public Managed {
 public:
  explicit Plan(std::vector<JoinPattern> patterns) : search(std::move(patterns)) {
    for (const JoinPattern& pattern : search.patterns()) {
      rows_.push_back(pattern.table->rows());
    }
  }

  // `since` is when the loops began. One of them may still see a row that was removed after that.
  bool Holds(Machine& m, uint64_t since) {
    return std::exchange(checked_at_, m.runtime.space_changes) == m.runtime.space_changes ||
           HoldsAfterChange(m, since);
  }

  void Trace(Marker& marker) const override { search.Trace(marker); }
  size_t Bytes() const override { return sizeof(Plan) + search.bytes(); }

  JoinSearch search;

 private:
  [[gnu::noinline]] bool HoldsAfterChange(Machine& m, uint64_t since) {
    for (size_t i = 0; i < rows_.size(); ++i) {
      const auto& [space, table, columns] = search.patterns()[i];
      const Term head = table->is_packed() ? table->head() : columns[0];
      if (GroundTableFor(m, space, table->length(), head) != table || table->disturbed_at > since)
        return false;
      const auto may_fit = [](Term part, Term value) { return IsOpen(part) || part == value; };
      for (; rows_[i] < table->rows(); ++rows_[i]) {
        if (std::equal(columns.begin(), columns.end(), table->Columns(rows_[i]), may_fit))
          return false;
      }
    }
    return true;
  }

  uint64_t checked_at_ = 0;
  std::vector<uint32_t> rows_;  // How many of each pattern's table have been considered.
};

// The state of one run of a conjunction. Most runs are short, so it is on the heap, in the shape of
// a cursor whose columns are the template, then a table and a row for each loop, then the inputs.
class Join {
 public:
  explicit Join(Term record) : record_(Cursor::Of(record)) {}

  static Term New(Machine& m, Term patterns, std::span<const Term> inputs) {
    uint8_t levels = 0;
    for (Term at = patterns; at != kNil; at = Tail(at)) ++levels;
    absl::InlinedVector<Term, 32> columns(1 + 2 * levels, Int(0));
    columns[0] = patterns;
    columns.insert(columns.end(), inputs.begin(), inputs.end());
    // The loops will bind their variables.
    if (std::ranges::any_of(inputs, IsOpen)) CopyAll(m, std::span(columns).last(inputs.size()));
    Cursor& record = NewCursor(m, nullptr, nullptr, columns);
    record.level = levels;
    record.row = record.end_row = record.last_row = 0;
    record.signature.bits = 0;
    record.time = m.runtime.space_changes;
    return Tagged(&record.header, tag::kBox);
  }

  size_t levels() const { return record_.level; }
  bool has_given_up() const { return waste() == kNoRow; }
  void GiveUp() {
    waste() = kNoRow;
    record_.source = nullptr;
  }

  void NoteAnswer() {
    if (!has_given_up()) waste() -= std::min<uint32_t>(waste(), 2 * levels());
  }
  // A loop has given its `last_row`. It `has_more` if it is sure to leave a choice point, plan or
  // none.
  void NoteRow(const Cursor& loop, bool has_more) {
    TableAt(loop.level) = Address(OriginalOf(loop)).term();
    RowAt(loop.level) = Int(TableOf(loop).OriginalNumber(loop.last_row));
    const uint64_t bit = uint64_t{1} << loop.level;
    loops_with_more() = (loops_with_more() & (bit - 1)) | (has_more ? bit : 0);
  }
  bool HasMoreOutside(size_t level) const { return (loops_with_more() & ((1U << level) - 1)) != 0; }

  // The first row, from this one on, at which a loop finds an answer, if the plan knows.
  std::optional<uint32_t> NextUseful(Machine& m, size_t level, const Table& table, uint32_t row) {
    if (plan() == nullptr) return std::nullopt;
    const uint32_t first_row = level == 0 ? row : IntValue(RowAt(0));
    if (plan()->search.EndsBefore(first_row)) {
      // The loops have used a whole instalment, so one of about that size is not too eager.
      constexpr int64_t kMostSteps = 1 << 20;
      const int64_t steps = (2 * plan()->search.steps_of_instalment()) + kStepsPerTurn;
      TakeTurn(m, first_row, std::min(steps, kMostSteps));
    }
    if (plan() == nullptr || !plan()->search.Covers(first_row) || !PlanHolds(m))
      return std::nullopt;
    const std::vector<JoinPattern>& patterns = plan()->search.patterns();
    std::array<uint32_t, JoinPattern::kMostInJoin> rows;
    for (size_t outer = 0; outer < level; ++outer) {
      if (&*Address<Table>(TableAt(outer)) != patterns[outer].table) return std::nullopt;
      rows[outer] = IntValue(RowAt(outer));
    }
    if (&table != patterns[level].table) return std::nullopt;
    rows[level] = row;
    return plan()->search.NextUseful(std::span(rows).first(level + 1));
  }
  Table* PlannedTable(size_t level) const {
    return plan() != nullptr ? plan()->search.patterns()[level].table : nullptr;
  }

  Term PlannedSpace(size_t level) const { return plan()->search.patterns()[level].space; }

  // A loop takes a row without the plan's help.
  void NoteBlindRow(Machine& m, const Table& table) {
    constexpr size_t kMostHeldWithoutWaste = 1 << 20;
    if (has_given_up()) return;
    const bool is_slow = table.MissesCache() && ++slow_rows() % kRowsOfLargeTablePerTurn == 0;
    if (++waste() == kWastePerTurn) {
      TakeTurn(m, IntValue(RowAt(0)), kStepsPerTurn);
    } else if (is_slow &&
               (plan() == nullptr || plan()->search.answers_held() < kMostHeldWithoutWaste)) {
      TakeTurn(m, IntValue(RowAt(0)), kRowsOfLargeTablePerTurn * kStepsPerRow);
    }
  }
  // Scans of its own may spare the loops after this one their indexes.
  void NoteScan(Machine& m, uint32_t rows) {
    constexpr int64_t kScansPerTurn = 6;
    if (rows >= Table::kLeastRowsToMissCache && !has_given_up()) {
      TakeTurn(m, IntValue(RowAt(0)), kScansPerTurn * JoinSearch::StepsToScan(rows));
    }
  }

 private:
  uint32_t& waste() const { return record_.row; }
  uint32_t& plans_begun() const { return record_.end_row; }
  uint32_t& slow_rows() const { return record_.last_row; }
  uint64_t& loops_with_more() const { return record_.signature.bits; }
  Plan* plan() const { return static_cast<Plan*>(record_.source); }
  Term& TableAt(size_t level) const { return record_.columns()[1 + 2 * level]; }
  Term& RowAt(size_t level) const { return record_.columns()[2 + 2 * level]; }

  // If not, another is begun once there has been more waste.
  bool PlanHolds(Machine& m) {
    if (plan()->Holds(m, record_.time)) return true;
    record_.source = nullptr;
    return false;
  }

  [[gnu::noinline]] void TakeTurn(Machine& m, uint32_t first_row, int64_t steps) {
    m.Lock();
    waste() = 0;
    if ((plan() == nullptr || !PlanHolds(m)) && ++plans_begun() <= kMostPlans)
      record_.source = NewPlan(m);
    if (plan() == nullptr) return GiveUp();
    const size_t before = plan()->Bytes();
    plan()->search.Continue(first_row, steps);
    const size_t after = plan()->Bytes();
    m.runtime.NoteGrowth(after - std::min(before, after));
    // The loops alone need no memory, so the search must never be what passes the limit.
    constexpr size_t kShareOfMemory = 16;
    constexpr size_t kMostBytes = size_t{8} << 30;
    if (after > std::min(kMostBytes, m.runtime.options.limits.memory_bytes / kShareOfMemory))
      GiveUp();
  }

  Plan* NewPlan(Machine& m) const {
    SlotValues slots;
    const std::span<const Term> inputs = record_.columns().subspan(1 + 2 * levels());
    for (uint32_t i = 0; i < inputs.size(); ++i) slots[Slot(2 * i)] = inputs[i];
    const Term written = Instantiate(m, record_.columns()[0], slots);
    std::vector<JoinPattern> patterns = SearchablePatterns(m, written);
    const auto is_disturbed = [this](const JoinPattern& pattern) {
      return pattern.table->disturbed_at > record_.time;
    };
    if (patterns.empty() || std::ranges::any_of(patterns, is_disturbed)) return nullptr;
    return m.runtime.New<Plan>(std::move(patterns));
  }

  Cursor& record_;
};

// A guided cursor has its join as its `rest`.
Yield AdvanceOuterLoop(Machine& m, Cursor& loop) {
  m.LockToRead();
  Join join(loop.rest);
  const std::optional<uint32_t> useful =
      loop.walk == Cursor::Walk::kChain
          ? join.NextUseful(m, loop.level, OriginalOf(loop), TableOf(loop).OriginalNumber(loop.row))
          : std::nullopt;
  if (useful) {
    SkipTo(loop, *useful);
    if (loop.row == kNoRow) return Yield::kNoAnswer;
  } else {
    join.NoteBlindRow(m, TableOf(loop));
  }
  const Yield yield = loop.unguided(m, loop);
  if (yield != Yield::kNoAnswer) join.NoteRow(loop, /*has_more=*/yield == Yield::kAnswer);
  return yield;
}

Yield AdvanceLastLoop(Machine& m, Cursor& loop) {
  const Yield yield = loop.unguided(m, loop);
  if (yield != Yield::kNoAnswer) Join(loop.rest).NoteAnswer();
  return yield;
}

void Guide(Cursor& loop, Term join, size_t level) {
  loop.rest = join;
  loop.level = level;
  const bool is_last = level + 1 == Join(join).levels();
  loop.unguided = std::exchange(loop.advance, is_last ? AdvanceLastLoop : AdvanceOuterLoop);
}

// A loop that takes its rows from the plan alone. `row` is the next, or kNoRow if it has yet to
// ask: the body may change the atoms first.
Yield AdvancePlannedLoop(Machine& m, Cursor& loop) {
  m.LockToRead();
  Join join(loop.rest);
  const Table& table = TableOf(loop);
  const auto next_useful = [&] { return join.NextUseful(m, loop.level, table, loop.last_row + 1); };
  for (const uint64_t height = m.trail_height;; m.Undo(height)) {
    const std::optional<uint32_t> row =
        loop.row != kNoRow ? std::exchange(loop.row, kNoRow) : next_useful();
    if (!row) break;
    if (*row >= loop.end_row) return Yield::kNoAnswer;
    m.args[0] = kTrue;
    if (!DeliverRow(m, loop.columns(), table.Columns(loop.last_row = *row))) continue;
    if (loop.holes != kNil && !FillHoles(m, loop.holes)) continue;
    if (loop.level + 1U != join.levels()) {
      join.NoteRow(loop, /*has_more=*/false);
      return Yield::kAnswer;
    }
    // Each row of the last loop is an answer, whatever the body does.
    const std::optional<uint32_t> next = next_useful();
    loop.row = next.value_or(kNoRow);
    return Found(!next || *next < loop.end_row);
  }
  m.Lock();
  ResumeAfterLastRow(m, loop);
  Guide(loop, loop.rest, loop.level);
  return loop.row != kNoRow ? loop.advance(m, loop) : Yield::kNoAnswer;
}

// The pattern has an answer in the table.
Cursor& NewRowCursor(Machine& m, Cursor::Advancer advance, Table& table,
                     std::span<const Term> elements) {
  if (!table.is_nested())
    return NewCursor(m, advance, &table, elements.subspan(table.is_packed() ? 1 : 0));
  const RowPattern pattern(table.layout(), elements);
  MJ_ASSERT(pattern.may_match, "a plan gives only rows that fit");
  Cursor& cursor = NewCursor(m, advance, &table, pattern.fields());
  cursor.holes = pattern.HolesToFill(m);
  return cursor;
}

// kNone if the plan does not know its rows.
Outcome OpenPlannedLoop(Machine& m, Term record, size_t level, uint32_t count) {
  Join join(record);
  Table* table = join.PlannedTable(level);
  // It leaves a choice point where the loop as written might not, so there must be one anyway.
  if (table == nullptr || !join.HasMoreOutside(level)) return kNone;
  m.LockToRead();
  const std::optional<uint32_t> row = join.NextUseful(m, level, *table, 0);
  if (!row) return kNone;
  if (*row == kNoRow) return kFail;
  Cursor& loop = NewRowCursor(m, AdvancePlannedLoop, *table, {m.args + 1, count});
  for (Term& column : loop.columns()) column = Plain(Deref(column));
  loop.rest = record;
  loop.level = level;
  loop.row = *row;
  loop.end_row = table->rows();
  loop.time = m.runtime.program.FindSpace(join.PlannedSpace(level))->clock();
  return Tagged(&loop.header, tag::kBox);
}

// Only the rows of one table can be planned, and no table may be replaced once the loops have
// begun. Returns false after raising.
bool PrepareSpaces(Machine& m, Term patterns, const Term* inputs) {
  const auto value_of = [inputs](Term part) {
    return IsSlot(part) && SlotNumber(part) % 2 == 0 ? Deref(inputs[SlotNumber(part) / 2]) : part;
  };
  for (; patterns != kNil; patterns = Tail(patterns)) {
    const Term columns = Tail(Head(patterns));
    const Term head = IsCons(columns) ? value_of(Head(columns)) : kNone;
    if (IsSymbol(head) && !m.runtime.has_had_backings) continue;
    const Term name = value_of(Head(Head(patterns)));
    if (IsCons(name) && IsOnHeap(name)) m.Lock();
    Space* space = IsOpen(name) ? nullptr : m.runtime.program.FindSpace(name);
    if (space == nullptr) continue;
    if (space->is_backed()) m.Lock();
    if (!space->ReadBacking(m)) return false;
    if (!IsSymbol(head)) space->PrepareFor(m, MeasureList(m, columns).length, head);
  }
  return true;
}

// (COUNT TEMPLATE INPUT...)
Outcome Begin(Machine& m, const Term* args) {
  m.LockToRead();
  if (!PrepareSpaces(m, args[1], args + 2)) return kUnwind;
  return Join::New(m, args[1], {args + 2, static_cast<size_t>(IntValue(args[0]))});
}

}  // namespace

std::vector<JoinPattern> SearchablePatterns(Machine& m, Term written) {
  Terms rows = PartsOf(written);
  if (IsCyclic(m, written) || !HasFewOpenParts(written) || rows.size() < 2 ||
      rows.size() > JoinPattern::kMostInJoin) {
    return {};
  }
  Store& store = m.runtime.store;
  std::vector<JoinPattern> patterns;
  for (const Term pattern : rows) {
    const Term space = store.Intern(Head(pattern));
    const Terms elements = PartsOf(Tail(pattern));
    const Term head = elements.empty() ? kNone : store.Intern(elements[0]);
    patterns.push_back({space, GroundTableFor(m, space, elements.size(), head)});
    if (patterns.back().table == nullptr) return {};
  }
  const absl::Cleanup unbind = [&m, height = m.trail_height] { m.Undo(height); };
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = RowPatternFor(m, *patterns[i].table, Tail(rows[i]));
  const Term all = m.List(rows);
  if (IsCyclic(m, all) || !HasFewOpenParts(all)) return {};
  VariableNumbers variables;
  const Terms stored = PartsOf(store.Intern(all, variables));
  if (variables.size() > JoinPattern::kMostVariables) return {};
  for (size_t i = 0; i < rows.size(); ++i) patterns[i].columns = PartsOf(stored[i]);
  return patterns;
}

const Builtin& BeginJoinBuiltin() {
  static constexpr Builtin kRow{
      .spelling = "join", .run = Begin, .result = Type::kOther, .needs_lock = false};
  return kRow;
}

Outcome OpenJoined(Machine& m, uint32_t count) {
  const Term record = m.args[count + 1];
  const auto level = static_cast<size_t>(IntValue(m.args[count + 2]));
  const Outcome planned = OpenPlannedLoop(m, record, level, count);
  if (planned != kNone) return planned;
  m.rows_to_scan = 0;
  const Outcome cursor = OpenMatch(m, count);
  if (cursor == kUnwind) return cursor;
  Join join(record);
  if (cursor != kFail) {
    Cursor& loop = Cursor::Of(*cursor);
    if (loop.walk == Cursor::Walk::kOther) join.GiveUp();
    if (!join.has_given_up()) Guide(loop, record, level);
  }
  join.NoteScan(m, m.rows_to_scan);
  return cursor;
}

}  // namespace mj
