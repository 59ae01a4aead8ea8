// What the fuzz targets share.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "runtime/execution/query.h"
#include "runtime/program/runtime.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace mj {

inline void Require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

// Making a runtime costs more than most inputs do, but its symbols are never freed.
inline Machine& MachineForInput() {
  constexpr size_t kInputsPerRuntime = 10'000;
  static std::unique_ptr<Runtime> runtime;
  static size_t inputs = 0;
  if (inputs++ % kInputsPerRuntime == 0) runtime = std::make_unique<Runtime>(Options{});
  Require(Poll(runtime->machine), "nothing of an earlier input is kept");
  return runtime->machine;
}

}  // namespace mj
