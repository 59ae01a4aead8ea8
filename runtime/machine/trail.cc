#include "runtime/machine/trail.h"

namespace mj {

Trail::~Trail() { FreeBlock(trail, trail_size * sizeof(Term)); }

void Trail::PushRow(Term& stack, Term row, int64_t owner) {
  const Term mark = NewVariable();
  // As old as the stack, so that the collector keeps it on the trail for as long as it matters.
  Words(mark)[1] = Int(owner);
  Bind(mark, kTrue);
  stack = Cons(Cons(mark, row), LiveRows(stack));
}

Term Trail::LiveRows(Term& stack) {
  while (stack != kNil && IsVariable(Deref(Head(Head(stack))))) stack = Tail(stack);
  return stack;
}

void Trail::GrowTrail() {
  const uint64_t size = std::max<uint64_t>(1024, trail_size * 2);
  trail = static_cast<Term*>(GrowBlock(trail, trail_size * sizeof(Term), size * sizeof(Term)));
  trail_size = size;
  NoteChecksChanged();
}

}  // namespace mj
