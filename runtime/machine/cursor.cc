#include "runtime/machine/cursor.h"

#include "runtime/machine/copy.h"
#include "runtime/terms/lists.h"

namespace mj {
namespace {

bool DeliverElement(Machine& m, Cursor& cursor, Term element) {
  const std::span<Term> pattern = cursor.columns();
  const bool whole = cursor.row != 0;
  m.args[0] = kTrue;
  if (whole) return DeliverRow(m, pattern, &element);
  Terms columns(pattern.size());
  for (Term& column : columns) column = m.NewVariable();
  if (!Unify(m, element, m.List(columns))) return false;
  for (Term& column : columns) column = Deref(column);
  return DeliverRow(m, pattern, columns.data());
}

Yield AdvanceInList(Machine& m, Cursor& cursor) {
  for (const uint64_t height = m.trail_height; IsCons(cursor.rest); m.Undo(height)) {
    const Term element = Deref(Head(cursor.rest));
    cursor.rest = Deref(Tail(cursor.rest));
    if (DeliverElement(m, cursor, element)) return Found(IsCons(cursor.rest));
  }
  return Yield::kNoAnswer;
}

Yield NextElement(Machine& m, Cursor& cursor) {
  m.args[0] = Deref(Head(cursor.rest));
  cursor.rest = Deref(Tail(cursor.rest));
  return Found(IsCons(cursor.rest));
}

// The one that FetchItem() has left, as (LAST ANNOTATION TERM), or (LAST ANNOTATION) at the end.
std::optional<Iterator::Item> TakeFetched(Machine& m, Term cell) {
  const Terms parts = PartsOf(CellContent(cell));
  if (parts.empty()) return std::nullopt;
  m.SetCell(cell, kNil);
  return Iterator::Item{parts.size() > 2 ? parts[2] : kFail, parts[0] == kTrue, parts[1]};
}

Yield AdvanceIterator(Machine& m, Cursor& cursor) {
  m.Lock();
  auto& iterator = static_cast<Iterator&>(*cursor.source);
  cursor.last_row = 0;
  for (const uint64_t height = m.trail_height;; m.Undo(height)) {
    const std::optional<Iterator::Item> next =
        iterator.runs_code ? TakeFetched(m, cursor.rest) : iterator.Next(m);
    if (!next) {
      m.awaited_iterator = &iterator;
      m.RequestStop();
      return Yield::kWait;
    }
    const Iterator::Item& item = *next;
    if (item.annotation != kNil) m.PushRow(m.annotations, item.annotation);
    const bool ends = item.last || IsStatus(item.term);
    if (ends) m.EndIteration(iterator);
    if (item.term == kUnwind) return Yield::kError;
    if (item.term != kFail && DeliverElement(m, cursor, Deref(*item.term))) return Found(!ends);
    if (ends) {
      m.Undo(height);
      return Yield::kNoAnswer;
    }
  }
}

}  // namespace

Outcome OpenList(Machine& m, Term list, std::span<const Term> columns, bool whole) {
  if (list == kNil) return kFail;
  Cursor& cursor = NewCursor(m, AdvanceInList, nullptr, columns);
  cursor.row = whole ? 1 : 0;
  cursor.rest = list;
  return Tagged(&cursor.header, tag::kBox);
}

Outcome EachOf(Machine& m, Term list) {
  if (!IsCons(list)) return kFail;
  Cursor& cursor = NewCursor(m, NextElement, nullptr, {});
  cursor.rest = list;
  return Tagged(&cursor.header, tag::kBox);
}

Term OpenIterator(Machine& m, Iterator& iterator, std::span<const Term> columns, bool whole) {
  Cursor& cursor = NewCursor(m, AdvanceIterator, &iterator, columns);
  cursor.row = whole ? 1 : 0;
  cursor.last_row = kNoRow;
  if (iterator.runs_code) cursor.rest = m.NewCell(kNil);
  const Term term = Tagged(&cursor.header, tag::kBox);
  m.BeginIteration(iterator, term);
  return term;
}

bool FetchItem(Machine& m, Iterator& iterator) {
  // The body's choice point is the newest, and is the place of an error.
  m.continuation = m.choice;
  const Iterator::Item item = iterator.Next(m);
  if (item.term == kUnwind) {
    m.EndIteration(iterator);
    return false;
  }
  Terms parts{Bool(item.last), item.annotation};
  if (item.term != kFail) parts.push_back(*item.term);
  m.SetCell(m.CursorOf(iterator).rest, Copy(m, m.List(parts)));
  return true;
}

}  // namespace mj
