// Transactions. Writes happen at once and are journalled, so the body reads its own.
//
// A provider keeps its own journal. Its transaction begins before the first read, so that no other
// process can change what the body has read before the body's writes are committed.
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include "frontend/frontend.h"
#include "seams/spaces/spaces.h"

namespace mj {

bool Spaces::JoinsTransactions(const Space& space) const {
  const std::string_view declared = catalog_.Setting("writes", space);
  return declared != "best-effort" && declared != "atomic-single" &&
         ProviderOf(space)->Can(space.name(), SpaceProvider::Ability::kTransactions);
}

Spaces::Enlisted* Spaces::Enlist(Machine& m, const Space& space) {
  const std::shared_ptr<SpaceProvider> provider = ProviderOf(space);
  const void* connection = provider->Connection();
  for (Enlisted& known : enlisted_) {
    const bool same = connection != nullptr ? known.provider->Connection() == connection
                                            : known.provider == provider && known.space == &space;
    if (same) return &known;
  }
  if (Confirm(m, space, "begin", provider->Begin(m, space.name())) == kLeave) return nullptr;
  return &enlisted_.emplace_back(Enlisted{&space, provider});
}

bool Spaces::EnlistReader(Machine& m, const Space& space) {
  if (transactions_ == 0 || !JoinsTransactions(space) || Enlist(m, space) != nullptr) return true;
  // A provider of many spaces may say only now that this one has no transactions.
  const Terms formal = PartsOf(m.value);
  return !formal.empty() && WordOf(m, formal[0]) == "metta_transaction_refused";
}

bool Spaces::EnlistWriter(Machine& m, Space& space) {
  if (transactions_ == 0 || catalog_.Setting("writes", space) == "best-effort") return true;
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

Term Spaces::Commit(Machine& m, std::vector<Enlisted>& providers) {
  // One that was only read may find that its atoms have changed, which should stop every write.
  std::ranges::stable_partition(providers, [](const Enlisted& one) { return one.written.empty(); });
  std::vector<Space*> committed;
  for (; !providers.empty(); providers.erase(providers.begin())) {
    const auto& [space, provider, written] = providers.front();
    if (Confirm(m, *space, "commit", provider->Commit(m, space->name())) == kLeave) break;
    committed.insert(committed.end(), written.begin(), written.end());
  }
  if (providers.empty()) return kTrue;
  if (committed.empty()) return kLeave;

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
  return kLeave;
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
  if (!IsStatus(*outcome) && Commit(m, providers) == kLeave) *outcome = kLeave;
  runtime_.states.End(states, /*keep_writes=*/!IsStatus(*outcome));
  if (IsStatus(*outcome)) {
    runtime_.program.NoteWrite(m, nullptr, kNone);
    const Root formal(m, *outcome == kLeave ? m.value : kNil);
    const Error error = m.error;
    if (!outermost && delegated_writes_ != delegated) spoiled_ = last_delegated_;
    for (const Enlisted& one : providers) one.provider->Rollback(m, one.space->name());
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
