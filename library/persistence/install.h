// `save-space!`, `load-space!` and compressed sources; see docs/spaces.md.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallPersistence(Seams& seams);

}  // namespace mj
