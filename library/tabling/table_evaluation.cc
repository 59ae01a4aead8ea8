#include "library/tabling/table_evaluation.h"

#include <absl/strings/str_join.h>

#include "library/caching/caching.h"
#include "runtime/machine/cursor.h"

namespace mj {
namespace {

using State = AnswerTable::State;
using Group = std::span<AnswerTable* const>;

constexpr size_t kBytesPerAnswer = 24;  // Beyond its columns.
constexpr size_t kMostCallsNamed = 6;

// (CALL), or (CALL EXPECTED) if the result is part of the question.
Term QuestionOf(Machine& m, const AnswerTable& table) {
  const Function& function = *table.owner->function;
  const Term parts = Instantiate(m, table.arguments);
  if (PartsOf(parts).size() == function.arity) return m.List({m.Cons(function.name, parts)});
  return m.List({m.Cons(function.name, Tail(parts)), Head(parts)});
}

Term CallOf(Machine& m, const AnswerTable& table) { return Head(QuestionOf(m, table)); }

// The first few calls of a group, as a stored list.
Term CallsOf(Machine& m, Group group) {
  Terms calls;
  for (const AnswerTable* table : group.first(std::min(group.size(), kMostCallsNamed))) {
    calls.push_back(CallOf(m, *table));
  }
  return m.runtime.store.Intern(m.List(calls));
}

Outcome RaiseAboutCycle(Machine& m, std::string_view kind, Term stored_calls,
                        std::string_view words) {
  const Term calls = Instantiate(m, stored_calls);
  const auto quote = [&m](std::string* out, Term call) { *out += Quoted(m, call); };
  return Refuse(m, "metta_tabling_cycle", {Word(m, kind), calls},
                absl::StrCat(std::string(words), " the cycle of the tabled calls ",
                             absl::StrJoin(PartsOf(calls), ", ", quote)));
}

Outcome RaiseUndefined(Machine& m, const AnswerTable& table) {
  return RaiseAboutCycle(
      m, "undefined", table.estimates->cycle,
      Quoted(m, CallOf(m, table)) + " has no well-founded answer: it rests on negation through");
}

// The cursor has the values of all the answers that are left.
Yield NextFixedAnswer(Machine& m, Cursor& cursor) {
  for (const uint64_t height = m.trail_height; cursor.rest != kNil; m.Undo(height)) {
    Terms values;
    for (; values.size() < cursor.columns().size(); cursor.rest = Tail(cursor.rest)) {
      values.push_back(Deref(Head(cursor.rest)));
    }
    if (DeliverRow(m, cursor.columns(), values.data())) return Found(cursor.rest != kNil);
  }
  return Yield::kNoAnswer;
}

// The cursor has the table that reads, and which of its reads this is.
Yield NextGrowingAnswer(Machine& m, Cursor& cursor) {
  ReadLog& reads = Address<AnswerTable>(cursor.rest)->reads;
  for (const uint64_t height = m.trail_height;; m.Undo(height)) {
    const std::optional<uint32_t> position = reads.Next(cursor.row);
    if (!position) return Yield::kNoAnswer;
    const AnswerRows& answers = reads.TableOf(cursor.row).answers;
    const AnswerRows::Row row = answers[*position];
    m.args[0] = kTrue;
    if (answers.is_open() ? DeliverRow(m, cursor.columns(), InstantiateAll(m, row).data())
                          : DeliverRow(m, cursor.columns(), row.data())) {
      return Yield::kAnswer;
    }
  }
}

// The tables behind that it has read, directly or not, each before those that it reads. They become
// incomplete. `oldest_read` falls to the position of any that already was.
std::vector<AnswerTable*> TablesBehind(AnswerTable& first, size_t& oldest_read) {
  std::vector<AnswerTable*> order;
  first.position = SIZE_MAX;
  first.state = State::kIncomplete;
  for (std::vector<std::pair<AnswerTable*, size_t>> path{{&first, 0}}; !path.empty();) {
    auto& [reader, visited] = path.back();
    if (visited == reader->reads.flagged().size()) {
      order.push_back(reader);
      path.pop_back();
      continue;
    }
    AnswerTable& table = reader->reads.TableOf(reader->reads.flagged()[visited++]);
    if (table.IsIncomplete()) oldest_read = std::min(oldest_read, table.position);
    if (table.state != State::kBehind) continue;
    table.position = SIZE_MAX;
    table.state = State::kIncomplete;
    path.emplace_back(&table, 0);
  }
  std::ranges::reverse(order);
  return order;
}

// The next round assumes this one's answers, and starts from those that are known to be true.
void TurnEstimates(AnswerTable& table) {
  AnswerTable::Estimates& estimates = table.NeedEstimates();
  table.must_repeat = true;
  if (!std::exchange(estimates.is_optimistic, !estimates.is_optimistic)) {
    estimates.other = table.answers;
    return;
  }
  table.owner->answers -= table.answers.size() - estimates.other.size();
  std::swap(table.answers, estimates.other);
}

// After the last pessimistic round: the optimistic answers that it did not prove are undefined.
void KeepUndefined(Machine& m, Group group) {
  std::vector<AnswerTable*> undefined;
  Term cycle = kNil;
  for (AnswerTable* table : group) {
    AnswerTable::Estimates& estimates = *table->estimates;
    const AnswerRows assumed = std::exchange(estimates.other, {});
    for (size_t i = 0; i < assumed.size(); ++i) {
      if (!table->answers.Contains(m, assumed[i])) estimates.other.Append(assumed[i]);
    }
    if (!estimates.other.empty()) undefined.push_back(table);
    // It has read an undefined answer of an earlier group.
    if (estimates.cycle != kNil) cycle = estimates.cycle;
  }
  if (cycle == kNil) cycle = CallsOf(m, undefined);
  for (AnswerTable* table : undefined) table->estimates->cycle = cycle;
}

// What surrounds a call, within the evaluation that began at that Machine::serial.
struct Surroundings {
  Surroundings(const Machine& m, int64_t serial) {
    for (Term at = m.choice; IntValue(Words(at)[frame::kSerial]) > serial;
         at = Words(at)[frame::kPrevious]) {
      aggregates |= ResumePointOf(at)->role == ChoiceRole::kAggregate;
      negations += ResumePointOf(at)->role == ChoiceRole::kNegation ? 1 : 0;
    }
  }

