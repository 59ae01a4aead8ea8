// What the three caches share: keys, and the words for why a function cannot be cached.
#pragma once

#include "ir/analysis/facts.h"
#include "seams/support.h"

namespace mj {

// One stored word for all the terms that are equal up to the names of their variables. The term
// is not cyclic.
Term VariantKey(Machine& m, Term term);

// Such as "`f` is writesState, because of `add-atom`".
std::string DescribeEffect(Machine& m, const Function& function, const ir::Facts& facts);
// The same as a term: (CLASS OPERATION).
Term EffectReason(Machine& m, const ir::Facts& facts);

// Registers (__variables-of TERM), the list of its unbound variables.
void AddKeyBuiltins(Program& program);

}  // namespace mj
