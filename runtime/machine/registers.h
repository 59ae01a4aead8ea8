// The fields of a machine that generated code reads and writes, by their offsets.
#pragma once

#include <atomic>

#include "runtime/machine/entry.h"

namespace mj {

struct Registers {
  // Asks for a stop at the next safepoint. Any thread or signal handler may call it.
  void RequestStop() { stack_limit.store(kStopRequested); }
  bool IsStopRequested() const {
    return stack_limit.load(std::memory_order_relaxed) == kStopRequested;
  }
  static constexpr uintptr_t kStopRequested = UINTPTR_MAX;

  Term* heap_top = nullptr;
  Term* heap_limit = nullptr;  // From below it, native code may take Heap::kSlackWords at once.
  // A body whose stack pointer is below this unwinds. RequestSafepoint() raises it out of reach, so
  // that one comparison is the whole safepoint.
  std::atomic<uintptr_t> stack_limit = 0;
  Term choice = kNil;        // The newest choice point.
  Term continuation = kNil;  // What follows the bodies on the native stack.
  Term* trail = nullptr;
  uint64_t trail_height = 0;
  uint64_t trail_size = 0;
  // The same, but zero while bindings are checked, which sends them the slow way.
  uint64_t trail_capacity = 0;
  Term serial = Int(0);  // The next variable's number.
  // One byte for each symbol below callable_count: does a function have that name?
  const uint8_t* callable = nullptr;
  uint64_t callable_count = 0;
  Term value = kNil;       // The answer or error that is being delivered.
  Term caught = kNone;     // The error that a catch is about to receive.
  Outcome outcome = kNil;  // Of a dispatch that made no call.
  bool locked = true;      // It has the engine lock; see scheduler.h.
  // The return address of an entry that has only its query below it on the native stack.
  const void* bottom = nullptr;
  // The list that was indexed last, and its first elements; see Memos::Indexed.
  Term indexed_list = kNone;
  const Term* indexed_elements = nullptr;
  uint64_t indexed_count = 0;
  Term indexed_length = kNone;  // If those are all its elements.
  Term args[kMaxArguments + 2] = {};
  Term spilled[64] = {};  // A body's live values, on their way to a frame.
};

}  // namespace mj
