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

Outcome Length(Machine& m, const Term* args) {
  int64_t count = 0;
  const Term end = ForEachElement(args[0], [&count](Term) { ++count; });
  if (end == kNil) return Int(count);
  return IsVariable(end) ? kUndecided : RaiseTypeError(m, "list", args[0]);
}

Outcome Size(Machine& m, const Term* args) {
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

Outcome ElementAt(Machine& m, const Term* args) {
  const Term index = Plain(Deref(args[1]));
  if (!IsInt(index) || IntValue(index) < 0) return IsVariable(index) ? kUndecided : kFail;
  Outcome list = Viewed(m, args[0]);
  if (list == kUnwind) return list;
  for (int64_t i = IntValue(index); i > 0 && IsCons(*list); --i) list = Deref(Tail(*list));
  if (IsCons(*list)) return Deref(Head(*list));
  return IsVariable(*list) ? kUndecided : kFail;
}

// Each element that unifies is an answer, so only none or one is decided here.
template <bool kFailsIfAbsent>
Outcome Member(Machine& m, const Term* args) {
  const Term item = Deref(args[0]);
  const bool canonical = IsCanonical(item);
  Term found = kNone;
  int count = 0;
  const Term end = ForEachElement(args[1], [&](Term t) {
    if (t != item && ((canonical && IsCanonical(t)) || !Unifiable(m, item, t))) return;
    found = t;
    ++count;
  });
  if (end == kNone) return RaiseCyclic(m);
  if (count > 1 || IsVariable(end)) return kUndecided;
  return count == 1 && Unify(m, item, found) ? kTrue : kFailsIfAbsent ? kFail : kFalse;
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

}  // namespace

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
                                     .relation = "__length"});
  core.size = &program.AddBuiltin({.spelling = "size-atom",
                                   .arity = 1,
                                   .run = Size,
                                   .result = Type::kInt | Type::kExpression,
                                   .answers = Answers::kAtMostOne,
                                   .needs_lock = false,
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
                      .relation = "__index"});
  program.AddBuiltin({.spelling = "member",
                      .arity = 2,
                      .run = Member</*kFailsIfAbsent=*/true>,
                      .result = Type::kBool,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false,
                      .relation = "__member"});
  program.AddBuiltin({.spelling = "is-member",
                      .arity = 2,
                      .run = Member</*kFailsIfAbsent=*/false>,
                      .result = Type::kBool,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false,
                      .relation = "__is-member"});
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
