// The state of one running computation.
//
// Calls are ordinary native calls for as long as they can be. When something needs the
// continuation (an answer that leaves a choice behind, an error, a collection, a full stack, a
// change to the program), the innermost body notes what is to happen next and returns kLeave.
// Each caller then saves its live values in a heap frame and returns kLeave too, until the Query
// at the bottom has the whole continuation as a chain of frames. The machine is then "at rest".
//
// So the collector never scans a native stack, recursion is limited only by memory, and no native
// code is running when the program changes.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/machine/entry.h"
#include "runtime/memory/heap.h"

namespace mj {

class Iterator;
class Profile;
class Runtime;
struct Version;

// The part of a machine that generated code reads and writes.
struct Registers {
  Term* heap_top = nullptr;
  Term* heap_limit = nullptr;  // From below it, native code may take Heap::kSlackWords at once.
  // A body whose stack pointer is below this leaves. Attend() raises it out of reach, so that
  // one comparison is the whole safepoint.
  std::atomic<uintptr_t> stack_limit = 0;
  Term choice = kNil;        // The newest choice point.
  Term continuation = kNil;  // What follows the bodies on the native stack.
  Term* trail = nullptr;
  uint64_t trail_height = 0;
  // Zero while bindings are checked, which sends them all the slow way.
  uint64_t trail_capacity = 0;
  Term serial = Int(0);  // The next variable's number.
  // One byte for each symbol below callable_count: does a function have that name?
  const uint8_t* callable = nullptr;
  uint64_t callable_count = 0;
  Term value = kNil;    // The answer or error that is being delivered.
  Term caught = kNone;  // The error that a catch is about to receive.
  Term outcome = kNil;  // Of a dispatch that made no call.
  bool locked = true;   // It has the engine lock; see scheduler.h.
  // The return address of an entry that has only its query below it on the native stack.
  const void* bottom = nullptr;
  Term args[kMaxArguments + 2] = {};
  Term spilled[64] = {};  // A body's live values, on their way to a frame.
};

// An error on its way to a catch, or to the host. Its formal term travels in Registers::value.
struct Error {
  enum class Kind : uint8_t {
    kInOperation,  // Its context names the operation that raised it.
    kBare,         // Its context is `none`.
    kFatal,        // No catch takes it.
  };
  struct Caller {
    Term function;
    Origin origin;
  };

  void Trace(Marker& marker) const;

  Kind kind = Kind::kInOperation;
  // A fatal error of the code's own making, such as a failed assertion. Restricted code cannot end
  // the run with one: it becomes an ordinary error as it leaves the restricted space.
  bool is_self_inflicted = false;
  std::string message;
  Origin origin;
  std::vector<Caller> callers;  // Innermost first.
  bool complete = false;        // Registers::value is now the whole (Error FORMAL CONTEXT).
};

class Machine : public Registers {
 public:
  explicit Machine(Runtime& owner);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  // Allocation. `words` is even.
  Term* Allocate(size_t words) {
    Term* at = heap_top;
    if (at + words > heap_limit) [[unlikely]] {
      return AllocateSlowly(words);
    }
    heap_top = at + words;
    return at;
  }
  Term* AllocateSlowly(size_t words);
  Term Cons(Term head, Term tail) {
    return Tagged(Pair(head, tail), tag::kCons | ((Bits(head) | Bits(tail)) & tag::kOpen));
  }
  Term List(std::span<const Term> items, Term tail = kNil);
  Term List(std::initializer_list<Term> items) { return List({items.begin(), items.size()}); }
  Term Partial(Term name, Term arguments) {
    return Tagged(Pair(Header(Box::kPartial, SymbolId(name)), arguments),
                  tag::kBox | (Bits(arguments) & tag::kOpen));
  }
  Term Float(double number) {
    return Tagged(Pair(Header(Box::kFloat, 0), std::bit_cast<Term>(number)), tag::kBox);
  }
  Term String(std::string_view text);
  Term NewVariable() {
    Term* at = Allocate(2);
    at[0] = Tagged(at, tag::kVariable);
    at[1] = serial;
    serial = Int(IntValue(serial) + 1);
    return at[0];
  }
  Term NewCell(Term content) { return Tagged(Pair(Header(Box::kCell, 0), content), tag::kBox); }
  void SetCell(Term cell, Term content) {
    // A cell that already points at a young term is already listed.
    const Term before = std::exchange(Words(cell)[1], content);
    if (!HeapChunk::Of(cell).moves && IsYoung(content) && !IsYoung(before)) {
      heap.written_cells.push_back(cell);
    }
  }

