// `not-provable`: negation as failure, and constructive negation where the goal has open variables.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallNegation(Seams& seams);

}  // namespace mj
