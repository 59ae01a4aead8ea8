// The rows of &metta that describe functions and anonymous spaces. They are worked out when they
// are asked for, so they are always true and cost nothing until then.
#pragma once

#include "frontend/translate/effect_analysis.h"
#include "seams/contract/catalog.h"

namespace mj {

// The list of rows for a pattern that asks for `effect`, `op` or `defined` rows. kNone for any
// other.
Term ReflectedRows(Machine& m, const Catalog& catalog, EffectAnalysis& effects, Term pattern);
// (op NAME ARITY KIND)
Term OperationRow(Machine& m, const Function& builtin);
// (CLASS OPERATION): a function's strongest effect, and what has it.
Term EffectReason(Machine& m, const ir::Facts& facts);

}  // namespace mj
