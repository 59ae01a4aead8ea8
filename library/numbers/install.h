// Bit operations, `floor-div` and `with-seed`.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallNumbers(Seams& seams);

}  // namespace mj
