// Everything that one engine owns below the compiler, and the interfaces through which it calls up.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "runtime/machine/shared_state.h"
#include "runtime/program/program.h"

namespace mj {

namespace abi {
class Host;
}

// The front end, as the runtime sees it.
class Compiler {
 public:
  virtual ~Compiler() = default;
  // Reads one atom, or raises.
  virtual Outcome Parse(Machine& m, std::string_view text) = 0;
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

// The interpreter, as the runtime sees it.
class Linker {
 public:
  virtual ~Linker() = default;
  // Makes the version's entry cell runnable; its arguments wait in Machine::args. Returns false
  // if it has started unwinding instead.
  virtual bool Link(Machine& m, Version& version) = 0;
};

// The JIT, as the runtime and the interpreter see it.
class Jit {
 public:
  virtual ~Jit() = default;
  // Sets Entry::hot_at for an entry that is about to be interpreted.
  virtual void Watch(Entry& entry) = 0;
  // The entry has reached that heat.
  virtual void NoteHot(Entry& entry) = 0;
  // Installs finished code. The machine is at a safepoint.
  virtual void Poll() = 0;
  virtual void Trace(Marker& marker) = 0;
};

// An Extension that is made at its first use, so that a program that never uses it pays nothing.
template <class T>
class Lazy final : public Extension {
 public:
  explicit Lazy(std::function<T&()> make) : make_(std::move(make)) {}

  T& operator*() { return made_ != nullptr ? *made_ : *(made_ = &make_()); }
  T* operator->() { return &**this; }

 private:
  std::function<T&()> make_;
  T* made_ = nullptr;
};

class Runtime : public SharedState {
 public:
  explicit Runtime(Options chosen);

  // Marks the remaining roots, and frees the stored terms, symbols and objects that stay unmarked.
  void Sweep(Marker& marker);

  // Makes an Extension that lives as long as the runtime. Whoever needs it is given the reference.
  template <class T, class... Arguments>
  T& Add(Arguments&&... arguments) {
    auto made = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    return static_cast<T&>(*extensions_.emplace_back(std::move(made)));
  }

  // The arguments are kept by reference.
  template <class T, class... Arguments>
  Lazy<T>& AddLazily(Arguments&... arguments) {
    return Add<Lazy<T>>([this, &arguments...]() -> T& { return Add<T>(arguments...); });
  }

  void WriteLine(std::string_view text) const;
  std::mt19937_64& Random();

  // For code that runs queries while it holds a few terms without roots.
  bool postpones_collection = false;
  Compiler* compiler = nullptr;
  Linker* linker = nullptr;
  Jit* jit = nullptr;
  abi::Host* host = nullptr;  // How a call of the C interface, given a machine, finds its state.
  Hooks hooks;
  // The entries after which a body is optimised. With zero, that is done as it is first lowered.
  uint32_t warm_at;
  // Then a body's IR may not depend on the atoms of a space.
  bool runs_compiled_libraries = false;
  // The restricted space that is being evaluated in, whose grants bind all the code that runs, and
  // those around it, whose grants bind as well.
  const Space* confined_to = nullptr;
  std::vector<const Space*> confined_within;

 private:
  std::unique_ptr<std::mt19937_64> random_;

 public:
  Program program;  // It uses all of the above.

 private:
  std::vector<std::unique_ptr<Extension>> extensions_;
};

}  // namespace mj
