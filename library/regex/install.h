// lib_regex.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallRegex(Seams& seams);

}  // namespace mj
