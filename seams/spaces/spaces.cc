#include "seams/spaces/spaces.h"

#include "frontend/frontend.h"

namespace mj {

Spaces::Spaces(Runtime& runtime) : runtime_(runtime), catalog_(runtime.Get<Catalog>()) {}

bool Spaces::Provides(Term name) {
  return name == sym::kMetta || ClaimOn(name) != nullptr || (IsSymbol(name) && !advisors_.empty());
}

void Spaces::NoteCreated(Space& space) {
  if (space.name() == sym::kMetta) catalog_.LoadPresets(space);
  Refresh(space);
}

const Spaces::Policy& Spaces::PolicyOf(const Space& space) const {
  static const Policy kPlain;
  const auto found = policies_.find(&space);
  return found != policies_.end() ? found->second : kPlain;
}

void Spaces::RefreshAll() {
  for (Space& space : runtime_.program.spaces()) Refresh(space);
}

void Spaces::Refresh(Space& space) {
  Program& program = runtime_.program;
  if (&space == &program.declarations()) return;
  last_judge_ = {};
  const auto rows = [&](std::string_view head, size_t least) {
    std::vector<Terms> found = catalog_.About(head, space);
    std::erase_if(found, [least](const Terms& row) { return row.size() < least; });
    return found;
  };
  Policy policy;
  if (const Claimed* claim = ClaimOn(space.name())) policy.provider = claim->provider;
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
  policy.watched =
      metta || !reactions.empty() || std::ranges::any_of(watchers_, [&](const Watching& one) {
        return one.space == nullptr || one.space == &space;
      });
  policy.consumed = PolicyOf(space).consumed && catalog_.Setting("source", space) == "linear";

  policy.claimed_at = space.foreign ? PolicyOf(space).claimed_at : space.clock();
  space.foreign = policy.provider != nullptr;
  policy.closed = PolicyOf(space).closed && !space.foreign;
  const bool busy = space.foreign || policy.closed || policy.watched || policy.post_add != kNone ||
                    !policy.admits.empty() || policy.capacity;
  policy.only_judged = policy.pre_add != kNone && !busy;
  space.routes_writes = busy || policy.pre_add != kNone;
  space.routes_reads = space.foreign || metta || space.parent != nullptr || !advisors_.empty() ||
                       !rows("handles", 3).empty() || !rows("source", 3).empty() ||
                       !rows("context", 3).empty();
  if (space.routes_reads || space.routes_writes) {
    policies_[&space] = std::move(policy);
  } else {
    policies_.erase(&space);
  }
}

void Spaces::NoteRow(Machine& m, Term row, bool added) {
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
  if (!added) return;
  if (head.ends_with("-add") && IsSymbol(parts[2])) {
    Frontend::Of(m).judges.insert(parts[2]);
    program.Touch(parts[2]);
    program.Touch(Word(m, "add-atom"));
  }
  if (head == "on-error" && WordOf(m, parts.back()) == "keep" &&
      !std::exchange(program.keeps_errors, true)) {
    program.TouchAll();
  }
}

void Spaces::Trace(Marker& marker) const {
  for (const auto& [space, policy] : policies_) {
    for (const Term type : policy.admits) marker.Mark(type);
    for (const Term row : policy.reactions) marker.Mark(row);
    for (const Term error : policy.kept_errors) marker.Mark(error);
  }
  for (const Watching& one : watchers_) marker.Mark(one.space);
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

void Spaces::ForgetUnmarked(const Marker&) {
  absl::erase_if(policies_, [](const auto& entry) { return !entry.first->marked; });
  last_judge_ = {};
}

}  // namespace mj
