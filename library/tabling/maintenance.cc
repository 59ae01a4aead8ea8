#include "library/tabling/maintenance.h"

#include "runtime/machine/copy.h"

namespace mj {

using State = AnswerTable::State;

void Maintenance::Add(Tables& tables) {
  tables.is_maintained = true;
  functions_.push_back(&tables);
}

void Maintenance::Stop() {
  // Filling a table with its log costs about as much as filling it this many times without.
  constexpr size_t kLeastUpdatesToPay = 4;
  const bool has_paid = std::exchange(updates_, 0) >= kLeastUpdatesToPay;
  for (Tables* tables : std::exchange(functions_, {})) {
    tables->is_maintained = false;
    // Each attempt that is in vain lengthens the wait for the next.
    tables->pause_left = tables->pause = has_paid ? 0 : 4 * tables->pause + 3;
    for (auto& [key, table] : tables->by_key) {
      if (table.IsIncomplete()) {
        table.readers.clear();
        table.reads.Forget([](const AnswerTable&) { return true; });
        table.must_repeat = true;
        continue;
      }
      table.KeepOnlyAnswers();
      if (table.state != State::kBehind) continue;
      table.Reset();
      table.state = State::kUnevaluated;
    }
  }
  by_space_.clear();
  reads_ = 0;
}

bool Maintenance::IsEvaluating() const {
  return std::ranges::any_of(functions_, &Tables::incomplete);
}

void Maintenance::CatchUp(Machine& m) {
  std::vector<AnswerTable*> changed;
  for (auto& [name, matches] : by_space_) {
    const Space* space = runtime_.program.FindSpace(name);
    if (matches.IsCurrent(m, space)) continue;
    if (IsEvaluating() || !matches.CatchUp(m, space, changed)) return Stop();
    ++updates_;
  }
  while (!changed.empty()) {
    const AnswerTable* table = changed.back();
    changed.pop_back();
    for (const auto [reader, read] : table->readers) {
      reader->reads.Flag(read);
      if (std::exchange(reader->state, State::kBehind) != State::kBehind) changed.push_back(reader);
    }
  }
}

// Many reads for each answer are the sign of a join that needs its plan.
bool Maintenance::CostsTooMuch() const {
  constexpr size_t kFreeReads = size_t{1} << 16;
  constexpr size_t kMostReadsPerAnswer = 16;
  constexpr size_t kBytesPerEntry = 256;
  constexpr size_t kShareOfMemory = 16;
  size_t found = 0;
  for (const Tables* tables : functions_) found += tables->answers + tables->by_key.size();
  size_t entries = reads_;
  for (const auto& [name, matches] : by_space_) entries += matches.size();
  return reads_ > kFreeReads + kMostReadsPerAnswer * found ||
         entries * kBytesPerEntry > runtime_.options.limits.memory_bytes / kShareOfMemory;
}

AnswerTable* Maintenance::AtomsMatching(Machine& m, Term space_name,
                                        std::span<const Term> columns) {
  Terms parts(columns.begin(), columns.end());
  for (Term& part : parts) part = part == kNone ? m.NewVariable() : part;
  const Term pattern = m.List(parts);
  Space* space = IsSymbol(space_name) ? runtime_.program.FindSpace(space_name) : nullptr;
  // Tables keep their spaces alive, and a program may make one for each question.
  constexpr size_t kMostSpaces = 16;
  if (!MatchTables::Suits(m, space) || IsCyclic(m, pattern) || by_space_.size() > kMostSpaces) {
    Stop();
    return nullptr;
  }
  return &by_space_.try_emplace(space_name, runtime_, *space)
              .first->second.TableFor(m, *space, pattern);
}

void Maintenance::CountRead() {
  constexpr size_t kReadsPerCheck = 256;
  if (++reads_ % kReadsPerCheck != 0 || !CostsTooMuch()) return;
  updates_ = 0;
  Stop();
}

void Maintenance::Trace(Marker& marker) const {
  for (const auto& [name, matches] : by_space_) {
    marker.Mark(name);
    matches.Trace(marker);
  }
}

}  // namespace mj
