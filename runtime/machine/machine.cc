#include "runtime/machine/machine.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "runtime/machine/cursor.h"

namespace mj {

void Machine::BeginIteration(Iterator& iterator, Term cursor) {
  // Looking costs a walk of the choice points, so it is done each time the list has doubled.
  if (iterations.size() >= 4 && std::has_single_bit(iterations.size())) AbandonIterations();
  iterations.push_back({&iterator, cursor});
}

void Machine::EndIteration(Iterator& iterator) {
  const auto found =
      std::ranges::find(iterations.rbegin(), iterations.rend(), &iterator, &Iteration::iterator);
  iterations.erase(std::next(found).base());
  iterator.Abandon();
}

Cursor& Machine::CursorOf(const Iterator& iterator) const {
  return Cursor::Of(
      std::ranges::find(iterations.rbegin(), iterations.rend(), &iterator, &Iteration::iterator)
          ->cursor);
}

void Machine::AbandonIterations() {
  if (iterations.empty()) return;
  Lock();
  absl::flat_hash_set<Term> held;
  for (Term at = choice; at != kNil; at = Words(at)[frame::kPrevious]) {
    const ResumePoint& point = *ResumePointOf(at);
    if (point.kind != ResumePoint::Kind::kRetry) continue;
    held.insert(Words(at) + frame::kSaved, Words(at) + frame::kSaved + point.live.size());
  }
  std::erase_if(iterations, [&held](const Iteration& iteration) {
    const bool started = Cursor::Of(iteration.cursor).last_row != kNoRow;
    if (!started || held.contains(iteration.cursor)) return false;
    iteration.iterator->Abandon();
    return true;
  });
}

}  // namespace mj
