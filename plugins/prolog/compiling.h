// Connects compiling.pl to the engine.
#pragma once

#include <string>

#include "session.h"

namespace plugin::prolog {

// For `interceptor`, `functions`, `modifiers` or `advisor`. False after raising.
bool ConnectHook(Session& session, const std::string& hook);

}  // namespace plugin::prolog
