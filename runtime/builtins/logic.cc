// Equality, booleans, kinds of atom, and the cells behind `collapse` and `foldall`.
#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/runtime.h"
#include "runtime/terms/copy.h"
#include "runtime/terms/unify.h"

namespace mj {
namespace {

Term Equal(Machine& m, const Term* args) { return Bool(Identical(m, args[0], args[1])); }
Term NotEqual(Machine& m, const Term* args) { return Bool(!Identical(m, args[0], args[1])); }
Term Unifies(Machine& m, const Term* args) { return Bool(TryUnify(m, args[0], args[1])); }
Term CouldUnify(Machine& m, const Term* args) { return Bool(Unifiable(m, args[0], args[1])); }
Term AlphaEqual(Machine& m, const Term* args) { return Bool(Variant(m, args[0], args[1])); }

// `kTable` has a bit for each row of the truth table, from (false false) up.
template <unsigned kTable>
Term Connective(Machine&, const Term* args) {
  const Term a = Deref(args[0]);
  const Term b = Deref(args[1]);
  if (!IsBool(a) || !IsBool(b)) return kUndecided;
  return Bool(((kTable >> (2 * SymbolId(a) + SymbolId(b))) & 1) != 0);
}

Term Not(Machine&, const Term* args) {
  const Term a = Deref(args[0]);
  return IsBool(a) ? Bool(a == kFalse) : kUndecided;
}

template <bool (*kHolds)(Term)>
Term Test(Machine&, const Term* args) {
  return Bool(kHolds(Deref(args[0])));
}

Term Ground(Machine& m, const Term* args) { return Bool(IsGround(m, args[0])); }

Term IsSpaceName(Machine& m, const Term* args) {
  const Term t = Deref(args[0]);
  return Bool(IsSymbol(t) && m.runtime.symbols.Name(t).starts_with('&'));
}

Term MayBeCallable(Machine& m, const Term* args) {
  const Term t = Deref(args[0]);
  return Bool(IsPartial(t) || Is(Box::kHandle, t) ||
              (IsSymbol(t) && SymbolId(t) < m.callable_count && m.callable[SymbolId(t)] != 0));
}

Term CopyTerm(Machine& m, const Term* args) { return Copy(m, args[0]); }
Term Acyclic(Machine& m, const Term* args) { return IsCyclic(m, args[0]) ? kFail : kTrue; }
Term Hash(Machine& m, const Term* args) {
  constexpr uint64_t kRange = uint64_t{1} << 24;
  if (!IsGround(m, args[0])) return m.NewVariable();
  return Int(static_cast<int64_t>(HashTerm(m, args[0], HashBy::kName) % kRange));
}

// The list of a term's unbound variables, from left to right.
Term VariablesOf(Machine& m, const Term* args) {
  if (IsCyclic(m, args[0])) return RaiseCyclic(m);
  VariableNumbers numbers;
  ForEachVariable(args[0], [&](Term variable) { numbers.NumberOf(variable); });
  Term variables = kNil;
  for (uint32_t i = numbers.size(); i-- > 0;) variables = m.Cons(numbers[i], variables);
  return variables;
}

// (TERM KINDS), where the kinds are a Type.
Term ExpectKind(Machine&, const Term* args) {
  return Within(TypeOf(Deref(args[0])), static_cast<Type>(IntValue(args[1]))) ? kTrue : kFail;
}

Term NewCell(Machine& m, const Term* args) { return m.NewCell(Deref(args[0])); }
Term GetCell(Machine&, const Term* args) { return Tail(args[0]); }
Term SetCell(Machine& m, const Term* args) {
  m.SetCell(args[0], Copy(m, args[1]));
  return kTrue;
}
Term GatherAnswer(Machine& m, const Term* args) {
  Gather(m, args[0], args[1]);
  return kTrue;
}
Term Count(Machine&, const Term* args) {
  Words(args[0])[1] = Int(IntValue(Tail(args[0])) + 1);
  return kTrue;
}
Term Gathered(Machine& m, const Term* args) {
  Term list = kNil;
  for (Term at = Tail(args[0]); at != kNil; at = Tail(at)) list = m.Cons(Head(at), list);
  return list;
}

}  // namespace

void Gather(Machine& m, Term cell, Term answer) {
  const Term copy = Copy(m, answer);
  m.SetCell(cell, m.Cons(copy, Tail(cell)));
}

void AddLogicBuiltins(Program& program) {
  program.AddBuiltin({"__variables-of", 1, VariablesOf, Type::kExpression});
  program.AddBuiltin(
      {"__expect-kind", 2, ExpectKind, Type::kBool, Effect::kPure, Answers::kAtMostOne});
  const auto test = [&](std::string_view name, uint32_t arity, BuiltinCode run,
                        std::string_view relation = {}) {
    program.AddBuiltin({name, arity, run, Type::kBool, Effect::kPure, Answers::kOne, relation});
  };
  test("==", 2, Equal);
  test("!=", 2, NotEqual);
  test("=", 2, Unifies);
  test("=?", 2, CouldUnify);
  test("=alpha", 2, AlphaEqual);
  test("and", 2, Connective<0b1000>, "__and");
  test("or", 2, Connective<0b1110>, "__or");
  test("xor", 2, Connective<0b0110>, "__xor");
  test("implies", 2, Connective<0b1011>, "__implies");
  test("not", 1, Not, "__not");
  test("is-var", 1, Test<IsVariable>);
  test("is-expr", 1, Test<IsList>);
  test("is-ground", 1, Ground);
  test("is-space", 1, IsSpaceName);
  test("__is-number", 1, Test<IsPlainNumber>);
  test("__is-string", 1, Test<IsString>);
  test("__is-bool", 1, Test<IsBool>);
  test("__is-callable", 1, MayBeCallable);

  program.AddBuiltin({"copy_term", 1, CopyTerm});
  program.AddBuiltin({"term_hash", 1, Hash});
  program.AddBuiltin({"__acyclic", 1, Acyclic, Type::kBool, Effect::kPure, Answers::kAtMostOne});
  program.AddBuiltin({"__new-cell", 1, NewCell});
  program.AddBuiltin({"__get-cell", 1, GetCell});
  program.AddBuiltin({"__set-cell", 2, SetCell, Type::kBool});
  program.AddBuiltin({"__count", 1, Count, Type::kBool});
  program.AddBuiltin({"__gather", 2, GatherAnswer, Type::kBool});
  program.AddBuiltin({"__gathered", 1, Gathered, Type::kExpression});
}

}  // namespace mj
