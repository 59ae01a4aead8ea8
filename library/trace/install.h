// `--trace`; see docs/command.md.
#pragma once

#include "library/trace/trace.h"
#include "seams/seams.h"

namespace mj {

Tracer& InstallTracing(Seams& seams);

}  // namespace mj
