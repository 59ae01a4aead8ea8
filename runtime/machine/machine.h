// The state of one running computation. The host has a machine, and so has each thread's job.
//
// It is built in layers, each with one job: Registers, Allocator, Trail and Control. They form one
// object, so that generated code reaches all of them through one pointer. This last layer ties the
// machine to its engine and to the engine's other machines.

#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/base/access.h"
#include "runtime/machine/control.h"

namespace mj {

class Iterator;
class MatchInterceptor;
class Profiler;
class Runtime;
class SharedState;
struct Cursor;
struct Version;

class Machine : public Control {
 public:
  Machine(SharedState& state, Runtime& owner) : shared(state), runtime(owner) {}
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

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
  Cursor& CursorOf(const Iterator& iterator) const;
  Iterator* awaited_iterator = nullptr;  // See Yield::kWait.

  // Must come before any use of what machines share. It lasts until the next safepoint.
  void Lock() {
    if (!locked) [[unlikely]] {
      LockSlowly();
    }
  }
  // The same for code that only reads, which many machines may do at once. If it goes on to Lock(),
  // another may have written in between.
  void LockToRead() {
    if (!locked && !reading) [[unlikely]] {
      LockToReadSlowly();
    }
  }
  // Stops all other machines. This one is at a safepoint.
  void Exclude() {
    if (!exclusive) [[unlikely]] {
      ExcludeSlowly();
    }
  }
  // Between these two an exclusive machine stays so, whoever asks.
  void BeginAtomic() { ++atomic; }
  void EndAtomic() {
    if (--atomic == 0 && asked) RequestStop();
  }

  // Asks for a stop at the next safepoint, and for its hooks. Any thread or signal may call it.
  void RequestSafepoint() {
    safepoint_requested = true;
    RequestStop();
    if (Machine* other = delegate) other->RequestSafepoint();
  }

  // Is it a partial application, a handle, or the name of a function in some scope?
  bool MayBeCallable(Term t) const {
    if (!IsSymbol(t)) return IsPartial(t) || Is(Box::kHandle, t);
    return SymbolId(t) < callable_count && callable[SymbolId(t)] != 0;
  }

  Access access() const { return {&locked, &reading, &exclusive, &at_safepoint}; }

  SharedState& shared;
  Runtime& runtime;  // The same object, as the layers that know of programs see it.
  Profiler* profiler = nullptr;
  MatchInterceptor* match_interceptor = nullptr;
  bool at_safepoint = true;
  bool exclusive = true;   // No other machine is running.
  bool reading = false;    // It shares the lock with other readers.
  bool is_thread = false;  // It runs branches and futures, not the host's work.
  uint32_t atomic = 0;
  uint32_t queries = 0;       // How many are open.
  uint32_t rows_to_scan = 0;  // Of the last table that was opened for want of an index.
  std::atomic<bool> safepoint_requested = false;
  std::atomic<bool> asked = false;           // Another machine is waiting for this one to give way.
  std::atomic<Machine*> delegate = nullptr;  // The one that is running a cursor in its place.

  std::string postponed_error;  // From code that cannot raise. The next safepoint makes it fatal.

  uint32_t live_args = 0;   // How many of `args` a collection must keep.
  std::vector<Term> roots;  // See Root.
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
  Term* register_top = args;  // No room, until the first body starts.
  Term* register_limit = args;

  std::vector<Term> scratch;  // The work stack of whichever term walk is running.

 private:
  void LockSlowly();
  void LockToReadSlowly();
  void ExcludeSlowly();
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

// The same for what may be a status.
class OutcomeRoot {
 public:
  OutcomeRoot(Machine& m, Outcome outcome) : root_(m, outcome.word()) {}
  Outcome get() const { return *root_; }
  void Set(Outcome outcome) const { *root_ = outcome.word(); }

 private:
  Root root_;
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

}  // namespace mj
