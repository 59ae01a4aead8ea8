// The boundary of the LLVM module, which is loaded at first need and runs on its own thread.
//
// A Plan is a snapshot: the interpreter goes on changing its profile while LLVM works. Whatever a
// plan points at is kept alive, and is not written, until its code is installed or dropped.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/code/code.h"
#include "jit/backend/helpers.h"

namespace mj::jit {

// How many calls deep bodies are inlined.
constexpr int kMostInlineDepth = 3;

// Is the term the same word in every process?
constexpr bool IsPortable(Term t) {
  const bool bare_header = IsSlot(t) && t == Header(HeaderKind(t), 0);
  return IsInt(t) || IsBool(t) || t == kNil || IsStatus(t) || bare_header;
}

struct Body {
  // What is known of one instruction beyond itself.
  struct Details {
    const ResumePoint* before = nullptr;
    Version* callee = nullptr;      // Of a call, or the only one that a dispatch has had.
    const Body* inlined = nullptr;  // The callee's body, if that may be inlined.
    Term name = kNone;              // What the dispatch's head was.
    uint32_t captured = 0;
    bool from_partial = false;
    bool unwinds = false;  // The call seldom returns its answer.
    uint32_t line = 0;
  };

  Version* version = nullptr;
  uint32_t parameters = 0;
  uint32_t registers = 0;
  uint32_t weight = 0;     // Instructions that have run, roughly.
  bool searches = false;   // It usually unwinds, so its code is to run at the bottom of the stack.
  bool generates = false;  // It has choice points, or searches.
  bool is_current = true;  // Its assumptions hold for as long as the native code is used.
  const ir::Liveness* liveness = nullptr;
  std::vector<ir::Instruction> instructions;
  std::vector<Type> types;
  std::vector<Details> details;
};

// Code for another process reads every run-time address and term from Entry::table. This numbers
// the table's slots.
class Relocator {
 public:
  virtual ~Relocator() = default;
  virtual uint32_t SlotOf(uint64_t word) = 0;
  // A slot that is zero unless the callee has that very body.
  virtual uint32_t SlotOfGuard(const Body& callee) = 0;
};

struct Plan {
  std::string name;
  std::string file;                           // Set if line tables are wanted.
  const ResumePoint* resume_point = nullptr;  // Null for the start of the body.
  NativeCode* native = nullptr;
  Relocator* relocator = nullptr;             // Null for code that runs in this process.
  bool speculates = true;                     // On the profile.
  bool guesses_parameters = true;             // That a loop's numbers keep their kind.
  std::vector<std::unique_ptr<Body>> bodies;  // The entry's own comes first.
};

struct Compiled {
  EntryCode code = nullptr;
  std::string symbol;  // Its name in the object file.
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

// An ELF object file in the making. Each operation returns its fault, or nothing.
class ObjectWriter {
 public:
  virtual ~ObjectWriter() = default;
  // Generates a plan's code, which Keep() then numbers or Drop() forgets.
  virtual std::string Add(const Plan& plan) = 0;
  virtual uint32_t Keep() = 0;
  virtual void Drop() = 0;
  // Adds constant bytes under an exported name.
  virtual void AddData(const std::string& symbol, std::string_view bytes) = 0;
  virtual void AddNote(const std::string& symbol, std::string_view bytes) = 0;
  // Exports the array of the kept entries as `symbol`, and gives the file's bytes.
  virtual std::string Finish(const std::string& symbol, std::string& object) = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;
  // The plans share LLVM's fixed costs, and the memory of their code.
  virtual std::vector<Compiled> Compile(std::span<const Plan> plans) = 0;
  // The plan's machine code as text, or why there is none.
  virtual std::string Assembly(const Plan& plan) = 0;
  // `cpu` is LLVM's name for the least processor that the code is to run on.
  virtual std::unique_ptr<ObjectWriter> NewObject(const std::string& cpu, bool tunes_for_host) = 0;
};

// The module's one export.
using BackendFactory = Backend* (*)(const BackendOptions* options, std::string* fault);
constexpr const char* kBackendFactory = "mj_create_backend";

}  // namespace mj::jit
