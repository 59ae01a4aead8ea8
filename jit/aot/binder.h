// Gives entries the precompiled code that was made for bodies of their shape; see references.h.
//
// It stands in front of the JIT, and is asked about each entry that would be interpreted. Nothing
// is lowered for its sake, so the program sees no difference but speed. Code that has inlined a
// callee deoptimises there until the interpreter has reached that callee, and then gets a fuller
// table.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "jit/aot/catalogue.h"
#include "jit/backend/plan.h"

namespace mj::aot {

class Binder;

// One function of a library, with its table for one entry. A table never changes once it is in use.
class BoundCode final : public jit::Native {
 public:
  BoundCode(Entry& target, Binder& binder) : Native(target), binder_(binder) {}

  size_t Bytes() const override { return sizeof(BoundCode) + slots.size() * sizeof(uint64_t); }
  void NoteDeoptimisation(Machine& m) override;

  std::vector<uint64_t> slots;
  std::vector<const Version*> awaited;  // Inlined callees that had no body yet.

 private:
  Binder& binder_;
};

class Binder final : public Jit, public Extension {
 public:
  explicit Binder(Runtime& runtime) : runtime_(runtime) {}
  ~Binder() override;

  void Add(Library library);
  // Hands the entry to the JIT, if there is one.
  void Retire(Machine& m, Entry& entry);
  std::string Report() const;

  void Watch(Entry& entry) override;
  void NoteHot(Entry& entry) override;
  void Poll() override;
  void Trace(Marker& marker) override;
  using Extension::Trace;

 private:
  struct Loaded {
    Library library;
    std::vector<std::string_view> shapes;
  };
  struct Entries {
    const Loaded* owner;
    std::string_view bytes;
  };
  struct Part;

  BoundCode* Find(Entry& entry);
  bool Fill(BoundCode& bound, const Loaded& owner, std::string_view recipe);
  static bool Enter(BoundCode& bound, const Part& part, ir::Code& code);

  Runtime& runtime_;
  Jit* jit_ = nullptr;  // Null if it is off, or its module is not installed.
  std::deque<Loaded> libraries_;
  absl::flat_hash_map<std::string_view, Entries> by_shape_;
  std::string shape_;
  size_t bound_ = 0;
  size_t retired_ = 0;
};

}  // namespace mj::aot
