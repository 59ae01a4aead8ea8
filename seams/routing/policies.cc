#include "seams/routing/policies.h"

namespace mj {

Policies::Policies(Runtime& runtime, Catalog& catalog, Claims& claims)
    : runtime_(runtime), catalog_(catalog), claims_(claims) {
  claims.changed.Add(std::bind_front(&Policies::NoteClaimsChanged, this));
}

const Policy& Policies::Of(const Space& space) const {
  static const Policy kPlain;
  const auto found = policies_.find(&space);
  return found != policies_.end() ? found->second : kPlain;
}

std::optional<SpaceProvider::Delivery> Policies::DeliveryOf(const Space& space) const {
  Machine& m = *runtime_.running;
  for (const Terms& row : catalog_.About("events", space)) {
    if (row.size() == 4) return {{std::string(WordOf(m, row[2])), std::string(WordOf(m, row[3]))}};
  }
  if (space.foreign) return ProviderOf(space)->Delivers(space.name());
  return {{"per-write-exactly", "ordered"}};
}

bool Policies::Requires(Machine& m, const Space& space, SpaceProvider::Ability ability) const {
  constexpr std::array<std::string_view, 9> kNames{
      "match", "enumerate", "add", "add-many", "remove", "clear", "plan", "rules", "transactions"};
  const std::shared_ptr<SpaceProvider> provider = ProviderOf(space);
  if (provider->Can(space.name(), ability)) return true;
  const Term name = Word(m, kNames[static_cast<size_t>(ability)]);
  const std::string words = provider->Refusal(space.name(), ability);
  Refuse(m, "permission_error", {name, Word(m, "foreign_space"), space.name()},
         "the provider of " + Quoted(m, space.name()) + " does not offer " + Quoted(m, name) +
             (words.empty() ? "" : ": " + words));
  return false;
}

bool Policies::RequiresEvents(Machine& m, const Space& space) const {
  if (DeliveryOf(space)) return true;
  Refuse(m, "permission_error", {Word(m, "subscribe"), Word(m, "foreign_space"), space.name()},
         "cannot watch " + Quoted(m, space.name()) +
             ": its provider promises no events, so a watcher would miss writes");
  return false;
}

void Policies::Refresh(Space& space) {
  Program& program = runtime_.program;
  if (&space == &program.declarations()) return;
  ++version_;
  const auto rows = [&](std::string_view head, size_t least) {
    std::vector<Terms> found = catalog_.About(head, space);
    std::erase_if(found, [least](const Terms& row) { return row.size() < least; });
    return found;
  };
  Policy policy;
  if (const Claim* claim = claims_.On(space.name())) policy.provider = claim->provider;
  for (const Terms& row : rows("pre-add", 3)) policy.pre_add = row[2];
  for (const Terms& row : rows("post-add", 3)) policy.post_add = row[2];
  for (const Terms& row : rows("admits", 3)) policy.admits.push_back(row[2]);
  for (const Terms& row : rows("capacity", 3)) {
    if (!IsInt(row[2])) continue;
    policy.capacity = std::min(policy.capacity.value_or(kMaxInt), IntValue(row[2]));
  }
  std::vector<Terms> reactions = rows("on", 4);
  std::ranges::stable_sort(reactions, std::greater<>(), [](const Terms& row) {
    return row.size() > 4 && IsInt(row[4]) ? IntValue(row[4]) : 0;
  });
  for (const Terms& row : reactions) policy.reactions.push_back(runtime_.store.List(row));
  const bool metta = space.name() == sym::kMetta;
  policy.watched = metta || !reactions.empty() ||
                   std::ranges::any_of(
                       watched_, [&](const Space* one) { return one == nullptr || one == &space; });
  policy.consumed = Of(space).consumed && catalog_.Setting("source", space) == "linear";

  policy.claimed_at = space.foreign ? Of(space).claimed_at : space.clock();
  space.foreign = policy.provider != nullptr;
  policy.closed = Of(space).closed && !space.foreign;
  const bool busy = space.foreign || policy.closed || policy.watched || policy.post_add != kNone ||
                    !policy.admits.empty() || policy.capacity;
  policy.only_judged = policy.pre_add != kNone && !busy;
  space.routes_writes = busy || policy.pre_add != kNone;
  space.routes_reads = space.foreign || metta || space.parent != nullptr || routes_all_reads_ ||
                       !rows("handles", 3).empty() || !rows("source", 3).empty() ||
                       !rows("context", 3).empty();
  // A join that is under way must look again.
  if (space.routes_reads) ++runtime_.space_changes;
  if (space.routes_reads || space.routes_writes) {
    policies_[&space] = std::move(policy);
  } else {
    policies_.erase(&space);
  }
}

void Policies::RefreshAll() {
  for (Space& space : runtime_.program.spaces()) Refresh(space);
}

void Policies::NoteRow(Machine& m, Term row, bool added) {
  catalog_.Note(m, row, added);
  const Terms parts = PartsOf(row);
  if (parts.size() < 3) return;
  const std::string_view head = WordOf(m, parts[0]);
  constexpr std::array<std::string_view, 9> kAboutSpaces{"pre-add",  "post-add", "admits",
                                                         "capacity", "on",       "handles",
                                                         "source",   "context",  "on-error"};
  Program& program = runtime_.program;
  if (std::ranges::count(kAboutSpaces, head) == 0) return;
  if (IsSymbol(parts[1]) || program.FindSpace(parts[1])) Refresh(program.SpaceNamed(parts[1]));
}

void Policies::Reflect(Machine& m, Term row, bool present) {
  Space& metta = runtime_.program.SpaceNamed(sym::kMetta);
  const Space::Rows same = metta.FindSame(m, row);
  if (same.empty() != present) return;
  if (present) {
    metta.Add(row);
  } else {
    metta.Remove({same.back()});
  }
  NoteRow(m, row, present);
}

void Policies::Reopen(Space& space) {
  if (!Of(space).closed) return;
  policies_[&space].closed = false;
  Refresh(space);
}

// The rows that a provider's space has gained since it was claimed are its compiled rules.
void Policies::ForgetRules(Machine& m, Space& space) {
  const uint64_t claimed_at = Of(space).claimed_at;
  Space::Rows rows = space.AllRows();
  rows.erase(rows.begin(), std::ranges::upper_bound(rows, claimed_at, {}, &Space::Row::born));
  runtime_.program.Erase(m, space, rows);
}

// A space that has lost its provider is closed. A write to it raises, since it would stay in memory
// where its writer expects it to last.
void Policies::NoteClaimsChanged(Machine& m) {
  for (Space& space : runtime_.program.spaces()) {
    if (space.foreign && claims_.On(space.name()) == nullptr) {
      ForgetRules(m, space);
      policies_[&space].closed = true;
    }
    Refresh(space);
  }
}

void Policies::NoteWatcher(const Space* space, bool added) {
  if (added) {
    watched_.push_back(space);
  } else {
    watched_.erase(std::ranges::find(watched_, space));
  }
  RefreshAll();
}

void Policies::SetRoutesAllReads(bool routes) {
  routes_all_reads_ = routes;
  RefreshAll();
}

void Policies::Trace(Marker& marker) const {
  for (const auto& [space, policy] : policies_) {
    for (const Term type : policy.admits) marker.Mark(type);
    for (const Term row : policy.reactions) marker.Mark(row);
    for (const Term error : policy.kept_errors) marker.Mark(error);
  }
  for (const Space* space : watched_) marker.Mark(space);
}

void Policies::ForgetUnmarked() {
  absl::erase_if(policies_, [](const auto& entry) { return !entry.first->marked; });
  ++version_;
}

}  // namespace mj
