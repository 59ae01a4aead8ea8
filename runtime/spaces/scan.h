// Cursors over the rows of a table: by an index if the pattern has keys, and else by a scan.
#pragma once

#include "runtime/machine/cursor.h"
#include "runtime/spaces/table.h"

namespace mj {

inline Table& TableOf(const Cursor& cursor) { return *static_cast<Table*>(cursor.source); }

// Each returns a cursor, or kFail if there is plainly no answer. A machine that only reads gets
// kUndecided if the table would have to change first, as to build an index.
Outcome OpenTable(Machine& m, Table& table, uint64_t time, std::span<const Term> elements);

// The same for a reader that does not need Cursor::last_row, and so may be given a faster copy.
Outcome ReadTable(Machine& m, Table& table, uint64_t time, std::span<const Term> elements);

// Moves a cursor on to a later row that it would match, by its number in the original table. Its
// `row` becomes kNoRow if that was added after it was opened.
void SkipTo(Cursor& cursor, uint32_t row);

// Makes it an ordinary cursor on its table, which goes on after its `last_row`. That is a ground
// row which it has matched. The machine has the lock.
void ResumeAfterLastRow(Machine& m, Cursor& cursor);

}  // namespace mj
