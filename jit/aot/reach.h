// Lowers all that a library's functions and forms can be seen to reach.
#pragma once

#include <span>
#include <vector>

#include "frontend/driver/frontend.h"
#include "jit/aot/guesses.h"

namespace mj::aot {

// The runtime must be pinned for as long as the bodies are in use. A function that cannot be
// lowered is left out, and raises its error when it is called, as it would from source.
std::vector<Subject> Reach(Frontend& frontend, std::span<Function* const> forms);

}  // namespace mj::aot
