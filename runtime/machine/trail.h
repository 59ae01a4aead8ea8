// The second layer of a Machine: binding variables, and undoing that.
//
// Every binding is recorded on the trail, so that backtracking can take it back. The collector
// reads the trail too, as its list of the old terms that may point at young ones.
#pragma once

#include <algorithm>

#include "runtime/machine/allocator.h"

namespace mj {

class Trail : public Allocator {
 public:
  Trail() { GrowTrail(); }
  Trail(const Trail&) = delete;
  Trail& operator=(const Trail&) = delete;
  ~Trail();

  void Bind(Term variable, Term to) {
    MJ_ASSERT(IsVariable(variable) && Words(variable)[0] == variable, "Bind needs a free variable");
    if (trail_height == trail_size) [[unlikely]] {
      GrowTrail();
    }
    trail[trail_height++] = variable;
    Words(variable)[0] = to;
  }
  void GrowTrail();
  void NoteChecksChanged() {
    trail_capacity = constraints == kNil && !occurs_check ? trail_size : 0;
  }
  void Undo(uint64_t height) {
    if (trail_height == height) return;
    for (uint64_t i = height; i < trail_height; ++i) Words(trail[i])[0] = trail[i];
    trail_height = height;
    trail_collected = std::min(trail_collected, height);
  }

  // Stacks whose rows last until backtracking passes the place where they were pushed.
  Term constraints = kNil;
  Term annotations = kNil;
  // `owner` is the serial number of the variable whose stack it is, if it is one's.
  void PushRow(Term& stack, Term row, int64_t owner = -kSerialStep);
  // Pops what backtracking has taken back. Each element of the result is (MARK . ROW).
  static Term LiveRows(Term& stack);

  bool occurs_check = false;
  // Must a binding be followed up? See constraints.h.
  bool ChecksBindings() const { return trail_capacity == 0; }

  uint64_t trail_collected = 0;  // Entries below this point at old terms only.
};

}  // namespace mj
