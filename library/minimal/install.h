// Control forms of other MeTTa engines: `function`, `throw`, `switch` and `super`.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallMinimal(Seams& seams);

}  // namespace mj
