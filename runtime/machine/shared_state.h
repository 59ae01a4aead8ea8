// What the machines of one engine share, apart from the program: symbols, the store, and the C++
// objects that the collector frees.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "runtime/base/options.h"
#include "runtime/machine/machine.h"
#include "runtime/machine/state_cells.h"
#include "runtime/memory/store.h"
#include "runtime/terms/symbols.h"

namespace mj {

class Scheduler;

struct Stats {
  size_t lowered = 0;
  std::atomic<size_t> minor_collections = 0;
  size_t full_collections = 0;
  std::chrono::duration<double> collector_time{};
};

class SharedState {
 public:
  SharedState(Options chosen, Runtime& runtime);

  // Makes an object that lives until no root reaches it.
  template <class T, class... Arguments>
  T* New(Arguments&&... arguments) {
    MJ_ASSERT(HoldsEngineLock(), "managed objects are made under the engine lock");
    auto object = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    NoteGrowth(sizeof(T));
    return static_cast<T*>(managed_.emplace_back(std::move(object)).get());
  }
  void NoteGrowth(size_t bytes) {
    managed_bytes_ += bytes;
    // A loop may fill the store with no use of its heap, and only a collection checks the limit.
    constexpr size_t kMostUnchecked = size_t{4} << 20;
    if ((unchecked_bytes_ += bytes) < kMostUnchecked) return;
    unchecked_bytes_ = 0;
    running->heap.wants_collection = true;
    running->RequestStop();
  }
  size_t SharedBytes() const { return store.bytes() + symbols.bytes() + managed_bytes_; }
  // While one exists, nothing stored or managed is freed, so C++ code may hold such things
  // across a nested query.
  class Pin {
   public:
    explicit Pin(SharedState& shared) : shared_(shared) { ++shared_.pins_; }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() { --shared_.pins_; }

   private:
    SharedState& shared_;
  };
  bool IsPinned() const { return pins_ != 0; }

  // The end of a full collection: frees the symbols, stored terms and objects that are unmarked.
  void FreeUnmarked(const Marker& marker);

  Options options;
  Stats stats;
  Symbols symbols;
  Store store;
  StateCells states;
  uint64_t space_changes = 0;     // Grows with every change to any space.
  bool has_had_backings = false;  // Of any space.
  Machine machine;                // The host's.
  Machine* running = &machine;    // The one that has the engine lock.
  std::vector<Machine*> machines{&machine};
  std::shared_ptr<Scheduler> scheduler;             // Null until there is a second machine.
  std::atomic<bool> handles_have_elements = false;  // Some handle may read as an expression.

 private:
  std::vector<std::unique_ptr<Managed>> managed_;
  size_t managed_bytes_ = 0;
  size_t unchecked_bytes_ = 0;
  int pins_ = 0;
};

}  // namespace mj
