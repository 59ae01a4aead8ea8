// The one list of what an engine has beyond the core.
#pragma once

#include "library/trace/trace.h"
#include "seams/seams.h"

namespace mj {

// Every .metta file of the engine's folders.
std::span<const ShippedFiles::File> EmbeddedFiles();

// Returns the one feature that Engine itself talks to.
Tracer& InstallFeatures(Seams& seams);

}  // namespace mj
