// Automatic caching and lib_memo; see docs/caching.md.
#pragma once

#include "seams/seams.h"

namespace mj {

class Caching;

// Returns what a further kind of cache builds on.
Caching& InstallCaching(Seams& seams);

}  // namespace mj
