// `evalc` and `metta`, which may enter a restricted space; see docs/spaces.md.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallRestricted(Seams& seams);

}  // namespace mj
