// The `effect`, `volatility` and `determinism` rows of &metta; see docs/contract.md.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallDeclarations(Seams& seams);

}  // namespace mj
