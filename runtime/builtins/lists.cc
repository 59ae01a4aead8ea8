// Expressions as sequences. A list with an unbound tail is left to the prelude's relations.
#include "runtime/terms/lists.h"

#include "runtime/builtins/builtins.h"
#include "runtime/machine/cursor.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/numbers.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

// What a list builtin answers when its list does not end in ().
Outcome NotAList(Machine& m, Term end) {
  if (end == kNone) return RaiseCyclic(m);
  return IsVariable(end) ? kUndecided : kFail;
}

// An unbound argument becomes a list with an unknown head and tail.
template <Term (*kPart)(Term)>
Outcome Part(Machine& m, const Term* args) {
  Outcome list = Viewed(m, args[0]);
  if (list == kUnwind) return list;
  if (IsVariable(*list)) {
    const Term head = m.NewVariable();
    const Term cell = m.Cons(head, m.NewVariable());
    m.Bind(*list, cell);
    list = cell;
  }
  return IsCons(*list) ? Deref(kPart(*list)) : kNil;
}

// Walks on through a ground list that has turned out to be long. About one cell in 32, picked by
// its address, remembers its length, so that asking of each tail in turn is not quadratic.
[[gnu::noinline]] Measure MeasureLong(Machine& m, Term rest, int64_t length) {
  constexpr uint64_t kSpreader = 0x9E3779B97F4A7C15;
  absl::InlinedVector<std::pair<Term, int64_t>, 8> passed;
  for (; IsCons(rest); rest = Tail(rest), ++length) {
    if ((Bits(rest) * kSpreader) >> 59 != 0) continue;
    if (const int64_t* known = m.memos.lengths.Find(rest)) {
      length += *known;
      rest = kNil;
      break;
    }
    passed.emplace_back(rest, length);
  }
  if (rest != kNil) return {length, rest};
  for (const auto [cell, before] : passed) m.memos.lengths.Add(cell, kNone, length - before);
  return {length, kNil};
}

Outcome Length(Machine& m, const Term* args) {
  const auto [length, end] = MeasureList(m, args[0]);
  if (end == kNil) return Int(length);
  return IsVariable(end) ? kUndecided : RaiseTypeError(m, "list", args[0]);
}

Outcome IsExpression(Machine& m, const Term* args) {
  return Bool(MeasureList(m, args[0]).end == kNil);
}

Outcome Size(Machine& m, const Term* args) {
  if (IsCons(args[0])) return Length(m, args);
  if (IsHandle(Deref(args[0]))) [[unlikely]] {
    m.Lock();
    if (const int64_t known = Handle::Of(Deref(args[0])).Length(); known >= 0) return Int(known);
  }
  const Outcome list = Viewed(m, args[0]);
  if (list == kUnwind) return list;
  return IsCons(*list) || list == kNil || IsVariable(*list) ? Length(m, std::array{*list}.data())
                                                            : kNil;
}

// (EXPECTED LIST)
Outcome ExpectLength(Machine& m, const Term* args) {
  const Term expected = Deref(args[0]);
  const Term list = Deref(args[1]);
  if (!IsCons(list) && list != kNil && !IsVariable(list)) return kTrue;
  if (IsInteger(expected) && ToDouble(expected) >= 0) return kTrue;
  Symbols& symbols = m.runtime.symbols;
  return m.Raise(
      IsInteger(expected)
          ? Formal(m, "domain_error", {symbols.Intern("not_less_than_zero"), expected})
          : Formal(m, "type_error", {symbols.Intern("integer"), expected}),
      "is expected to give " + Quoted(symbols, expected) + ", which is the length of no list");
}

Outcome Append(Machine& m, const Term* args) {
  std::vector<Term>& front = m.scratch;
  front.clear();
  const Term end = Elements(args[0], front);
  return end == kNil ? m.List(front, Deref(args[1])) : NotAList(m, end);
}

Outcome Reverse(Machine& m, const Term* args) {
  Term reversed = kNil;
  const Term end = ForEachElement(args[0], [&](Term t) { reversed = m.Cons(t, reversed); });
  return end == kNil ? reversed : NotAList(m, end);
}

Outcome Last(Machine& m, const Term* args) {
  Outcome last = kFail;
  const Term end = ForEachElement(args[0], [&last](Term t) { last = t; });
  return end == kNil ? last : NotAList(m, end);
}

