// The small libraries that are written in MeTTa alone, and the builtins that belong to no feature.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallStandard(Seams& seams);

}  // namespace mj
