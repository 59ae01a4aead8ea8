#include "runtime/machine/cursor.h"

#include "runtime/machine/unify.h"
#include "runtime/terms/lists.h"

namespace mj {
namespace {

bool DeliverElement(Machine& m, Cursor& cursor, Term element) {
  const bool whole = cursor.row != 0;
  m.args[0] = kTrue;
  return whole ? DeliverRow(m, cursor.columns(), &element)
               : DeliverAtom(m, cursor.columns(), element);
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

Yield AdvanceIterator(Machine& m, Cursor& cursor) {
  m.Lock();
  auto& iterator = static_cast<Iterator&>(*cursor.source);
  cursor.last_row = 0;
  for (const uint64_t height = m.trail_height;; m.Undo(height)) {
    const Iterator::Item item = iterator.Next(m);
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

bool DeliverRow(Machine& m, std::span<const Term> pattern, const Term* columns) {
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

bool DeliverAtom(Machine& m, std::span<const Term> pattern, Term atom) {
  m.args[0] = kTrue;
  Terms columns;
  for (; IsCons(atom) && columns.size() < pattern.size(); atom = Deref(Tail(atom))) {
    columns.push_back(Deref(Head(atom)));
  }
  const size_t known = columns.size();
  while (columns.size() < pattern.size()) columns.push_back(m.NewVariable());
  return Unify(m, atom, m.List(std::span(columns).subspan(known))) &&
         DeliverRow(m, pattern, columns.data());
}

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
  const Term term = Tagged(&cursor.header, tag::kBox);
  m.BeginIteration(iterator, term);
  return term;
}

}  // namespace mj
