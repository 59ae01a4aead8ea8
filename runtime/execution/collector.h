// The collector: generational, copying and precise.
//
// It runs only at a safepoint, when every live term is reachable from the machine's own fields. A
// minor collection moves the young survivors to the old generation, so it costs what survives. A
// full one moves the old generation too, and frees the stored terms, code and tables that nothing
// uses.
#pragma once

namespace mj {

class Machine;

// Returns false, with an error raised, if the program is past its memory or recursion limit.
bool Collect(Machine& m);

}  // namespace mj
