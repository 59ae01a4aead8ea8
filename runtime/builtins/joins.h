// Guides the nested loops of a conjunction past the rows that lead to no answer.
//
// Consecutive patterns always run as loops, in the order written. While those find little, or wait
// for memory, a JoinSearch is given a share of the time. Where it has the answers, each loop skips
// to its next row that is part of one, and the inner loops need no index. Skipped rows would have
// run nothing but further patterns, so answers and their order stay as they are, and the loops
// simply go on unguided if the atoms change.
#pragma once

#include "runtime/machine/builtin.h"
#include "runtime/spaces/join_search.h"

namespace mj {

// Those of ((SPACE COLUMN...)...), or none if they can only run as loops.
std::vector<JoinPattern> SearchablePatterns(Machine& m, Term written);

// Takes a count, the template ((SPACE COLUMN...)...), and that many values, for its even slots. Its
// odd slots are the variables that the patterns bind. Gives a join.
const Builtin& BeginJoinBuiltin();
// As OpenMatch(). After the columns come a join, and the place of the pattern in that.
Outcome OpenJoined(Machine& m, uint32_t count);

}  // namespace mj
