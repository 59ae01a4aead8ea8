// lib_reflect.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallReflection(Seams& seams);

}  // namespace mj