// A ground list that is indexed a second time becomes an array, as far as is needed.
Outcome ElementOfGround(Machine& m, Term list, size_t index) {
  constexpr size_t kLeastElements = 32;
  Memos::Indexed& known = m.memos.indexed[Mix(Bits(list), 0) % m.memos.indexed.size()];
  if (known.list != list) {
    known.list = known.rest = list;
    known.elements.clear();
    m.indexed_list = kNone;
    for (; index > 0 && IsCons(list); --index) list = Tail(list);
    return IsCons(list) ? Head(list) : kFail;
  }
  for (; known.elements.size() <= std::max(index, kLeastElements) && IsCons(known.rest);
       known.rest = Tail(known.rest)) {
    known.elements.push_back(Head(known.rest));
  }
  m.indexed_list = list;
  m.indexed_elements = known.elements.data();
  m.indexed_count = known.elements.size();
  m.indexed_length = known.rest == kNil ? Int(std::ssize(known.elements)) : kNone;
  return index < known.elements.size() ? known.elements[index] : kFail;
}

Outcome ElementAt(Machine& m, const Term* args) {
  const Term index = Plain(Deref(args[1]));
  if (!IsInt(index) || IntValue(index) < 0) return IsVariable(index) ? kUndecided : kFail;
  Outcome list = Viewed(m, args[0]);
  if (list == kUnwind) return list;
  if (IsCons(*list) && !IsOpen(*list)) return ElementOfGround(m, *list, IntValue(index));
  for (int64_t i = IntValue(index); i > 0 && IsCons(*list); --i) list = Deref(Tail(*list));
  if (IsCons(*list)) return Deref(Head(*list));
  return IsVariable(*list) ? kUndecided : kFail;
}

// Each element that unifies is an answer, so only none or one is decided here.
template <bool kFailsIfAbsent>
Outcome Member(Machine& m, const Term* args) {
  const Term item = Deref(args[0]);
  const bool by_word = IsSymbol(item) && !IsOpen(args[1]);
  Term found = item;
  int count = 0;
  const Term end = ForEachElement(args[1], [&](Term t) {
    if (by_word) {
      count += t == item ? 1 : 0;
    } else if (Unifiable(m, item, t)) {
      found = t;
      ++count;
    }
  });
  if (end == kNone) return RaiseCyclic(m);
  if (count > 1 || IsVariable(end)) return kUndecided;
  return count == 1 && Unify(m, item, found) ? kTrue : kFailsIfAbsent ? kFail : kFalse;
}

// The same for a caller that takes only the first answer.
template <bool kFailsIfAbsent>
Outcome FirstMember(Machine& m, const Term* args) {
  Term list = Deref(args[1]);
  if (IsOpen(list)) return Member<kFailsIfAbsent>(m, args);
  for (const Term item = Deref(args[0]); IsCons(list); list = Tail(list)) {
    if (TryUnify(m, item, Head(list))) return kTrue;
  }
  return kFailsIfAbsent ? kFail : kFalse;
}

Outcome AlphaMember(Machine& m, const Term* args) {
  const Term item = Deref(args[0]);
  bool found = false;
  ForEachElement(args[1], [&](Term t) {
    found = found || ((!IsVariable(item) || IsVariable(t)) && TryUnify(m, item, t));
  });
  return Bool(found);
}

Outcome Exclude(Machine& m, const Term* args) {
  Terms kept;
  const Term end = ForEachElement(args[1], [&](Term t) {
    if (!Identical(m, args[0], t)) kept.push_back(t);
  });
  return end == kNil ? m.List(kept) : kFail;
}

Outcome EachElement(Machine& m, const Term* args) {
  const Term list = Deref(args[0]);
  // Without a variable a list cannot be partial or cyclic, so its first answer needs no walk.
  const bool is_finite = (IsCons(list) && !IsOpen(list)) || IsList(list);
  return is_finite ? EachOf(m, list) : kUndecided;
}

