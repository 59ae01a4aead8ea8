#include "runtime/builtins/joins.h"

#include "runtime/machine/copy.h"
#include "runtime/program/runtime.h"
#include "runtime/spaces/scan.h"

namespace mj {
namespace {

// The loops pass over this many rows in vain for each turn of the search.
constexpr uint32_t kWastePerTurn = 128;
// A step of the search costs a fraction of one of the loops, and is the likelier to end them.
constexpr int64_t kStepsPerTurn = 16 * kWastePerTurn;
// A body that keeps adding what the patterns read would have every search thrown away.
constexpr uint32_t kMostPlans = 3;
// Patterns are walked by recursion.
constexpr size_t kMostPatternParts = 2048;

// Null if reading the pattern is more than comparing stored terms.
Table* GroundTableFor(Machine& m, Term space_name, std::span<const Term> columns) {
  const Space* space = IsOpen(space_name) ? nullptr : m.runtime.program.FindSpace(space_name);
  const Space* confined_to = m.runtime.confined_to;
  if (space == nullptr || columns.empty() || (confined_to != nullptr && confined_to != space))
    return nullptr;
  Table* table = space->OnlyTableFor(columns.size());
  return table != nullptr && !table->HasOpenRowsFor(columns[0]) ? table : nullptr;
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

// A search, and the state of the spaces that it holds for.
class Plan final : public Managed {
 public:
  Plan(SharedState& shared, std::vector<JoinSearch::Pattern> patterns)
      : search(shared, std::move(patterns)) {
    for (const JoinSearch::Pattern& pattern : search.patterns()) {
      rows_.push_back(pattern.table->rows());
    }
  }

  // `since` is when the loops began. One of them may still see a row that was removed after that.
  bool Holds(Machine& m, uint64_t since) {
    for (size_t i = 0; i < rows_.size(); ++i) {
      const auto& [space, table, columns] = search.patterns()[i];
      if (GroundTableFor(m, space, columns) != table || table->disturbed_at > since) return false;
      const auto may_fit = [](Term part, Term value) { return IsOpen(part) || part == value; };
      for (; rows_[i] < table->rows(); ++rows_[i]) {
        if (std::equal(columns.begin(), columns.end(), table->Columns(rows_[i]), may_fit))
          return false;
      }
    }
    return true;
  }

  void Trace(Marker& marker) const override { search.Trace(marker); }
  size_t Bytes() const override { return sizeof(Plan) + search.bytes(); }

  JoinSearch search;

 private:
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
    record.row = record.end_row = 0;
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
  void NoteRow(const Cursor& loop) {
    Table& table = TableOf(loop);
    Table& original = table.original() != nullptr ? *table.original()->table : table;
    TableAt(loop.level) = Address(original).term();
    RowAt(loop.level) = Int(table.OriginalNumber(loop.last_row));
  }

  // Before a loop takes its next row. Returns false if it has no useful one.
  bool Guide(Machine& m, Cursor& loop) {
    if (has_given_up()) return true;
    if (plan() == nullptr || !plan()->search.is_finished()) {
      if (++waste() == kWastePerTurn) TakeTurn(m);
      return true;
    }
    if (!PlanHolds(m) || loop.walk != Cursor::Walk::kChain) return true;
    loop.last_row = loop.row;
    NoteRow(loop);
    std::array<uint32_t, JoinSearch::kMostPatterns> rows{};
    for (size_t level = 0; level <= loop.level; ++level) {
      if (&*Address<Table>(TableAt(level)) != plan()->search.patterns()[level].table) return true;
      rows[level] = IntValue(RowAt(level));
    }
    SkipTo(loop, plan()->search.NextUseful(std::span(rows).first(loop.level + 1)));
    return loop.row != kNoRow;
  }

 private:
  uint32_t& waste() const { return record_.row; }
  uint32_t& plans_begun() const { return record_.end_row; }
  Plan* plan() const { return static_cast<Plan*>(record_.source); }
  Term& TableAt(size_t level) const { return record_.columns()[1 + 2 * level]; }
  Term& RowAt(size_t level) const { return record_.columns()[2 + 2 * level]; }

  // If not, another is begun once there has been more waste.
  bool PlanHolds(Machine& m) {
    if (plan()->Holds(m, record_.time)) return true;
    record_.source = nullptr;
    return false;
  }

  [[gnu::noinline]] void TakeTurn(Machine& m) {
    m.Lock();
    waste() = 0;
    if ((plan() == nullptr || !PlanHolds(m)) && ++plans_begun() <= kMostPlans)
      record_.source = NewPlan(m);
    if (plan() == nullptr) return GiveUp();
    const size_t before = plan()->Bytes();
    plan()->search.Continue(kStepsPerTurn);
    m.runtime.NoteGrowth(plan()->Bytes() - before);
    // The loops alone need no memory, so the search must never be what passes the limit.
    constexpr size_t kShareOfMemory = 16;
    constexpr size_t kMostBytes = size_t{8} << 30;
    if (plan()->Bytes() >
        std::min(kMostBytes, m.runtime.options.limits.memory_bytes / kShareOfMemory))
      GiveUp();
  }

  Plan* NewPlan(Machine& m) const {
    SlotValues slots;
    const std::span<const Term> inputs = record_.columns().subspan(1 + 2 * levels());
    for (uint32_t i = 0; i < inputs.size(); ++i) slots[Slot(2 * i)] = inputs[i];
    const Term written = Instantiate(m, record_.columns()[0], slots);
    VariableNumbers variables;
    std::vector<JoinSearch::Pattern> patterns = SearchablePatterns(m, written, variables);
    const auto is_disturbed = [this](const JoinSearch::Pattern& pattern) {
      return pattern.table->disturbed_at > record_.time;
    };
    if (patterns.empty() || std::ranges::any_of(patterns, is_disturbed)) return nullptr;
    return m.runtime.New<Plan>(m.runtime, std::move(patterns));
  }

  Cursor& record_;
};

// A guided cursor has its join as its `rest`.
Yield AdvanceOuterLoop(Machine& m, Cursor& loop) {
  m.LockToRead();
  Join join(loop.rest);
  if (!join.Guide(m, loop)) return Yield::kNoAnswer;
  const Yield yield = loop.unguided(m, loop);
  if (yield != Yield::kNoAnswer) join.NoteRow(loop);
  return yield;
}

Yield AdvanceLastLoop(Machine& m, Cursor& loop) {
  const Yield yield = loop.unguided(m, loop);
  if (yield != Yield::kNoAnswer) Join(loop.rest).NoteAnswer();
  return yield;
}

// Only rows can be planned. Returns false after raising.
bool ReadBackings(Machine& m, Term patterns, const Term* inputs) {
  for (; patterns != kNil; patterns = Tail(patterns)) {
    const Term written = Head(Head(patterns));
    const Term name = IsSlot(written) && SlotNumber(written) % 2 == 0
                          ? Deref(inputs[SlotNumber(written) / 2])
                          : written;
    if (IsCons(name) && IsOnHeap(name)) m.Lock();
    Space* space = IsOpen(name) ? nullptr : m.runtime.program.FindSpace(name);
    if (space == nullptr || !space->is_backed()) continue;
    m.Lock();
    if (!space->ReadBacking(m)) return false;
  }
  return true;
}

// (COUNT TEMPLATE INPUT...)
Outcome Begin(Machine& m, const Term* args) {
  m.LockToRead();
  if (m.runtime.has_had_backings && !ReadBackings(m, args[1], args + 2)) return kUnwind;
  return Join::New(m, args[1], {args + 2, static_cast<size_t>(IntValue(args[0]))});
}

Outcome Guide(Machine&, const Term* args) {
  Cursor& loop = Cursor::Of(args[0]);
  Join join(args[1]);
  if (loop.walk == Cursor::Walk::kOther) join.GiveUp();
  if (join.has_given_up()) return kTrue;
  loop.rest = args[1];
  loop.level = IntValue(args[2]);
  const bool is_last = loop.level + 1U == join.levels();
  loop.unguided = std::exchange(loop.advance, is_last ? AdvanceLastLoop : AdvanceOuterLoop);
  return kTrue;
}

}  // namespace

std::vector<JoinSearch::Pattern> SearchablePatterns(Machine& m, Term written,
                                                    VariableNumbers& variables) {
  if (IsCyclic(m, written) || !HasFewOpenParts(written)) return {};
  const Terms stored = PartsOf(m.runtime.store.Intern(written, variables));
  if (variables.size() > JoinSearch::kMostVariables || stored.size() < 2 ||
      stored.size() > JoinSearch::kMostPatterns) {
    return {};
  }
  std::vector<JoinSearch::Pattern> patterns;
  for (const Term pattern : stored) {
    Terms columns = PartsOf(Tail(pattern));
    Table* table = GroundTableFor(m, Head(pattern), columns);
    if (table == nullptr) return {};
    patterns.push_back({Head(pattern), table, std::move(columns)});
  }
  return patterns;
}

const Builtin& BeginJoinBuiltin() {
  static constexpr Builtin kRow{
      .spelling = "join", .run = Begin, .result = Type::kOther, .needs_lock = false};
  return kRow;
}

const Builtin& GuideBuiltin() {
  static constexpr Builtin kRow{
      .spelling = "guide", .arity = 3, .run = Guide, .result = Type::kBool, .needs_lock = false};
  return kRow;
}

}  // namespace mj
