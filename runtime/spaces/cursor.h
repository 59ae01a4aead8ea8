// How a builtin gives many answers.
//
// It returns a cursor: a heap box, so that a cut or an error frees it without a destructor. A
// cursor has a pattern of columns and walks either the rows of a table or the elements of a list.
// A column that is kNone is an output, and any other is unified. The cursor looks ahead, so that
// no choice point outlives its last answer.
#pragma once

#include <span>

#include "runtime/machine/machine.h"
#include "runtime/spaces/table.h"

namespace mj {

struct Cursor {
  static constexpr size_t kFirstTerm = 6;
  static constexpr size_t WordsFor(size_t columns) { return EvenWords(kFirstTerm + 1 + columns); }
  static Cursor& Of(Term t) { return *reinterpret_cast<Cursor*>(Words(t)); }
  std::span<Term> columns() { return {&rest + 1, Bits(header) >> 8}; }

  Term header;
  Table* table;  // Null for a list.
  Index* index;  // Null for a scan.
  uint32_t row;  // The next candidate among the rows that have the key.
  uint32_t wild_row;
  uint32_t end_row;
  uint32_t last_row;  // The row that answered last.
  uint64_t time;
  Term rest;  // The elements still to come.
};

enum class Yield : uint8_t { kNoAnswer, kLastAnswer, kAnswer };

// Finds the next answer, and puts its outputs in Machine::args.
Yield Advance(Machine& m, Term cursor);

// Each returns a cursor, or kFail if there is plainly no answer.
Term OpenTable(Machine& m, Table& table, uint64_t time, std::span<const Term> columns);
// With one column, that stands for the whole element. With more, for the element's own elements.
Term OpenList(Machine& m, Term list, std::span<const Term> columns, bool whole);

}  // namespace mj
