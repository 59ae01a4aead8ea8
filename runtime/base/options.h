// How a runtime is set up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace mj {

// A third of the memory that the machine, the container and `ulimit -v` allow, since a full
// collection needs room to copy.
size_t DefaultMemoryLimit();

struct Limits {
  size_t memory_bytes = 0;     // Of live data. Zero picks DefaultMemoryLimit().
  size_t frames = 25'000'000;  // Calls that are waiting for an answer, and choice points.
  size_t integer_bits = size_t{1} << 28;
  uint32_t nesting = 1000;          // Of the code in one form; data may nest without limit.
  uint32_t expansions = 1'000'000;  // Parts of one function's code that rules have made.
  uint32_t specialisations = 8;     // Versions of one function.
  uint32_t threads = 1024;
};

enum class JitMode : uint8_t { kAuto, kOff, kEager };

struct Options {
  JitMode jit = JitMode::kAuto;
  uint32_t jit_threshold = 0;  // Calls before a function is compiled. Zero picks the default.
  bool gc_stress = false;
  bool dump_ir = false;
  std::string dump_ir_after;                 // The name of a pass.
  std::vector<std::string> disabled_passes;  // Their names, or "all".
  bool dump_llvm = false;
  bool perf = false;
  bool profile = false;
  bool progress = false;            // Of loading a large file.
  std::vector<std::string> traced;  // The functions whose calls and answers are shown.
  Limits limits;
  std::vector<std::string> library_paths;
  std::vector<std::string> arguments;  // What `argv` answers.
  std::FILE* output = stdout;
  std::FILE* diagnostics = stderr;
};

}  // namespace mj
