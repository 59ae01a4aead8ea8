// `timeout`, `inferences`, `elapsed` and the pragmas.
#pragma once

#include <chrono>

#include "seams/seams.h"

namespace mj {

// When a machine's tightest time limit passes, or time_point::max().
using TimeLimitOf = std::function<std::chrono::steady_clock::time_point(Machine&)>;

TimeLimitOf InstallLimits(Seams& seams);

}  // namespace mj
