// Everything that one engine owns below the compiler, and the interfaces through which it calls up.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "runtime/machine/access.h"
#include "runtime/machine/machine.h"
#include "runtime/memory/store.h"
#include "runtime/options.h"
#include "runtime/program/program.h"
#include "runtime/program/state_cells.h"
#include "runtime/terms/symbols.h"

namespace mj {

class Scheduler;

// The front end, as the runtime sees it.
class Compiler {
 public:
  virtual ~Compiler() = default;
  // Makes the version's entry cell runnable; its arguments wait in Machine::args. Returns false
  // if it has started a leave instead.
  virtual bool Link(Machine& m, Version& version) = 0;
  // Reads one atom, or raises.
  virtual Term Parse(Machine& m, std::string_view text) = 0;
  // The arrow type of the builtin that a name means in &self, as a template, or kNone.
  virtual Term ArrowOfBuiltin(Machine& m, Term name) = 0;
  struct Line {
    std::string file;
    size_t number = 0;
  };
  virtual Line LineOf(Origin origin) = 0;
  // As for an Extension.
  virtual void Trace(Marker& marker) = 0;
  virtual void ForgetUnmarked(const Marker& marker) = 0;
};

// The JIT, as the runtime and the interpreter see it.
class Jit {
 public:
  virtual ~Jit() = default;
  // Sets Entry::hot_at for an entry that is about to be interpreted.
  virtual void Watch(Entry& entry) = 0;
  // The entry has reached that heat.
  virtual void NoteHot(Entry& entry) = 0;
  // Installs finished code. The machine is at rest.
  virtual void Poll() = 0;
  virtual void Trace(Marker& marker) = 0;
};

struct Stats {
  size_t lowered = 0;
  std::atomic<size_t> minor_collections = 0;
  size_t full_collections = 0;
  std::chrono::duration<double> collector_time{};
};

class Runtime {
 public:
  explicit Runtime(Options chosen);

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
    running->Pause();
  }
  size_t SharedBytes() const { return store.bytes() + symbols.bytes() + managed_bytes_; }
  // Marks the remaining roots, and frees the stored terms, symbols and objects that stay unmarked.
  void Sweep(Marker& marker);

  // While one exists, nothing stored or managed is freed, so C++ code may hold such things
  // across a nested query.
  class Pin {
   public:
    explicit Pin(Runtime& runtime) : runtime_(runtime) { ++runtime_.pins_; }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() { --runtime_.pins_; }

   private:
    Runtime& runtime_;
  };
  bool IsPinned() const { return pins_ != 0; }

  // This runtime's one T, an Extension that is made from the runtime at first need.
  template <class T>
  T& Get() {
    for (const auto& [key, extension] : extensions_) {
      if (key == &kKeyOf<T>) return static_cast<T&>(*extension);
    }
    auto made = std::make_unique<T>(*this);
    return static_cast<T&>(*extensions_.emplace_back(&kKeyOf<T>, std::move(made)).second);
  }

  void WriteLine(std::string_view text) const;
  std::mt19937_64& Random();

  Options options;
  Stats stats;
  Symbols symbols;
  Store store;
  StateCells states;
  uint64_t space_changes = 0;   // Grows with every change to any space.
  Machine machine;              // The host's.
  Machine* running = &machine;  // The one that has the engine lock.
  std::vector<Machine*> machines{&machine};
  std::shared_ptr<Scheduler> scheduler;  // Null until there is a second machine.
  Compiler* compiler = nullptr;
  Jit* jit = nullptr;
  Hooks hooks;
  // The restricted space that is being evaluated in, whose grants bind all the code that runs, and
  // those around it, whose grants bind as well.
  const Space* confined_to = nullptr;
  std::vector<const Space*> confined_within;
  std::atomic<bool> handles_have_elements = false;  // Some handle may read as an expression.

 private:
  std::vector<std::unique_ptr<Managed>> managed_;
  size_t managed_bytes_ = 0;
  size_t unchecked_bytes_ = 0;
  int pins_ = 0;
  std::unique_ptr<std::mt19937_64> random_;

 public:
  Program program;  // It uses all of the above.

 private:
  template <class T>
  static inline char kKeyOf = 0;
  std::vector<std::pair<const char*, std::unique_ptr<Extension>>> extensions_;
};

}  // namespace mj
