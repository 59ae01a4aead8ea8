// `test`, `assert`, and `assertEqual` with its kin.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallAssertions(Seams& seams);

}  // namespace mj
