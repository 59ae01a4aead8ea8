// What saving and loading spaces offers to `import!`.
#pragma once

#include <string>

#include "runtime/runtime.h"

namespace mj {

// Imports a source that gzip has compressed. The machine is at rest.
Term ImportCompressed(Machine& m, Space& space, const std::string& path);

}  // namespace mj