  bool aggregates = false;
  size_t negations = 0;
};

}  // namespace

TableEvaluation::TableEvaluation(Runtime& runtime)
    : maintenance(runtime),
      read_(runtime.symbols.Intern("read")),
      evaluate_again_(runtime.symbols.Intern("evaluate-again")) {
  runtime.hooks.unwound.Add([this, &runtime](int64_t serial) {
    if (user_ == runtime.running) Abandon(serial);
  });
}

void TableEvaluation::Enter(Machine& m) {
  if (std::exchange(user_, &m) == nullptr) m.BeginAtomic();
}

void TableEvaluation::LetOthersIn() {
  if (!running_.empty() || user_ == nullptr) return;
  user_->match_interceptor = nullptr;
  std::exchange(user_, nullptr)->EndAtomic();
}

AnswerTable* TableEvaluation::MaintainedReader(const Machine& m) const {
  // A query of its own, as a translator rule's is, runs only once, so it must leave no trace.
  if (running_.empty() || running_.back().queries != m.queries) return nullptr;
  AnswerTable* table = running_.back().table;
  return table->owner->is_maintained ? table : nullptr;
}

const Tables* TableEvaluation::GuardedIn(const Machine& m) const {
  if (user_ != &m) return nullptr;
  for (const Evaluation& one : running_) {
    if (one.table->owner->guarded) return one.table->owner;
  }
  return nullptr;
}

Outcome TableEvaluation::Begin(Machine& m, const Term* args) {
  auto& table = *Address<AnswerTable>(args[0]);
  if (table.state == State::kIncomplete) DependOn(table.position);
  if (table.state == State::kComplete) ++table.owner->reuses;
  if (table.state == State::kIncomplete || table.state == State::kComplete) return read_;
  const bool again = table.state == State::kWanted;
  size_t oldest_read = again ? table.position : incomplete_.size();
  if (table.state == State::kBehind) {
    for (AnswerTable* behind : TablesBehind(table, oldest_read)) AddIncomplete(*behind);
  } else if (!again) {
    AddIncomplete(table);
  }
  if (table.owner->is_maintained) m.match_interceptor = this;
  table.state = State::kIncomplete;
  if (std::exchange(table.must_repeat, false)) table.reads = {};
  table.reads.Begin(table.owner->replays);
  running_.push_back({&table, oldest_read, VariableSerial(m.NewVariable()), m.queries, again});
  return again ? evaluate_again_ : kTrue;
}

void TableEvaluation::AddIncomplete(AnswerTable& table) {
  table.position = incomplete_.size();
  incomplete_.push_back(&table);
  ++table.owner->incomplete;
}

Outcome TableEvaluation::AddAnswer(Machine& m, const Term* args) {
  auto& table = *Address<AnswerTable>(args[0]);
  Terms answer{Deref(args[2])};
  for (Term rest = Deref(args[1]); rest != kNil; rest = Tail(rest))
    answer.push_back(Deref(Head(rest)));
  if (!std::ranges::all_of(answer, IsCanonical)) {
    if (IsCyclic(m, m.List(answer))) return RaiseCyclic(m);
    m.runtime.store.InternAll(answer);
  }
  if (!table.Insert(m, answer)) return kFail;
  const size_t bytes_each = kBytesPerAnswer + (answer.size() * sizeof(Term));
  if (++table.owner->answers * bytes_each <= m.runtime.options.limits.memory_bytes) return kFail;
  table.owner->outdated = true;
  return Refuse(
      m, "resource_error", {Word(m, "memory")},
      "the tables of " + Quoted(m, table.owner->function->name) +
          " need more than the memory limit; a tabled call must have finitely many answers");
}

Outcome TableEvaluation::Answers(Machine& m, const Term* args) {
  LetOthersIn();
  auto& table = *Address<AnswerTable>(args[0]);
  Terms columns{kNone};
  Elements(args[1], columns);
  const Outcome values = FixedValues(m, table);
  if (values == kUnwind) return kUnwind;
  if (values == kNil) return kFail;
  if (!IsCons(*values)) return Read(m, table, /*must_finish=*/values == kTrue, columns);
  Cursor& cursor = NewCursor(m, NextFixedAnswer, nullptr, columns);
  cursor.rest = *values;
  return Tagged(&cursor.header, tag::kBox);
}

Outcome TableEvaluation::FixedValues(Machine& m, const AnswerTable& table) {
  if (MaintainedReader(m) != nullptr) return kTrue;
  const bool is_complete = table.state == State::kComplete;
  if (is_complete && table.OtherCount() == 0) return table.answers.Values(m, kNil);
  if (running_.empty()) return RaiseUndefined(m, table);

  Evaluation& reader = running_.back();
  const Surroundings around(m, reader.serial);
  if (around.aggregates) {
    return is_complete
               ? RaiseUndefined(m, table)
               : RefuseThroughCycle(m, "aggregate",
                                    "`collapse` and its kin need all the answers of a call, "
                                    "which are not known inside");
  }
  const bool is_negated = around.negations % 2 != 0;
  if (is_complete) {
    AnswerTable::Estimates& own = reader.table->NeedEstimates();
    own.cycle = table.estimates->cycle;
    const bool takes_undefined = own.is_optimistic != is_negated;
    return table.answers.Values(m, takes_undefined ? table.estimates->other.Values(m, kNil) : kNil);
  }
  if (is_negated) {
    reader.table->NeedEstimates();
    return table.estimates != nullptr ? table.estimates->other.Values(m, kNil) : kNil;
  }
  // A negation stops at the first proof, and that loses nothing.
  return Bool(around.negations == 0);
}

Outcome TableEvaluation::Open(Machine& m, Term space, std::span<const Term> given) {
  // What the checks of types read is part of Tables::program_stamp.
  if (MaintainedReader(m) == nullptr || space == m.runtime.program.declarations().name()) {
    return kNone;
  }
  m.Lock();
  const Terms columns(given.begin(), given.end());
  AnswerTable* atoms = maintenance.AtomsMatching(m, space, columns);
  return atoms != nullptr ? Read(m, *atoms, /*must_finish=*/true, columns) : kNone;
}

Term TableEvaluation::Read(Machine& m, AnswerTable& table, bool must_finish,
                           std::span<const Term> columns) {
  AnswerTable& reader = *running_.back().table;
  const size_t earlier_reads = reader.reads.size();
  Cursor& cursor = NewCursor(m, NextGrowingAnswer, nullptr, columns);
  cursor.rest = Address(reader).term();
  cursor.row = reader.reads.Open(table, must_finish);
  if (cursor.row == earlier_reads) {
    if (reader.reads.keeps_places()) table.readers.push_back({&reader, cursor.row});
    if (reader.owner->is_maintained) maintenance.CountRead();
  }
  return Tagged(&cursor.header, tag::kBox);
}

Outcome TableEvaluation::RefuseThroughCycle(Machine& m, std::string_view kind,
                                            std::string_view words) {
  return RaiseAboutCycle(m, kind, CallsOf(m, GroupFrom(running_.back().oldest_read)), words);
}

Outcome TableEvaluation::NextStale(Machine& m, const Term*) {
  Evaluation& newest = running_.back();
  if (newest.table->reads.HasUnfinished()) {
    return RefuseThroughCycle(m, "cut",
                              "`once` and its kin need the first answer of a call, which is not "
                              "known inside");
  }
  const size_t first = newest.table->position;
  if (newest.again || newest.oldest_read < first) {
    // Its rounds have led to an older group, whose leader starts them again.
    if (newest.round != 0) std::ranges::for_each(GroupFrom(first), &AnswerTable::Reset);
    const size_t oldest = newest.oldest_read;
    running_.pop_back();
    DependOn(oldest);
    return kNil;
  }
  do {
    if (AnswerTable* stale = FindStale(newest)) {
      stale->state = State::kWanted;
      return QuestionOf(m, *stale);
    }
  } while (BeginNextRound(m, newest));
  running_.pop_back();
  Close(first, State::kComplete);
  return kNil;
}

// Sweeps go to and fro, so that answers travel the length of a chain in either direction.
AnswerTable* TableEvaluation::FindStale(Evaluation& leader) {
  const Group group = GroupFrom(leader.table->position);
  while (true) {
    if (leader.swept == group.size()) {
      leader.swept = 0;
      if (!std::exchange(leader.found_stale, false)) return nullptr;
      leader.backwards = !leader.backwards;
    }
    const size_t step = leader.swept++;
    AnswerTable* table = group[leader.backwards ? group.size() - 1 - step : step];
    if (!table->IsStale()) continue;
    leader.found_stale = true;
    return table;
  }
}

// Returns false if the group has its final answers.
bool TableEvaluation::BeginNextRound(Machine& m, Evaluation& leader) {
  const Group group = GroupFrom(leader.table->position);
  if (std::exchange(leader.members, group.size()) != group.size() && leader.round != 0) {
    // The earlier rounds had no estimate for the newcomers.
    std::ranges::for_each(group, &AnswerTable::Reset);
    leader.round = leader.proved = 0;
    return true;
  }
  bool negates = false;
  size_t found = 0;
  size_t assumed = 0;
  for (const AnswerTable* table : group) {
    negates |= table->estimates != nullptr;
    found += table->answers.size();
    assumed += table->OtherCount();
  }
  if (!negates) return false;
  if (found == assumed) {
    for (AnswerTable* table : group) table->estimates = nullptr;
    return false;
  }
  const bool is_pessimistic = leader.round % 2 != 0;
  if (is_pessimistic && std::exchange(leader.proved, found) == found) {
    KeepUndefined(m, group);
    return false;
  }
  for (AnswerTable* table : group) TurnEstimates(*table);
  ++leader.round;
  return true;
}

void TableEvaluation::DependOn(size_t position) {
  if (!running_.empty())
    running_.back().oldest_read = std::min(running_.back().oldest_read, position);
}

void TableEvaluation::Close(size_t first, State state) {
  for (; incomplete_.size() > first; incomplete_.pop_back()) {
    AnswerTable& table = *incomplete_.back();
    table.state = state;
    --table.owner->incomplete;
    table.owner->is_maintained ? table.reads.ClearFlags() : table.KeepOnlyAnswers();
  }
}

// After an error. The tables that it has interrupted start afresh at their next call.
void TableEvaluation::Abandon(int64_t serial) {
  size_t first = incomplete_.size();
  for (; !running_.empty() && running_.back().serial >= serial; running_.pop_back()) {
    if (!running_.back().again) first = running_.back().table->position;
  }
  LetOthersIn();
  if (first == incomplete_.size()) return;
  if (maintenance.IsEvaluating()) maintenance.Stop();
  std::ranges::for_each(GroupFrom(first), &AnswerTable::Reset);
  Close(first, State::kUnevaluated);
  const auto is_emptied = [](const AnswerTable& read) { return read.state == State::kUnevaluated; };
  for (AnswerTable* table : incomplete_) {
    table->reads.Forget(is_emptied);
    table->readers.clear();
  }
}

}  // namespace mj
