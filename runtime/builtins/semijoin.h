// Lets one pattern of a conjunction skip the rows for which the next pattern will find nothing.
//
// In a cyclic query nearly every row fails the pattern that closes the cycle. Testing in the
// cursor's own loop spares a round of backtracking for each, and lets the cache misses overlap.
// The next pattern still runs as usual on the rows that remain, so answers and order are the same.
#pragma once

#include "runtime/machine/builtin.h"

namespace mj {

constexpr size_t kMostSemijoinColumns = 6;

// Takes a cursor, a space, a column count, and two operands for each column of the next pattern:
// the number of the cursor's output that fills it and (), or -1 and its value. Gives a cursor.
const Builtin& Semijoin();

}  // namespace mj
