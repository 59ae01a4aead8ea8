// The rows of &metta that say how a space was made.
//
// Those of a named space are atoms. Those of an anonymous one are worked out when they are asked
// for, since an atom that mentioned the space would keep it for ever.
#pragma once

#include "runtime/execution/nested_query.h"

namespace mj {

std::vector<Term> RowsDescribing(Machine& m, const Space& space);
inline bool IsAnonymous(const Machine& m, const Space& space) {
  return IsSymbol(space.name()) && m.runtime.symbols.IsReference(space.name());
}

}  // namespace mj
