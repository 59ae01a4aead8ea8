// How a builtin gives many answers.
//
// It returns a cursor: a heap box, so that a cut or an error frees it without a destructor. A
// cursor has a pattern of columns and walks the rows of a table, the elements of a list or an
// iterator. A column that is kNone is an output, and any other is unified. The cursor looks ahead,
// so that no choice point outlives its last answer.
#pragma once

#include <span>

#include "runtime/machine/unify.h"
#include "runtime/terms/signature.h"

namespace mj {

class Index;

constexpr uint32_t kNoRow = UINT32_MAX;

enum class Yield : uint8_t {
  kNoAnswer,
  kError,
  kLastAnswer,
  kAnswer,
  // The body is to leave its choice point and fail. Its iterator is then asked at a safepoint.
  kWait,
};

// Answers that C++ code makes one at a time: a provider's atoms, or a plugin's results.
//
// A cut or an error simply stops asking. The machine calls Abandon() soon after, at the latest at
// the next collection, so that a statement or a connection is not held for long.
class Iterator : public Managed {
 public:
  struct Item {
    Outcome term = kFail;    // kFail at the end, or kUnwind from Machine::Raise.
    bool last = false;       // Saying so saves a choice point.
    Term annotation = kNil;  // A row for Machine::annotations, while this item is the answer.
  };
  // It cannot Defer(), and can run a Query only if it `runs_code`.
  virtual Item Next(Machine& m) = 0;
  // Nothing will ask again. Called once, also after the last item.
  virtual void Abandon() {}
  void Trace(Marker&) const override {}
  size_t Bytes() const override { return 1024; }

  bool runs_code = false;
};

struct Cursor {
  using Advancer = Yield (*)(Machine& m, Cursor& cursor);
  enum class Walk : uint8_t {
    kOther,
    kRows,   // Of a table. It sets `last_row`.
    kChain,  // The same, and `row` is all of its place.
  };
  static constexpr size_t kFirstTerm = 11;
  static constexpr size_t WordsFor(size_t columns) { return EvenWords(kFirstTerm + 2 + columns); }
  static Cursor& Of(Term t) { return *reinterpret_cast<Cursor*>(Words(t)); }
  std::span<Term> columns() { return {&rest + 1, Bits(header) >> 8}; }

  Term header;
  Advancer advance;
  Advancer unguided;  // Its own `advance`, if a join has taken that over; see builtins/joins.h.
  Advancer next_row;  // The same, if it has `holes` to fill after each row.
  Managed* source;    // The table or the iterator. Null for a list.
  Index* index;       // Null for a scan.
  uint32_t row;       // The next candidate among the rows that have the key.
  Walk walk;
  uint8_t level;  // The place of its pattern in a join.
  uint32_t end_row;
  uint32_t last_row;  // The row that answered last.
  uint64_t time;
  Signature signature;
  Term holes;  // See spaces/layout.h.
  Term rest;   // The elements still to come, or a cell with an iterator's next item.
};

// Finds the next answer, and puts its outputs in Machine::args.
// After an iterator has raised, the answer is kError.
inline Yield Advance(Machine& m, Term cursor) {
  return Cursor::Of(cursor).advance(m, Cursor::Of(cursor));
}

// The caller fills in where it starts.
[[gnu::always_inline]] inline Cursor& NewCursor(Machine& m, Cursor::Advancer advance,
                                                Managed* source, std::span<const Term> columns) {
  const size_t words = Cursor::WordsFor(columns.size());
  Term* at = m.Allocate(words);
  at[words - 1] = kNil;
  auto& cursor = *reinterpret_cast<Cursor*>(at);
  cursor.header = Header(Box::kCursor, columns.size());
  cursor.advance = advance;
  cursor.source = source;
  cursor.index = nullptr;
  cursor.walk = Cursor::Walk::kOther;
  cursor.holes = cursor.rest = kNil;
#pragma clang loop vectorize(disable)
  for (size_t i = 0; i < columns.size(); ++i) cursor.columns()[i] = columns[i];
  return cursor;
}

inline Yield Found(bool more) { return more ? Yield::kAnswer : Yield::kLastAnswer; }

// Unifies a pattern with the columns of a row, and puts the outputs in Machine::args.
inline bool DeliverRow(Machine& m, std::span<const Term> pattern, const Term* columns) {
  Term* out = m.args;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == kNone) {
      *out++ = columns[i];
    } else if (pattern[i] != columns[i] && !Unify(m, pattern[i], columns[i])) {
      return false;
    }
  }
  return true;
}

// Sees each `match` of a written pattern, while it is its machine's `match_interceptor`.
class MatchInterceptor {
 public:
  virtual ~MatchInterceptor() = default;
  // A cursor, or kNone, with Machine::args as they were, to leave the match to the space.
  virtual Outcome Open(Machine& m, Term space, std::span<const Term> columns) = 0;
};

// These return a cursor, or kFail if there is plainly no answer.
// With one column, that stands for the whole element. With more, for the element's own elements.
Outcome OpenList(Machine& m, Term list, std::span<const Term> columns, bool whole);
// Each element of the list is an answer.
Outcome EachOf(Machine& m, Term list);
// The same as OpenList() over the items of an iterator, which comes from Runtime::New.
Term OpenIterator(Machine& m, Iterator& iterator, std::span<const Term> columns, bool whole);
// After Yield::kWait, at a safepoint. Returns false after raising.
bool FetchItem(Machine& m, Iterator& iterator);

}  // namespace mj
