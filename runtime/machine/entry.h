// The places where execution can start, and the heap frames that point at them.
//
// Every entry has one signature, so any of them can tail-call any other, whichever tier it is in.
// A function's entry takes its first arguments in registers and the rest in Machine::args.
// A ResumePoint, the entry in the middle of a body, takes (frame, value, base): the frame that
// holds the body's live values, the answer that it waited for, and the newest choice point that is
// not its own. Each returns an answer, kFail or kUnwind.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/base/shared.h"
#include "runtime/memory/managed.h"
#include "runtime/terms/term.h"

#define MJ_ENTRY [[clang::preserve_none]]

namespace mj {

class Machine;
class Program;
struct Builtin;
struct Entry;
struct ProfileRow;

constexpr uint32_t kRegisterArguments = 6;
constexpr uint32_t kMaxArguments = 256;

using EntryCode = Outcome (*)(Machine&, Entry*, Term, Term, Term, Term, Term, Term) MJ_ENTRY;

// A form inside a top-level form. Finding its column waits until an error needs it.
struct Origin {
  void Trace(Marker& marker) const {
    marker.Mark(top);
    marker.Mark(form);
  }

  Location top;
  Term form = kNone;
  // In inlined code, these stand for the frames that calls would have had, and would not.
  const Origin* caller = nullptr;
  bool is_tail_call = false;
};

// Code that was made on assumptions about the program.
class Assuming : public Managed {
 public:
  virtual bool Holds(const Program& program) const = 0;
};

class NativeCode : public Assuming {
 public:
  EntryCode code = nullptr;
  uint32_t deoptimisations = 0;  // Times it has met a case that it was not compiled for.
};

struct Entry {
  Published<EntryCode> code;   // The entry cell: a relinking stub, the interpreter, or native.
  EntryCode relink = nullptr;  // What a change to the program resets the cell to.
  Assuming* body = nullptr;    // The IR.
  NativeCode* native = nullptr;
  Published<const uint64_t*> table;  // Where precompiled code for it finds its addresses.
  Shared<uint32_t> heat;             // Entries into the interpreter since `body` was made.
  Shared<uint32_t> hot_at;           // The heat at which it is optimised, or the JIT hears of it.
  uint16_t attempts = 0;             // Times it was compiled. Many make the JIT wary.
  bool awaits_warmth = false;        // Which of the two `hot_at` is.
  bool is_resume_point = false;
};

// The words of a frame. A continuation has its values at kValues, a choice point at kSaved.
namespace frame {
constexpr int kParent = 1;  // The continuation. kNil while that is still the native stack.
constexpr int kValues = 2;
constexpr int kPrevious = 2;  // The next older choice point.
constexpr int kTrail = 3;     // The trail's height.
constexpr int kSerial = 4;    // Variables numbered from here are newer than the choice point.
constexpr int kSaved = 5;
}  // namespace frame

// Why a choice point was made. Most only lead to another branch. The others surround a computation
// whose outcome could be taken back by a further answer, which tabling must know.
enum class ChoiceRole : uint8_t {
  kBranch,
  kAggregate,  // It gathers all the answers, or asks whether there are none.
  kNegation,   // `not-provable`.
};

struct ResumePoint : Entry {
  enum class Kind : uint8_t {
    kAfter,        // Receives the answer of a call.
    kBefore,       // Runs an instruction that native code gave up on.
    kAlternative,  // A choice point's other branch.
    kCatch,        // The same, and an error lands here too.
    kRetry,        // A generator's next answer.
  };

  int FirstValue() const { return kind <= Kind::kBefore ? frame::kValues : frame::kSaved; }

  Kind kind = Kind::kAfter;
  ChoiceRole role = ChoiceRole::kBranch;
  uint32_t words = 0;  // The size of its frames.
  uint32_t instruction = 0;
  std::vector<uint32_t> live;  // The registers that a frame holds, in order.

  // For errors, and for builtins that run again once the stack is empty.
  Origin origin;
  const Builtin* builtin = nullptr;

  // Where --profile counts it.
  ProfileRow* row = nullptr;
  uint64_t* resumptions = nullptr;
};

inline Term FrameHeader(const ResumePoint* point) {
  return Header(Box::kFrame, std::bit_cast<uint64_t>(point));
}
inline ResumePoint* ResumePointOf(Term frame) {
  MJ_ASSERT(Is(Box::kFrame, frame), "SiteOf needs a frame");
  return std::bit_cast<ResumePoint*>(Payload(frame));
}

// Registers that carry no argument. Leaving them undefined costs no instruction.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wuninitialized"
[[gnu::always_inline]] inline Term Unused() {
  Term unused;
  asm("" : "=r"(unused));
  return unused;
}
#pragma clang diagnostic pop

}  // namespace mj
