// The one form of the Prolog extension. It is built into the engine, since the C interface has no
// way to leave part of an argument unevaluated.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallPrologForm(Seams& seams);

}  // namespace mj
