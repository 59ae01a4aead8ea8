// Takes the snapshot that LLVM compiles, and notes what the code will assume.
#pragma once

#include "jit/backend/backend.h"
#include "runtime/program/runtime.h"

namespace mj::jit {

// Native code for one entry.
class Native : public NativeCode {
 public:
  explicit Native(Entry& target) : entry(target), body(target.body) {}

  bool Holds(const Program& program) const override;
  void Trace(Marker& marker) const override;
  size_t Bytes() const override { return sizeof(Native) + 2 * bytes + 8192; }
  virtual void NoteDeoptimisation(Machine& m);

  // After this many, the code is worth making again.
  static constexpr uint32_t kMostDeoptimisations = 64;

  Entry& entry;
  const Assuming* body;
  std::vector<const ir::Code*> called;  // Bodies that it runs without passing their entry cells.
  std::vector<const Function*> guessed;
  Assumptions assumptions;
  std::shared_ptr<void> memory;
  size_t bytes = 0;
};

Plan MakePlan(Runtime& runtime, Native& native);

// Such as `fib/1`, or `fib/1@7` for the resume point at instruction 7.
std::string NameOf(const Symbols& symbols, const Entry& entry);

}  // namespace mj::jit
