// The `&mork` spaces, which are sets, and MM2's `exec` rules on them.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallMork(Seams& seams);

}  // namespace mj
