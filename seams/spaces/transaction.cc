// Transactions. Writes happen at once and are journalled, so the body reads its own.
#include <absl/container/flat_hash_set.h>

#include "frontend/frontend.h"
#include "seams/spaces/spaces.h"

namespace mj {

// Brings a provider into the running transaction, if there is one, before a write.
bool Spaces::Enlist(Machine& m, Space& space) {
  if (transactions_ == 0) return true;
  const std::string_view declared = catalog_.Setting("writes", space);
  if (declared == "best-effort") return true;
  const std::shared_ptr<SpaceProvider> provider = ProviderOf(space);
  if (declared == "atomic-single" ||
      !provider->Can(space.name(), SpaceProvider::Ability::kTransactions)) {
    Refuse(m, "metta_transaction_refused", {space.name()},
           "a transaction cannot write to " + Quoted(m, space.name()) +
               ", which could not take the write back; declare it `best-effort` in a `writes` row "
               "to accept that");
    return false;
  }
  ++delegated_writes_;
  if (std::ranges::count(enlisted_, &space, &Enlisted::space) != 0) return true;
  if (Confirm(m, space, "begin", provider->Begin(m, space.name())) == kLeave) return false;
  enlisted_.push_back({&space, provider});
  return true;
}

void Spaces::Undo(Machine& m, size_t written, size_t announced) {
  const Runtime::Pin pin(runtime_);
  const std::span<const Written> writes = std::span(written_).subspan(written);
  absl::flat_hash_set<std::pair<const Space*, uint64_t>> new_rows;
  absl::flat_hash_map<Space*, std::vector<Space::Removed>> old_rows;
  for (const Written& write : writes) {
    const std::pair key(write.space, write.row.row.born());
    if (write.added) {
      new_rows.insert(key);
      const std::optional<Space::Row> row = write.space->Locate(write.row.row);
      if (row) runtime_.program.Erase(m, *write.space, {*row});
    } else if (!new_rows.contains(key)) {
      old_rows[write.space].push_back(write.row);
    }
  }
  for (const auto& [space, rows] : old_rows) runtime_.program.Restore(m, *space, rows);
  const auto is_declaration = [](const Written& one) { return one.space->name() == sym::kMetta; };
  const bool redeclares = std::ranges::any_of(writes, is_declaration);
  written_.resize(written);

  const std::vector<Announced> events(announced_.begin() + announced, announced_.end());
  announced_.resize(announced);
  for (size_t i = events.size(); i-- > 0;) {
    Notify(m, *events[i].space, Instantiate(m, events[i].atom), !events[i].added, /*undoes=*/true);
  }
  if (!redeclares) return;
  catalog_.Reload(m, runtime_.program.SpaceNamed(sym::kMetta));
  RefreshAll();
}

Term Spaces::TransactIfAble(Machine& m, Space& space, absl::FunctionRef<Term()> body) {
  const bool can_undo =
      !space.foreign ||
      (ProviderOf(space)->Can(space.name(), SpaceProvider::Ability::kTransactions) &&
       catalog_.Setting("writes", space) != "atomic-single");
  return can_undo ? Transact(m, body) : body();
}

Term Spaces::Transact(Machine& m, absl::FunctionRef<Term()> body) {
  const Atomic isolated(m);
  const size_t written = written_.size();
  const size_t announced = announced_.size();
  const size_t delegated = delegated_writes_;
  LoadedFiles& files = Frontend::Of(m).loaded;
  const size_t imported = files.Mark();
  const StateCells::Savepoint states = runtime_.states.Begin();
  ++transactions_;
  ++runtime_.program.routes_all_writes;
  const Root outcome(m, body());
  --runtime_.program.routes_all_writes;
  const bool outermost = --transactions_ == 0;

  // A provider has no savepoints, so what an inner transaction gave it goes only with the whole.
  const Space* spoiled = outermost ? std::exchange(spoiled_, nullptr) : nullptr;
  if (spoiled != nullptr && !IsStatus(*outcome)) {
    *outcome = Refuse(m, "metta_transaction_refused", {spoiled->name()},
                      "this transaction is rolled back, because one inside it failed after writing "
                      "to a provider, and " +
                          Quoted(m, spoiled->name()) + " cannot undo a part");
  }
  std::vector<Enlisted> providers =
      outermost ? std::exchange(enlisted_, {}) : std::vector<Enlisted>();
  while (!providers.empty() && !IsStatus(*outcome)) {
    const auto& [space, provider] = providers.front();
    if (Confirm(m, *space, "commit", provider->Commit(m, space->name())) == kLeave) {
      *outcome = kLeave;
    } else {
      providers.erase(providers.begin());
    }
  }
  runtime_.states.End(states, /*keep_writes=*/!IsStatus(*outcome));
  if (IsStatus(*outcome)) {
    runtime_.program.NoteWrite(m, nullptr, kNone);
    const Root formal(m, *outcome == kLeave ? m.value : kNil);
    const Error error = m.error;
    if (!outermost && delegated_writes_ != delegated) spoiled_ = enlisted_.back().space;
    for (const auto& [space, provider] : providers) provider->Rollback(m, space->name());
    Undo(m, written, announced);
    files.ForgetSince(imported);
    m.value = *formal;
    m.error = error;
  }
  if (outermost) {
    written_ = {};
    announced_ = {};
  }
  return *outcome == kLeave ? m.RaiseAgain() : *outcome;
}

}  // namespace mj
