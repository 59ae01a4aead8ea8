// `not-provable`: negation as failure, of a ground goal.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallNegation(Seams& seams);

}  // namespace mj
