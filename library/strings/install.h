// lib_string.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallStrings(Seams& seams);

}  // namespace mj
