// lib_conformance: checks that a provider of spaces keeps its contract.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallConformance(Seams& seams);

}  // namespace mj
