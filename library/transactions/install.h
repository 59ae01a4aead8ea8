// `transaction` and `atomically`; see docs/spaces.md. The journal is the router's.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallTransactions(Seams& seams);

}  // namespace mj
