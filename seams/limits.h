// What the rest of the engine may ask of the bounds in limits.cc.
#pragma once

#include <chrono>

namespace mj {

class Machine;

// When the machine's tightest time limit passes, or time_point::max().
std::chrono::steady_clock::time_point TimeLimitOf(Machine& m);

}  // namespace mj
