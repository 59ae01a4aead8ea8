#include "runtime/machine/control.h"

#include "runtime/machine/machine.h"

namespace mj {
namespace {

// The frame may be resumed again, so its prefix is copied.
MJ_ENTRY Outcome Prepend(Machine& m, Entry*, Term frame, Term rest, Term, Term, Term, Term) {
  m.scratch.clear();
  for (Term at = Words(frame)[frame::kValues]; at != kNil; at = Tail(at))
    m.scratch.push_back(Head(at));
  return m.List(m.scratch, rest);
}

}  // namespace

Control::Control() {
  prefix_point_.code = Prepend;
  prefix_point_.words = EvenWords(frame::kValues + 1);
  dropped_point_.code = Backtrack;
  dropped_point_.kind = ResumePoint::Kind::kAlternative;
  dropped_point_.words = EvenWords(frame::kSaved);
}

Term Control::DropChoice(Term dropped, Term base) {
  if (choice == dropped) return Cut(Words(dropped)[frame::kPrevious], base);
  Words(dropped)[0] = FrameHeader(&dropped_point_);
  Words(dropped)[frame::kSaved] = kNil;
  return base;
}

Outcome Control::Raise(Term formal, std::string message, Error::Kind kind) {
  value = formal;
  error = {.kind = kind, .message = std::move(message)};
  return StartUnwinding(Pending::kError);
}

MJ_ENTRY Outcome Backtrack(Machine& m, Entry*, Term, Term, Term base, Term, Term, Term) {
  const Term choice = m.choice;
  if (choice == base) return kFail;
  if (m.IsStopRequested()) [[unlikely]] {
    m.UnwindToBacktrack();
    m.ReleaseChoices(base);
    return kUnwind;
  }
  m.Undo(IntValue(Words(choice)[frame::kTrail]));
  m.choice = Words(choice)[frame::kPrevious];
  ResumePoint* point = ResumePointOf(choice);
  [[clang::musttail]] return point->code(m, point, choice, kNil, base, Unused(), Unused(),
                                         Unused());
}

}  // namespace mj
