// The caches that a program asks for by name, to which automatic caching gives way.
#pragma once

#include "runtime/runtime.h"

namespace mj {

bool IsMemoized(Runtime& runtime, const Function& function);
bool IsTabled(Runtime& runtime, const Function& function);

}  // namespace mj
