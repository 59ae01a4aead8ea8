// /tmp/perf-PID.map, where perf finds the names of compiled code. All engines share it.
#pragma once

#include <string>

#include "jit/backend/backend.h"

namespace mj::jit {

// A process starts a new map, in place of any file or link of that name. Returns why it cannot, the
// first time, and otherwise nothing.
std::string AddToPerfMap(const Compiled& compiled, const std::string& name);

}  // namespace mj::jit
