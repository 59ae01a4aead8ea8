// Guides the nested loops of a conjunction past the rows that lead to no answer.
//
// Consecutive patterns always run as loops, in the order written. While those find little, a
// JoinSearch is given a share of the time. Once it has finished, each loop skips to its next row
// that is part of an answer. Skipped rows would have run nothing but further patterns, so answers
// and their order stay as they are, and the loops simply go on unguided if the atoms change.
#pragma once

#include "runtime/machine/builtin.h"
#include "runtime/spaces/join_search.h"
#include "runtime/terms/variable_numbers.h"

namespace mj {

// Those of ((SPACE COLUMN...)...), or none if they can only run as loops.
std::vector<JoinSearch::Pattern> SearchablePatterns(Machine& m, Term written,
                                                    VariableNumbers& variables);

// Takes a count, the template ((SPACE COLUMN...)...), and that many values, for its even slots. Its
// odd slots are the variables that the patterns bind. Gives a join.
const Builtin& BeginJoinBuiltin();
// Takes a cursor, a join that is older, and the place of the cursor's pattern in that.
const Builtin& GuideBuiltin();

}  // namespace mj
