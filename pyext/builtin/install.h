// What equations that were lowered from Python call. Every engine has it, since any may be given
// such equations in a saved space.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallPythonSupport(Seams& seams);

}  // namespace mj
