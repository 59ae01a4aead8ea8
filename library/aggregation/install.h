// lib_aggregate.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallAggregation(Seams& seams);

}  // namespace mj
