// Compiling a library ahead of time.
#pragma once

#include <string>

#include "frontend/driver/frontend.h"

namespace mj::aot {

struct Job {
  std::string source;
  std::string output;
  bool for_this_cpu = false;
  bool has_frame_pointers = false;  // For `perf`.
};

// The front end is a new one, whose JIT is off. Returns the report of a failure, after which the
// output is as it was.
std::optional<std::string> Compile(Frontend& frontend, const Job& job);

}  // namespace mj::aot