  // Binding. Every binding is trailed, so the trail is the collector's write barrier as well.
  void Bind(Term variable, Term to) {
    MJ_ASSERT(IsVariable(variable) && Words(variable)[0] == variable, "Bind needs a free variable");
    if (trail_height >= trail_capacity) [[unlikely]] {
      GrowTrail();
    }
    trail[trail_height++] = variable;
    Words(variable)[0] = to;
  }
  void GrowTrail();
  void Undo(uint64_t height) {
    if (trail_height == height) return;
    for (uint64_t i = height; i < trail_height; ++i) Words(trail[i])[0] = trail[i];
    trail_height = height;
    trail_collected = std::min(trail_collected, height);
  }

  // Choice points. The caller fills in the saved values.
  Term* PushChoice(const Site* site, uint64_t height) {
    Term* at = NewFrame(site);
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

  // Leaving. Each of these starts it and returns kLeave.
  Term LeaveWithAnswer(Term answer) {
    value = answer;
    return Leave(Pending::kAnswer);
  }
  Term LeaveToCall(Version* version) {
    pending_version = version;
    return Leave(Pending::kCall);
  }
  Term LeaveToBacktrack() { return LeaveWithAnswer(kFail); }
  // Has the running builtin called again, with the same arguments, at rest.
  Term Defer() { return Leave(Pending::kBuiltin); }
  Term Raise(Term formal, std::string message, Error::Kind kind = Error::Kind::kInOperation);
  // Raises the error that ended a nested query.
  Term RaiseAgain() { return Leave(Pending::kError); }

  // What a body does when kLeave passes through it: save a frame if it has more to do, whose
  // values it fills in, and then release its choice points if it has any.
  Term* SaveFrame(const Site* site) {
    Term* at = NewFrame(site);
    LinkTo(Tagged(at, tag::kBox));
    hole = at + frame::kParent;
    return at;
  }
  // Has an error just been raised, with no frame saved for it yet?
  bool IsRaising() const { return pending == Pending::kError && hole == &saved; }
  // Is this a leave that the same call is likely to cause again, unlike a safepoint's?
  bool IsSearching() const { return pending != Pending::kCall || seeks_bottom; }
  // A frame that only says where an error arose, and is never resumed.
  void SaveErrorFrame(const Site& site) {
    std::fill_n(SaveFrame(&site) + frame::kValues, site.words - frame::kValues, kNil);
  }
  // Saves the start of a list that a loop was building, to be put in front of the answer.
  void SavePrefix(Term prefix) { SaveFrame(&prefix_site_)[frame::kValues] = prefix; }
  void ReleaseChoices(Term base) { released_base = base; }

  Term* NewFrame(const Site* site) {
    Term* at = Allocate(site->words);
    at[site->words - 1] = kNil;
    at[0] = FrameHeader(site);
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

  // Iterators that may still be asked, oldest first, each with its cursor. The cursors are not
  // roots. One that no choice point holds has been cut, and AbandonIterations() says so to it.
  struct Iteration {
    Iterator* iterator;
    Term cursor;
  };
  std::vector<Iteration> iterations;
  void BeginIteration(Iterator& iterator, Term cursor);
  void EndIteration(Iterator& iterator);
  void AbandonIterations();

  // Must come before any use of what machines share. It lasts until the next safepoint.
  void Lock() {
    if (!locked) [[unlikely]] {
      LockSlowly();
    }
  }
  // Stops all other machines. This one is at rest.
  void Exclude() {
    if (!exclusive) [[unlikely]] {
      ExcludeSlowly();
    }
  }
  // Between these two an exclusive machine stays so, whoever asks.
  void BeginAtomic() { ++atomic; }
  void EndAtomic() {
    if (--atomic == 0 && asked) Pause();
  }

  // Asks for a stop at the next safepoint, and for its hooks. Any thread or signal may call it.
  void Attend() {
    summoned = true;
    Pause();
    if (Machine* other = deputy) other->Attend();
  }
  // The same without the hooks.
  void Pause() { stack_limit.store(kAttention); }
  bool NeedsAttention() const { return stack_limit.load(std::memory_order_relaxed) == kAttention; }
  static constexpr uintptr_t kAttention = UINTPTR_MAX;

  enum class Pending : uint8_t { kAnswer, kCall, kBuiltin, kError };

  Runtime& runtime;
  Heap heap;
  Profile* profile = nullptr;
  bool at_rest = true;
  bool exclusive = true;   // No other machine is running.
  bool is_thread = false;  // It runs branches and futures, not the host's work.
  uint32_t atomic = 0;
  uint32_t queries = 0;  // How many are open.
  std::atomic<bool> summoned = false;
  std::atomic<bool> asked = false;         // Another machine is waiting for this one to give way.
  std::atomic<Machine*> deputy = nullptr;  // The one that is running a cursor in its place.

  Pending pending = Pending::kAnswer;
  Version* pending_version = nullptr;
  bool seeks_bottom = false;  // The pending call is of code that runs only at the bottom.
  Term saved = kNil;          // The innermost frame saved by this leave.
  Term* hole = &saved;
  Term released = kNil;  // Choice points from here down to released_base await a continuation.
  Term released_base = kNil;
  Error error;
  std::string postponed_error;  // From code that cannot raise. The next safepoint makes it fatal.

  uint32_t live_args = 0;        // How many of `args` a collection must keep.
  uint64_t trail_collected = 0;  // Entries below this point at old terms only.
  std::vector<Term> roots;       // See Root.
  // Stacks whose rows last until backtracking passes the place where they were pushed.
  Term constraints = kNil;
  Term annotations = kNil;
  // `owner` is the serial number of the variable whose stack it is, if it is one's.
  void PushRow(Term& stack, Term row, int64_t owner = -1);
  // Pops what backtracking has taken back. Each element of the result is (MARK . ROW).
  static Term LiveRows(Term& stack);

  bool occurs_check = false;
  // Must a binding be followed up? See constraints.h.
  bool ChecksBindings() const { return trail_capacity == 0; }

  // What variable heads have lately called. A row holds until the program changes.
  struct RecentCall {
    const void* site = nullptr;
    Term head = kNone;  // A symbol, or the header of a partial application.
    uint32_t captured = 0;
    uint64_t epoch = 0;
    Version* version = nullptr;
  };
  std::array<RecentCall, 256> recent_calls;

  // The interpreter's registers.
  std::unique_ptr<Term[]> register_stack;
  Term* register_top = nullptr;
  Term* register_limit = nullptr;

  std::vector<Term> scratch;  // The work stack of whichever term walk is running.

 private:
  void LockSlowly();
  void ExcludeSlowly();
  static bool IsYoung(Term t) { return IsOnHeap(t) && HeapChunk::Of(t).moves; }
  Term* Pair(Term first, Term second) {
    Term* at = Allocate(2);
    at[0] = first;
    at[1] = second;
    return at;
  }
  Term Leave(Pending what) {
    pending = what;
    hole = &saved;
    released = released_base = choice;
    return kLeave;
  }

  uint64_t trail_size_ = 0;
  Site dropped_site_;
  Site prefix_site_;
};

[[gnu::always_inline]] inline uintptr_t StackPointer() {
  return std::bit_cast<uintptr_t>(__builtin_frame_address(0));
}

// Keeps a term alive, and follows it as it moves, while C++ code runs a nested query.
class Root {
 public:
  Root(Machine& m, Term term) : roots_(m.roots), index_(m.roots.size()) { roots_.push_back(term); }
  Root(const Root&) = delete;
  Root& operator=(const Root&) = delete;
  ~Root() { roots_.pop_back(); }

  Term& operator*() const { return roots_[index_]; }

 private:
  std::vector<Term>& roots_;
  size_t index_;
};

// Keeps an exclusive machine so.
class Atomic {
 public:
  explicit Atomic(Machine& m) : m_(m) { m.BeginAtomic(); }
  Atomic(const Atomic&) = delete;
  Atomic& operator=(const Atomic&) = delete;
  ~Atomic() { m_.EndAtomic(); }

 private:
  Machine& m_;
};

// Continues at the newest choice point if it is newer than `base` (the third term), and otherwise
// returns kFail.
MJ_ENTRY Term Backtrack(Machine& m, Entry*, Term, Term, Term base, Term, Term, Term);

}  // namespace mj
