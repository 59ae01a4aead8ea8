#include "seams/routing/watchers.h"

namespace mj {

HandlerId Watchers::Add(Machine& m, Space* space, Watcher watcher) {
  if (space != nullptr && !policies_.RequiresEvents(m, *space)) return 0;
  watchers_.push_back({++last_id_, space, std::move(watcher)});
  policies_.NoteWatcher(space, /*added=*/true);
  return last_id_;
}

void Watchers::Remove(HandlerId id) {
  const auto found = std::ranges::find(watchers_, id, &Watching::id);
  if (found == watchers_.end()) return;
  policies_.NoteWatcher(found->space, /*added=*/false);
  watchers_.erase(found);
}

Outcome Watchers::Notify(Machine& m, Space& space, Term atom, bool added, bool undoes) {
  if (space.name() == sym::kMetta) policies_.NoteRow(m, atom, added);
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

}  // namespace mj
