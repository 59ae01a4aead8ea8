// The third layer of a Machine: choice points, and moving the native stack to the heap.
//
// Calls are ordinary native calls for as long as they can be. Some events need the continuation as
// data: an answer that leaves a choice point behind, an error, a collection, a full stack, a change
// to the program. The stack then unwinds:
//
//   1. The innermost body records what is to happen next, in `pending`, and returns kUnwind.
//   2. Each caller saves its live values in a heap frame, and returns kUnwind too.
//   3. The Query at the bottom now has the whole continuation as a chain of frames. No body is on
//   the
//      native stack, which makes this a safepoint.
//
// So the collector never scans a native stack, recursion is limited only by memory, and no native
// code is running when the program changes.
#pragma once

#include <array>

#include "runtime/machine/error.h"
#include "runtime/machine/trail.h"

namespace mj {

struct Version;

class Control : public Trail {
 public:
  Control();

  // Choice points. The caller fills in the saved values.
  Term* PushChoice(const ResumePoint* point, uint64_t height) {
    Term* at = NewFrame(point);
    at[frame::kPrevious] = choice;
    at[frame::kTrail] = Int(static_cast<int64_t>(height));
    at[frame::kSerial] = serial;
    choice = Tagged(at, tag::kBox);
    return at;
  }
  // Drops the choice points newer than `barrier`, and returns the caller's new base.
  Term Cut(Term barrier, Term base) {
    choice = barrier;
    return Words(barrier)[frame::kParent] == kNil ? base : barrier;
  }
  // Drops one choice point, wherever it is, and returns the caller's new base.
  Term DropChoice(Term dropped, Term base);
  // The body of a catch has answered. If it may answer again, the catch stays but is switched off.
  Term EndCatch(Term marker, Term ended, Term base) {
    if (choice == marker) return DropChoice(marker, base);
    Bind(ended, kTrue);
    return base;
  }

  // Puts the arguments that came in registers beside the rest.
  void PassArguments(Term a0, Term a1, Term a2, Term a3, Term a4, Term a5) {
    std::ranges::copy(std::array{a0, a1, a2, a3, a4, a5}, args);
  }

  // Unwinding. Each of these starts it and returns kUnwind.
  Outcome UnwindWithAnswer(Outcome answer) {
    value = answer.word();
    return StartUnwinding(Pending::kAnswer);
  }
  Outcome UnwindToCall(Version* version) {
    pending_version = version;
    return StartUnwinding(Pending::kCall);
  }
  Outcome UnwindToBacktrack() { return UnwindWithAnswer(kFail); }
  // Has the running builtin called again, with the same arguments, at a safepoint.
  Outcome Defer() { return StartUnwinding(Pending::kBuiltin); }
  Outcome Raise(Term formal, std::string message, Error::Kind kind = Error::Kind::kInOperation);
  // Raises the error that ended a nested query.
  Outcome RaiseAgain() { return StartUnwinding(Pending::kError); }

  // What a body does when kUnwind passes through it: save a frame if it has more to do, whose
  // values it fills in, and then release its choice points if it has any.
  Term* SaveFrame(const ResumePoint* point) {
    Term* at = NewFrame(point);
    LinkTo(Tagged(at, tag::kBox));
    hole = at + frame::kParent;
    return at;
  }
  // Has an error just been raised, with no frame saved for it yet?
  bool IsRaising() const { return pending == Pending::kError && hole == &saved; }
  // Is the same call likely to unwind like this again? One that met a safepoint is not.
  bool IsSearching() const { return pending != Pending::kCall || seeks_bottom; }
  // A frame that only says where an error arose, and is never resumed.
  void SaveErrorFrame(const ResumePoint& point) {
    std::fill_n(SaveFrame(&point) + frame::kValues, point.words - frame::kValues, kNil);
  }
  // Saves the start of a list that a loop was building, to be put in front of the answer.
  void SavePrefix(Term prefix) { SaveFrame(&prefix_point_)[frame::kValues] = prefix; }
  void ReleaseChoices(Term base) { released_base = base; }

  Term* NewFrame(const ResumePoint* point) {
    Term* at = Allocate(point->words);
    at[point->words - 1] = kNil;
    at[0] = FrameHeader(point);
    at[frame::kParent] = kNil;
    return at;
  }
  // Gives the frames and choice points that await a continuation this one.
  void LinkTo(Term parent) {
    *hole = parent;
    for (; released != released_base; released = Words(released)[frame::kPrevious]) {
      Words(released)[frame::kParent] = parent;
    }
  }

  enum class Pending : uint8_t { kAnswer, kCall, kBuiltin, kError };

  Pending pending = Pending::kAnswer;
  Version* pending_version = nullptr;
  bool seeks_bottom = false;  // The pending call is of code that runs only at the bottom.
  Term saved = kNil;          // The innermost frame saved by this unwinding.
  Term* hole = &saved;
  Term released = kNil;  // Choice points from here down to released_base await a continuation.
  Term released_base = kNil;
  Error error;

 private:
  Outcome StartUnwinding(Pending what) {
    pending = what;
    hole = &saved;
    released = released_base = choice;
    return kUnwind;
  }

  ResumePoint dropped_point_;

  ResumePoint prefix_point_;
};

// Continues at the newest choice point if it is newer than `base` (the third term), and otherwise
// returns kFail.
MJ_ENTRY Outcome Backtrack(Machine& m, Entry*, Term, Term, Term base, Term, Term, Term);

}  // namespace mj
