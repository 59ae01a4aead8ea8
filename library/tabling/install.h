// lib_tabling; see docs/caching.md.
#pragma once

#include "library/caching/install.h"
#include "seams/seams.h"

namespace mj {

void InstallTabling(Seams& seams, Caching& caching);

}  // namespace mj
