// Values that only one side can read: a Prolog term as a handle, and a handle as a blob.
#pragma once

#include "lanes.h"

namespace plugin::prolog {

// Is this compound term one that must cross whole?
bool IsValue(Visit& visit, term_t compound);
mj_term GetHandle(Visit& visit, term_t term);
// Returns roughly how many bytes of Prolog's stack it has taken.
size_t PutHandle(Visit& visit, mj_term handle, term_t into);

// Prolog's collector may free a blob on any thread, so the session hears of it later.
void BeginLending(Session& session);
void EndLending(Session& session);

}  // namespace plugin::prolog
