// Expressions as sequences. A list with an unbound tail is left to the prelude's relations.
#include "runtime/terms/lists.h"

#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/runtime.h"
#include "runtime/spaces/cursor.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/numbers.h"
#include "runtime/terms/print.h"
#include "runtime/terms/unify.h"

namespace mj {
namespace {

// What a list builtin answers when its list does not end in ().
Term NotAList(Machine& m, Term end) {
  if (end == kNone) return RaiseCyclic(m);
  return IsVariable(end) ? kUndecided : kFail;
}

// An unbound argument becomes a list with an unknown head and tail.
template <int kPart>
Term Part(Machine& m, const Term* args) {
  Term list = Viewed(m, args[0]);
  if (list == kLeave) return list;
  if (IsVariable(list)) {
    const Term head = m.NewVariable();
    const Term cell = m.Cons(head, m.NewVariable());
    m.Bind(std::exchange(list, cell), cell);
  }
  return IsCons(list) ? Deref(Words(list)[kPart]) : kNil;
}

Term Length(Machine& m, const Term* args) {
  int64_t count = 0;
  const Term end = ForEachElement(args[0], [&count](Term) { ++count; });
  if (end == kNil) return Int(count);
  return IsVariable(end) ? kUndecided : RaiseTypeError(m, "list", args[0]);
}

Term Size(Machine& m, const Term* args) {
  if (IsHandle(Deref(args[0]))) [[unlikely]] {
    m.Lock();
    if (const int64_t known = Handle::Of(Deref(args[0])).Length(); known >= 0) return Int(known);
  }
  const Term list = Viewed(m, args[0]);
  if (list == kLeave) return list;
  return IsCons(list) || list == kNil || IsVariable(list) ? Length(m, &list) : kNil;
}

// (EXPECTED LIST)
Term ExpectLength(Machine& m, const Term* args) {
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

Term Append(Machine& m, const Term* args) {
  std::vector<Term>& front = m.scratch;
  front.clear();
  const Term end = Elements(args[0], front);
  return end == kNil ? m.List(front, Deref(args[1])) : NotAList(m, end);
}

Term Reverse(Machine& m, const Term* args) {
  Term reversed = kNil;
  const Term end = ForEachElement(args[0], [&](Term t) { reversed = m.Cons(t, reversed); });
  return end == kNil ? reversed : NotAList(m, end);
}

Term Last(Machine& m, const Term* args) {
  Term last = kFail;
  const Term end = ForEachElement(args[0], [&last](Term t) { last = t; });
  return end == kNil ? last : NotAList(m, end);
}

Term ElementAt(Machine& m, const Term* args) {
  const Term index = Plain(Deref(args[1]));
  if (!IsInt(index) || IntValue(index) < 0) return IsVariable(index) ? kUndecided : kFail;
  Term list = Viewed(m, args[0]);
  if (list == kLeave) return list;
  for (int64_t i = IntValue(index); i > 0 && IsCons(list); --i) list = Deref(Tail(list));
  if (IsCons(list)) return Deref(Head(list));
  return IsVariable(list) ? kUndecided : kFail;
}

// Each element that unifies is an answer, so only none or one is decided here.
template <Term kIfAbsent>
Term Member(Machine& m, const Term* args) {
  const Term item = Deref(args[0]);
  const bool canonical = IsCanonical(item);
  Term found = kNone;
  int count = 0;
  const Term end = ForEachElement(args[1], [&](Term t) {
    if (t == item || (!(canonical && IsCanonical(t)) && Unifiable(m, item, t))) found = t, ++count;
  });
  if (end == kNone) return RaiseCyclic(m);
  if (count > 1 || IsVariable(end)) return kUndecided;
  return count == 1 && Unify(m, item, found) ? kTrue : kIfAbsent;
}

Term AlphaMember(Machine& m, const Term* args) {
  const Term item = Deref(args[0]);
  bool found = false;
  ForEachElement(args[1], [&](Term t) {
    found = found || ((!IsVariable(item) || IsVariable(t)) && TryUnify(m, item, t));
  });
  return Bool(found);
}

Term Exclude(Machine& m, const Term* args) {
  Terms kept;
  const Term end = ForEachElement(args[1], [&](Term t) {
    if (!Identical(m, args[0], t)) kept.push_back(t);
  });
  return end == kNil ? m.List(kept) : kFail;
}

Term EachElement(Machine& m, const Term* args) {
  const Term list = Deref(args[0]);
  if (!IsList(list)) return kUndecided;
  return OpenList(m, list, {&kNone, 1}, /*whole=*/true);
}

}  // namespace

void AddListBuiltins(Program& program) {
  const auto relation = [&](std::string_view name, uint32_t arity, BuiltinCode run, Type result,
                            std::string_view backwards) {
    return program
        .AddBuiltin({name, arity, run, result, Effect::kPure, Answers::kAtMostOne, backwards})
        .name;
  };
  program.AddBuiltin({"car-atom", 1, Part<0>});
  program.AddBuiltin({"cdr-atom", 1, Part<1>});
  const Term length = relation("length", 1, Length, Type::kInt, "__length");
  relation("size-atom", 1, Size, Type::kInt | Type::kExpression, "__length");
  program
      .AddBuiltin(
          {"__expect-length", 2, ExpectLength, Type::kBool, Effect::kPure, Answers::kAtMostOne})
      .builtin->name = length;
  relation("append", 2, Append, Type::kAny, "__append");
  relation("union-atom", 2, Append, Type::kAny, "__append");
  relation("reverse", 1, Reverse, Type::kExpression, "__reverse");
  relation("last", 1, Last, Type::kAny, "__last");
  relation("index-atom", 2, ElementAt, Type::kAny, "__index");
  relation("member", 2, Member<kFail>, Type::kBool, "__member");
  relation("is-member", 2, Member<kFalse>, Type::kBool, "__is-member");
  relation("exclude-item", 2, Exclude, Type::kExpression, {});
  program.AddBuiltin({"is-alpha-member", 2, AlphaMember, Type::kBool});
  program.AddBuiltin(
      {"superpose", 1, EachElement, Type::kAny, Effect::kPure, Answers::kMany, "__element"});
}

}  // namespace mj
