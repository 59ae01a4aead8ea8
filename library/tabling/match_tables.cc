#include "library/tabling/match_tables.h"

#include "library/caching/caching.h"
#include "runtime/spaces/scan.h"

namespace mj {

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
    table->answers.push_back(m.runtime.store.Intern(space.AtomAt(m, row)));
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
      grown.back()->answers.push_back(m.runtime.store.Intern(atom));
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
