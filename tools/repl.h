// The interactive session.
#pragma once

#include "engine/engine.h"

namespace mj::command {

// Reads and runs entries until the input ends. No error ends it.
void RunRepl(Engine& engine);

}  // namespace mj::command
