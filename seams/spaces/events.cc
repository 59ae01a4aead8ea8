// Watchers and reactions: what runs after a write.
#include <absl/cleanup/cleanup.h>

#include "seams/spaces/spaces.h"

namespace mj {

HandlerId Spaces::Watch(Machine& m, Space* space, Watcher watcher) {
  if (space != nullptr && !RequiresEvents(m, *space)) return 0;
  watchers_.push_back({++last_watcher_, space, std::move(watcher)});
  RefreshAll();
  return last_watcher_;
}

void Spaces::Unwatch(HandlerId id) {
  std::erase_if(watchers_, [id](const Watching& one) { return one.id == id; });
  RefreshAll();
}

Term Spaces::Announce(Machine& m, Space& space, Term atom, bool added) {
  if (!PolicyOf(space).watched) return kTrue;
  if (transactions_ != 0) announced_.push_back({&space, runtime_.store.Intern(atom), added});
  const Root held(m, atom);
  if (Notify(m, space, atom, added, /*undoes=*/false) == kLeave) return kLeave;
  return added ? React(m, space, *held) : kTrue;
}

Term Spaces::Notify(Machine& m, Space& space, Term atom, bool added, bool undoes) {
  if (space.name() == sym::kMetta) NoteRow(m, atom, added);
  const Root held(m, atom);
  const Root formal(m, kNone);
  Error first_error;
  // A watcher may add and remove watchers.
  for (HandlerId last = 0;;) {
    const auto next = std::ranges::upper_bound(watchers_, last, {}, &Watching::id);
    if (next == watchers_.end()) break;
    last = next->id;
    if (next->space != nullptr && next->space != &space) continue;
    if (Watcher(next->watcher)(m, {space, *held, added, undoes}) || *formal != kNone) continue;
    *formal = m.value;
    first_error = m.error;
  }
  if (*formal == kNone) return kTrue;
  m.value = *formal;
  m.error = std::move(first_error);
  return m.RaiseAgain();
}

Term Spaces::React(Machine& m, Space& space, Term atom) {
  constexpr int kMostCascade = 32;
  const std::vector<Term> reactions = PolicyOf(space).reactions;
  if (reactions.empty()) return kTrue;
  const Runtime::Pin pin(runtime_);
  const Root held(m, atom);
  ++cascade_;
  const absl::Cleanup done = [this] { --cascade_; };
  for (const Term row : reactions) {
    const Terms rule = PartsOf(Instantiate(m, row));
    const uint64_t height = m.trail_height;
    const bool fires = Unify(m, rule[2], *held) && !IsCyclic(m, rule[3]);
    const Term operation = fires ? runtime_.store.Intern(Copy(m, rule[3])) : kNone;
    m.Undo(height);
    if (!fires) continue;
    if (cascade_ > kMostCascade) {
      return Refuse(
          m, "metta_reaction_cascade", {space.name(), *held},
          absl::StrCat("reactions have set each other off more than ", kMostCascade,
                       " deep, now at ", Quoted(m, *held), " in ", Quoted(m, space.name())));
    }
    const Terms parts = PartsOf(operation);
    Space* target = SpaceArgument(m, Instantiate(m, parts[1]));
    if (target == nullptr) return kLeave;
    const std::string_view verb = WordOf(m, parts[0]);
    Program& program = runtime_.program;
    const auto remove = [&] { return program.Remove(m, *target, Instantiate(m, parts[2])); };
    const auto add = [&] { return program.Add(m, *target, Instantiate(m, parts.back())); };
    // If the new atom is refused, the old one stays.
    const auto revise = [&] { return remove() == kLeave ? kLeave : add(); };
    const Term outcome = verb == "insert"    ? add()
                         : verb == "retract" ? remove()
                                             : TransactIfAble(m, *target, revise);
    if (outcome == kLeave) return kLeave;
  }
  return kTrue;
}

}  // namespace mj
