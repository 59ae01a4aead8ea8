// Do the translator rules end, and does their order matter?
//
// Each expansion that a rule writes out gives a rewrite from the rule's head, whatever condition
// stands around it. The report is about that system: its overlaps, its critical pairs, and a proof
// of termination if a simple one exists.
#pragma once

#include <string>

#include "frontend/translate/rules.h"
#include "runtime/machine/machine.h"

namespace mj {

// Empty if there are no rules. The machine is at a safepoint.
std::string ReportOnRules(Machine& m, const Rules& rules);

}  // namespace mj
