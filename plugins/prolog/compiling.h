// Connects compiling.pl and hosts.pl to the engine.
#pragma once

#include <string>

#include "session.h"

namespace plugin::prolog {

// All three return false after raising. The hooks are those of connection/1.
bool ConnectHook(Session& session, const std::string& hook);
bool DefineToken(Session& session, const std::string& pattern);
bool RunSelfTests(mj_engine* e, void* session);

}  // namespace plugin::prolog
