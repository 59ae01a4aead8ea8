#include "library/tabling/match_tables.h"

#include "library/caching/caching.h"
#include "runtime/machine/unify.h"

namespace mj {
namespace {

// An atom that ends in a variable takes the length of the pattern.
void AppendAtom(Machine& m, Term atom, Term stored_pattern, AnswerTable& table) {
  Terms columns;
  for (; IsCons(stored_pattern); stored_pattern = Tail(stored_pattern)) {
    columns.push_back(m.NewVariable());
  }
  const uint64_t height = m.trail_height;
  Unify(m, m.List(columns), atom);
  m.runtime.store.InternAll(columns);
  m.Undo(height);
  table.answers.Append(columns);
}

}  // namespace

bool MatchTables::Suits(const Machine& m, const Space* space) {
  return space != nullptr && !space->routes_reads && !space->is_backed() &&
         m.runtime.confined_to == nullptr;
}

MatchTables::MatchTables(SharedState& shared, const Space& space)
    : serial_(space.serial), clock_(space.clock()), patterns_(*shared.New<Table>(1)) {}

AnswerTable& MatchTables::TableFor(Machine& m, Space& space, Term pattern) {
  AnswerTable*& table = by_key_[VariantKey(m, pattern)];
  if (table != nullptr) return *table;
  table = &tables_.emplace_back();
  table->state = AnswerTable::State::kComplete;
  const Term stored = m.runtime.store.Intern(pattern);
  patterns_.Append({&stored, 1}, 0);
  for (const Space::Row row : space.Find(m, Instantiate(m, stored))) {
    AppendAtom(m, space.AtomAt(m, row), stored, *table);
  }
  size_ += 1 + table->answers.size();
  return *table;
}

bool MatchTables::IsCurrent(const Machine& m, const Space* space) const {
  return Suits(m, space) && space->serial == serial_ && space->clock() == clock_;
}

bool MatchTables::CatchUp(Machine& m, const Space* space, std::vector<AnswerTable*>& grown) {
  if (!Suits(m, space) || space->serial != serial_) return false;
  const Space::Rows added = space->RowsSince(clock_);
  // Each change moves the clock on by one.
  if (clock_ + added.size() != space->clock()) return false;
  clock_ = space->clock();
  for (const Space::Row row : added) {
    const Term atom = space->AtomAt(m, row);
    Space::Rows matched;
    FindRows(m, &patterns_, 0, {&atom, 1}, SIZE_MAX, matched);
    for (const Space::Row pattern : matched) {
      grown.push_back(&tables_[pattern.number]);
      AppendAtom(m, atom, pattern.columns()[0], *grown.back());
    }
    size_ += matched.size();
  }
  return true;
}

void MatchTables::Trace(Marker& marker) const {
  marker.Mark(&patterns_);
  for (const auto& [key, table] : by_key_) {
    marker.Mark(key);
    table->Trace(marker);
  }
}

}  // namespace mj
