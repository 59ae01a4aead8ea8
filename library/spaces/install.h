// The operations on spaces beyond `match`, `add-atom` and `remove-atom`; see docs/spaces.md.
#pragma once

#include "seams/seams.h"

namespace mj {

// Making, counting, clearing and dropping spaces.
void InstallSpaces(Seams& seams);
// Adding many atoms, removing one, and declaring hooks.
void InstallSpaceWrites(Seams& seams);

}  // namespace mj
