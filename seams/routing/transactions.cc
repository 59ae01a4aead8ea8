#include "seams/routing/transactions.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

namespace mj {

bool Transactions::JoinsTransactions(const Space& space) const {
  const std::string_view declared = catalog_.Setting("writes", space);
  return declared != "best-effort" && declared != "atomic-single" &&
         policies_.ProviderOf(space)->Can(space.name(), SpaceProvider::Ability::kTransactions);
}

Transactions::Enlisted* Transactions::Enlist(Machine& m, const Space& space) {
  const std::shared_ptr<SpaceProvider> provider = policies_.ProviderOf(space);
  const void* connection = provider->Connection();
  for (Enlisted& known : enlisted_) {
    const bool same = connection != nullptr ? known.provider->Connection() == connection
                                            : known.provider == provider && known.space == &space;
    if (same) return &known;
  }
  if (ConfirmWrite(m, space, "begin", provider->Begin(m, space.name())) == kUnwind) return nullptr;
  return &enlisted_.emplace_back(Enlisted{&space, provider});
}

bool Transactions::EnlistReader(Machine& m, const Space& space) {
  if (depth_ == 0 || !JoinsTransactions(space) || Enlist(m, space) != nullptr) return true;
  // A provider of many spaces may say only now that this one has no transactions.
  const Terms formal = PartsOf(m.value);
  return !formal.empty() && WordOf(m, formal[0]) == "metta_transaction_refused";
}

bool Transactions::EnlistWriter(Machine& m, Space& space) {
  if (depth_ == 0 || catalog_.Setting("writes", space) == "best-effort") return true;
  if (!JoinsTransactions(space)) {
    Refuse(m, "metta_transaction_refused", {space.name()},
           "a transaction cannot write to " + Quoted(m, space.name()) +
               ", which could not take the write back; declare it `best-effort` in a `writes` row "
               "to accept that");
    return false;
  }
  Enlisted* enlisted = Enlist(m, space);
  if (enlisted == nullptr) return false;
  if (std::ranges::count(enlisted->written, &space) == 0) enlisted->written.push_back(&space);
  ++delegated_writes_;
  last_delegated_ = &space;
  return true;
}

Outcome Transactions::Commit(Machine& m, std::vector<Enlisted>& providers) {
  // One that was only read may find that its atoms have changed, which should stop every write.
  std::ranges::stable_partition(providers, [](const Enlisted& one) { return one.written.empty(); });
  std::vector<Space*> committed;
  for (; !providers.empty(); providers.erase(providers.begin())) {
    const auto& [space, provider, written] = providers.front();
    if (ConfirmWrite(m, *space, "commit", provider->Commit(m, space->name())) == kUnwind) break;
    committed.insert(committed.end(), written.begin(), written.end());
  }
  if (providers.empty()) return kTrue;
  if (committed.empty()) return kUnwind;

  // What was compiled from a committed space, and what watchers were told of it, stays true.
  const auto stays = [&](const auto& change) {
    return std::ranges::count(committed, change.space) != 0;
  };
  std::erase_if(written_, stays);
  std::erase_if(announced_, stays);
  Terms names;
  std::vector<std::string> shown;
  for (const Space* space : committed) {
    names.push_back(space->name());
    shown.push_back(Quoted(m, space->name()));
  }
  const std::string message = "this transaction is committed in " + absl::StrJoin(shown, ", ") +
                              " and rolled back everywhere else: " + m.error.message;
  if (m.error.kind != Error::Kind::kFatal) {
    return Refuse(m, "metta_partial_commit", {m.List(names), m.value}, message);
  }
  m.error.message = message;
  return kUnwind;
}

void Transactions::Undo(Machine& m, size_t written, size_t announced) {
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
    watchers_.Notify(m, *events[i].space, Instantiate(m, events[i].atom), !events[i].added,
                     /*undoes=*/true);
  }
  if (!redeclares) return;
  catalog_.Reload(m, runtime_.program.SpaceNamed(sym::kMetta));
  policies_.RefreshAll();
}

Outcome Transactions::RunIfAble(Machine& m, Space& space, absl::FunctionRef<Outcome()> body) {
  const bool can_undo =
      !space.foreign ||
      (policies_.ProviderOf(space)->Can(space.name(), SpaceProvider::Ability::kTransactions) &&
       catalog_.Setting("writes", space) != "atomic-single");
  return can_undo ? Run(m, body) : body();
}

Outcome Transactions::Run(Machine& m, absl::FunctionRef<Outcome()> body) {
  const Atomic isolated(m);
  const size_t written = written_.size();
  const size_t announced = announced_.size();
  const size_t delegated = delegated_writes_;

  const size_t imported = files_.Mark();
  const StateCells::Savepoint states = runtime_.states.Begin();
  ++depth_;
  ++runtime_.program.routes_all_writes;
  const OutcomeRoot outcome(m, body());
  --runtime_.program.routes_all_writes;
  const bool outermost = --depth_ == 0;

  // A provider has no savepoints, so what an inner transaction gave it goes only with the whole.
  const Space* doomed_by = outermost ? std::exchange(doomed_by_, nullptr) : nullptr;
  if (doomed_by != nullptr && !IsStatus(outcome.get())) {
    outcome.Set(
        Refuse(m, "metta_transaction_refused", {doomed_by->name()},
               "this transaction is rolled back, because one inside it failed after writing "
               "to a provider, and " +
                   Quoted(m, doomed_by->name()) + " cannot undo a part"));
  }
  std::vector<Enlisted> providers =
      outermost ? std::exchange(enlisted_, {}) : std::vector<Enlisted>();
  if (!IsStatus(outcome.get()) && Commit(m, providers) == kUnwind) outcome.Set(kUnwind);
  runtime_.states.End(states, /*keep_writes=*/!IsStatus(outcome.get()));
  if (IsStatus(outcome.get())) {
    runtime_.program.NoteWrite(m, nullptr, kNone);
    const Root formal(m, outcome.get() == kUnwind ? m.value : kNil);
    const Error error = m.error;
    if (!outermost && delegated_writes_ != delegated) doomed_by_ = last_delegated_;
    for (const Enlisted& one : providers) one.provider->Rollback(m, one.space->name());
    Undo(m, written, announced);
    files_.ForgetSince(imported);
    m.value = *formal;
    m.error = error;
  }
  if (outermost) {
    written_ = {};
    announced_ = {};
  }
  return outcome.get() == kUnwind ? m.RaiseAgain() : outcome.get();
}

void Transactions::Trace(Marker& marker) const {
  for (const Enlisted& one : enlisted_) {
    marker.Mark(one.space);
    for (const Space* space : one.written) marker.Mark(space);
  }
  for (const Written& write : written_) {
    marker.Mark(write.space);
    marker.Mark(write.row.row.table);
    marker.Mark(write.row.where);
  }
  for (const Announced& event : announced_) {
    marker.Mark(event.space);
    marker.Mark(event.atom);
  }
}

}  // namespace mj
