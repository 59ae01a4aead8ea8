// `explain`; see docs/contract.md.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallExplain(Seams& seams);

}  // namespace mj
