// Compiling a library ahead of time.
#pragma once

#include <string>

#include "seams/engine.h"

namespace mj::aot {

struct Job {
  std::string source;
  std::string output;
  bool for_this_cpu = false;
};

// On failure the output is left as it was.
Engine::Failure Compile(Options options, const Job& job);

}  // namespace mj::aot
