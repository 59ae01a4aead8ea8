// `hyperpose`, `with_mutex` and lib_thread; see docs/threads.md.
#pragma once

#include "library/limits/install.h"
#include "seams/seams.h"

namespace mj {

// A thread that waits is woken at its time limit.
void InstallThreads(Seams& seams, TimeLimitOf time_limit_of);

}  // namespace mj
