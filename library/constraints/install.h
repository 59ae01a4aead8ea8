// `dif`, ranges, labelling, and whole linear equations as one relation.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallConstraints(Seams& seams);

}  // namespace mj