template <bool kFailsIfAbsent>
void AddMember(Program& program, std::string_view spelling, std::string_view spelling_of_first,
               std::string_view relation) {
  Builtin row{.spelling = spelling_of_first,
              .shown = spelling,
              .arity = 2,
              .run = FirstMember<kFailsIfAbsent>,
              .result = Type::kBool,
              .answers = Answers::kAtMostOne,
              .needs_lock = false,
              .relation = relation};
  row.first_answer = &program.AddBuiltin(row);
  row.spelling = spelling;
  row.run = Member<kFailsIfAbsent>;
  program.AddBuiltin(row);
}

}  // namespace

Measure MeasureList(Machine& m, Term list) {
  constexpr int64_t kLong = 64;
  int64_t length = 0;
  list = Deref(list);
  if (IsOpen(list)) {
    const Term end = ForEachElement(list, [&length](Term) { ++length; });
    return {length, end};
  }
  for (; IsCons(list); list = Tail(list)) {
    if (IsFlat(list)) return {length + std::ssize(FlatWords(list)), kNil};
    if (++length == kLong) return MeasureLong(m, Tail(list), length);
  }
  return {length, list};
}

void AddListBuiltins(Program& program) {
  CoreFunctions& core = program.core;
  program.AddBuiltin({.spelling = "car-atom",
                      .arity = 1,
                      .run = Part<Head>,
                      .needs_lock = false,
                      .primitive = Primitive::kCar});
  core.cdr = &program.AddBuiltin({.spelling = "cdr-atom",
                                  .arity = 1,
                                  .run = Part<Tail>,
                                  .needs_lock = false,
                                  .primitive = Primitive::kCdr});
  core.length = &program.AddBuiltin({.spelling = "length",
                                     .arity = 1,
                                     .run = Length,
                                     .result = Type::kInt,
                                     .answers = Answers::kAtMostOne,
                                     .needs_lock = false,
                                     .primitive = Primitive::kLength,
                                     .relation = "__length"});
  core.size = &program.AddBuiltin({.spelling = "size-atom",
                                   .arity = 1,
                                   .run = Size,
                                   .result = Type::kInt | Type::kExpression,
                                   .answers = Answers::kAtMostOne,
                                   .needs_lock = false,
                                   .primitive = Primitive::kLength,
                                   .relation = "__length"});
  core.length->builtin->checks_expected = &program.AddBuiltin({.spelling = "__expect-length",
                                                               .shown = "length",
                                                               .arity = 2,
                                                               .run = ExpectLength,
                                                               .result = Type::kBool,
                                                               .answers = Answers::kAtMostOne,
                                                               .needs_lock = false});
  core.size->builtin->checks_expected = core.length->builtin->checks_expected;
  program.AddBuiltin({.spelling = "append",
                      .arity = 2,
                      .run = Append,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false,
                      .relation = "__append"});
  core.union_of = &program.AddBuiltin({.spelling = "union-atom",
                                       .arity = 2,
                                       .run = Append,
                                       .answers = Answers::kAtMostOne,
                                       .needs_lock = false,
                                       .relation = "__append"});
  program.AddBuiltin({.spelling = "reverse",
                      .arity = 1,
                      .run = Reverse,
                      .result = Type::kExpression,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false,
                      .relation = "__reverse"});
  program.AddBuiltin({.spelling = "last",
                      .arity = 1,
                      .run = Last,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false,
                      .relation = "__last"});
  program.AddBuiltin({.spelling = "index-atom",
                      .arity = 2,
                      .run = ElementAt,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false,
                      .primitive = Primitive::kIndex,
                      .relation = "__index"});
  program.AddBuiltin({.spelling = "is-expr",
                      .arity = 1,
                      .run = IsExpression,
                      .result = Type::kBool,
                      .needs_lock = false});
  AddMember</*kFailsIfAbsent=*/true>(program, "member", "__first-member", "__member");
  AddMember</*kFailsIfAbsent=*/false>(program, "is-member", "__is-first-member", "__is-member");
  program.AddBuiltin({.spelling = "exclude-item",
                      .arity = 2,
                      .run = Exclude,
                      .result = Type::kExpression,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "is-alpha-member",
                      .arity = 2,
                      .run = AlphaMember,
                      .result = Type::kBool,
                      .needs_lock = false});
  core.superpose = &program.AddBuiltin({.spelling = "superpose",
                                        .arity = 1,
                                        .run = EachElement,
                                        .answers = Answers::kMany,
                                        .needs_lock = false,
                                        .relation = "__element"});
}

}  // namespace mj
