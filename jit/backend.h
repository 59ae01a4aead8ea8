// The boundary of the LLVM module, which is loaded at first need and runs on its own thread.
//
// A Plan is a snapshot: the interpreter goes on changing its notes while LLVM works. Whatever a
// plan points at is kept alive, and is not written, until its code is installed or dropped.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/code.h"
#include "jit/helpers.h"

namespace mj::jit {

struct Body {
  // What is known of one instruction beyond itself.
  struct Notes {
    const Site* before = nullptr;
    Version* callee = nullptr;      // Of a call, or the only one that a dispatch has had.
    const Body* inlined = nullptr;  // The callee's body, if that may be compiled in place.
    Term name = kNone;              // What the dispatch's head was.
    uint32_t captured = 0;
    bool from_partial = false;
    uint32_t line = 0;
  };

  Version* version = nullptr;
  uint32_t parameters = 0;
  uint32_t registers = 0;
  uint32_t weight = 0;  // Instructions that have run, roughly.
  const ir::Liveness* liveness = nullptr;
  std::vector<ir::Instruction> instructions;
  std::vector<Type> types;
  std::vector<Notes> notes;
};

struct Plan {
  std::string name;
  std::string file;            // Set if line tables are wanted.
  const Site* site = nullptr;  // Null for the start of the body.
  NativeCode* native = nullptr;
  bool speculates = true;                     // On the interpreter's notes.
  bool guesses_parameters = true;             // That a loop's numbers keep their kind.
  std::vector<std::unique_ptr<Body>> bodies;  // The entry's own comes first.
};

struct Compiled {
  EntryCode code = nullptr;
  size_t bytes = 0;
  std::shared_ptr<void> memory;  // The code is freed with this.
  std::string listing;           // The LLVM IR, if it was asked for.
  std::string fault;
};

struct BackendOptions {
  const Helpers* helpers;
  bool lists;
  bool verifies;
  bool perf;
};

class Backend {
 public:
  virtual ~Backend() = default;
  virtual Compiled Compile(const Plan& plan) = 0;
};

// The module's one export.
using BackendFactory = Backend* (*)(const BackendOptions* options, std::string* fault);
constexpr const char* kBackendFactory = "mj_create_backend";

}  // namespace mj::jit
