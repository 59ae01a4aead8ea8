// Equality, booleans, kinds of atom, and the cells behind `collapse` and `foldall`.
#include "runtime/builtins/builtins.h"
#include "runtime/machine/constraints.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

Outcome Equal(Machine& m, const Term* args) { return Bool(Identical(m, args[0], args[1])); }
Outcome NotEqual(Machine& m, const Term* args) { return Bool(!Identical(m, args[0], args[1])); }
Outcome Unifies(Machine& m, const Term* args) { return Bool(TryUnify(m, args[0], args[1])); }
Outcome CouldUnify(Machine& m, const Term* args) { return Bool(Unifiable(m, args[0], args[1])); }
Outcome AlphaEqual(Machine& m, const Term* args) { return Bool(Variant(m, args[0], args[1])); }

template <class Operation>
Outcome Connective(Machine&, const Term* args) {
  const Term a = Deref(args[0]);
  const Term b = Deref(args[1]);
  if (!IsBool(a) || !IsBool(b)) return kUndecided;
  return Bool(Operation()(a == kTrue, b == kTrue));
}

Outcome Not(Machine&, const Term* args) {
  const Term a = Deref(args[0]);
  return IsBool(a) ? Bool(a == kFalse) : kUndecided;
}

template <bool (*kHolds)(Term)>
Outcome Test(Machine&, const Term* args) {
  return Bool(kHolds(Deref(args[0])));
}

Outcome Ground(Machine& m, const Term* args) { return Bool(IsGround(m, args[0])); }

Outcome IsSpaceName(Machine& m, const Term* args) {
  const Term t = Deref(args[0]);
  return Bool(IsSymbol(t) && m.runtime.symbols.Name(t).starts_with('&'));
}

Outcome MayBeCallable(Machine& m, const Term* args) {
  return Bool(m.MayBeCallable(Deref(args[0])));
}

Outcome CopyTerm(Machine& m, const Term* args) {
  return UnpackRelations(m, Copy(m, PackRelations(m, args[0])));
}
Outcome Acyclic(Machine& m, const Term* args) { return IsCyclic(m, args[0]) ? kFail : kTrue; }
Outcome Hash(Machine& m, const Term* args) {
  constexpr uint64_t kRange = uint64_t{1} << 24;
  if (!IsGround(m, args[0])) return m.NewVariable();
  return Int(static_cast<int64_t>(HashTerm(m, args[0], HashBy::kName) % kRange));
}

// The list of a term's unbound variables, from left to right.
Outcome VariablesOf(Machine& m, const Term* args) {
  if (IsCyclic(m, args[0])) return RaiseCyclic(m);
  VariableNumbers numbers;
  ForEachVariable(args[0], [&](Term variable) { numbers.NumberOf(variable); });
  Term variables = kNil;
  for (uint32_t i = numbers.size(); i-- > 0;) variables = m.Cons(numbers[i], variables);
  return variables;
}

// (TERM KINDS), where the kinds are a Type.
Outcome ExpectKind(Machine&, const Term* args) {
  return Within(TypeOf(Deref(args[0])), static_cast<Type>(IntValue(args[1]))) ? kTrue : kFail;
}

Outcome NewCell(Machine& m, const Term* args) { return m.NewCell(Deref(args[0])); }
Outcome GetCell(Machine&, const Term* args) { return CellContent(args[0]); }
Outcome SetCell(Machine& m, const Term* args) {
  m.SetCell(args[0], Copy(m, args[1]));
  return kTrue;
}
Outcome GatherAnswer(Machine& m, const Term* args) {
  Gather(m, args[0], args[1]);
  return kTrue;
}
Outcome Count(Machine&, const Term* args) {
  Words(args[0])[1] = Int(IntValue(CellContent(args[0])) + 1);
  return kTrue;
}

// An answer whose relations turn out not to hold is none.
Term WithRelationsResumed(Machine& m, Term answers) {
  Terms resumed;
  for (const Term packed : PartsOf(answers)) {
    const uint64_t height = m.trail_height;
    const Outcome answer = UnpackRelations(m, packed);
    answer != kFail ? resumed.push_back(*answer) : m.Undo(height);
  }
  return m.List(resumed);
}

// The cell has the answers last first.
Outcome Gathered(Machine& m, const Term* args) {
  Term at = CellContent(args[0]);
  std::array<Term, kMostFlat> last;
  size_t count = 0;
  for (; at != kNil && count < last.size(); at = Tail(at)) last.rbegin()[count++] = Head(at);
  Term list = m.List(std::span(last).last(count));
  for (; at != kNil; at = Tail(at)) list = m.Cons(Head(at), list);
  bool has_relations = false;
  for (at = list; IsOpen(at) && !has_relations; at = Tail(at)) {
    has_relations = IsCons(Head(at)) && Head(Head(at)) == sym::kHole;
  }
  return has_relations ? WithRelationsResumed(m, list) : list;
}

}  // namespace

void Gather(Machine& m, Term cell, Term answer) {
  const Term copy = IsOpen(answer) ? Copy(m, PackRelations(m, answer)) : answer;
  m.SetCell(cell, m.Cons(copy, CellContent(cell)));
}

void AddLogicBuiltins(Program& program) {
  CoreFunctions& core = program.core;
  core.variables_of = &program.AddBuiltin({.spelling = "__variables-of",
                                           .arity = 1,
                                           .run = VariablesOf,
                                           .result = Type::kExpression,
                                           .needs_lock = false});
  core.expect_kind = &program.AddBuiltin({.spelling = "__expect-kind",
                                          .arity = 2,
                                          .run = ExpectKind,
                                          .result = Type::kBool,
                                          .answers = Answers::kAtMostOne,
                                          .needs_lock = false});
  core.equal = &program.AddBuiltin({.spelling = "==",
                                    .arity = 2,
                                    .run = Equal,
                                    .result = Type::kBool,
                                    .needs_lock = false,
                                    .primitive = Primitive::kEqual});
  program.AddBuiltin({.spelling = "!=",
                      .arity = 2,
                      .run = NotEqual,
                      .result = Type::kBool,
                      .needs_lock = false,
                      .primitive = Primitive::kNotEqual});
  core.unifies = &program.AddBuiltin(
      {.spelling = "=", .arity = 2, .run = Unifies, .result = Type::kBool, .needs_lock = false});
  program.AddBuiltin({.spelling = "=?",
                      .arity = 2,
                      .run = CouldUnify,
                      .result = Type::kBool,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "=alpha",
                      .arity = 2,
                      .run = AlphaEqual,
                      .result = Type::kBool,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "and",
                      .arity = 2,
                      .run = Connective<std::logical_and<>>,
                      .result = Type::kBool,
                      .needs_lock = false,
                      .primitive = Primitive::kAnd,
                      .relation = "__and"});
  program.AddBuiltin({.spelling = "or",
                      .arity = 2,
                      .run = Connective<std::logical_or<>>,
                      .result = Type::kBool,
                      .needs_lock = false,
                      .primitive = Primitive::kOr,
                      .relation = "__or"});
  program.AddBuiltin({.spelling = "xor",
                      .arity = 2,
                      .run = Connective<std::not_equal_to<>>,
                      .result = Type::kBool,
                      .needs_lock = false,
                      .relation = "__xor"});
  program.AddBuiltin({.spelling = "implies",
                      .arity = 2,
                      .run = Connective<std::less_equal<>>,
                      .result = Type::kBool,
                      .needs_lock = false,
                      .relation = "__implies"});
  program.AddBuiltin({.spelling = "not",
                      .arity = 1,
                      .run = Not,
                      .result = Type::kBool,
                      .needs_lock = false,
                      .primitive = Primitive::kNot,
                      .relation = "__not"});
  core.is_variable = &program.AddBuiltin({.spelling = "is-var",
                                          .arity = 1,
                                          .run = Test<IsVariable>,
                                          .result = Type::kBool,
                                          .needs_lock = false,
                                          .primitive = Primitive::kIsVariable});
  program.AddBuiltin({.spelling = "is-ground",
                      .arity = 1,
                      .run = Ground,
                      .result = Type::kBool,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "is-space",
                      .arity = 1,
                      .run = IsSpaceName,
                      .result = Type::kBool,
                      .needs_lock = false});
  core.is_number = &program.AddBuiltin({.spelling = "__is-number",
                                        .arity = 1,
                                        .run = Test<IsPlainNumber>,
                                        .result = Type::kBool,
                                        .needs_lock = false,
                                        .primitive = Primitive::kIsNumber});
  core.is_string = &program.AddBuiltin({.spelling = "__is-string",
                                        .arity = 1,
                                        .run = Test<IsString>,
                                        .result = Type::kBool,
                                        .needs_lock = false});
  core.is_bool = &program.AddBuiltin({.spelling = "__is-bool",
                                      .arity = 1,
                                      .run = Test<IsBool>,
                                      .result = Type::kBool,
                                      .needs_lock = false});
  core.is_callable = &program.AddBuiltin({.spelling = "__is-callable",
                                          .arity = 1,
                                          .run = MayBeCallable,
                                          .result = Type::kBool,
                                          .needs_lock = false,
                                          .primitive = Primitive::kIsCallable});
  program.AddBuiltin({.spelling = "copy_term",
                      .arity = 1,
                      .run = CopyTerm,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "term_hash", .arity = 1, .run = Hash, .needs_lock = false});
  core.acyclic = &program.AddBuiltin({.spelling = "__acyclic",
                                      .arity = 1,
                                      .run = Acyclic,
                                      .result = Type::kBool,
                                      .answers = Answers::kAtMostOne,
                                      .needs_lock = false,
                                      .primitive = Primitive::kAcyclic});
  core.new_cell = &program.AddBuiltin({.spelling = "__new-cell",
                                       .arity = 1,
                                       .run = NewCell,
                                       .needs_lock = false,
                                       .primitive = Primitive::kNewCell});
  core.get_cell = &program.AddBuiltin({.spelling = "__get-cell",
                                       .arity = 1,
                                       .run = GetCell,
                                       .needs_lock = false,
                                       .primitive = Primitive::kGetCell});
  core.set_cell = &program.AddBuiltin({.spelling = "__set-cell",
                                       .arity = 2,
                                       .run = SetCell,
                                       .result = Type::kBool,
                                       .needs_lock = false,
                                       .primitive = Primitive::kSetCell});
  core.count = &program.AddBuiltin({.spelling = "__count",
                                    .arity = 1,
                                    .run = Count,
                                    .result = Type::kBool,
                                    .needs_lock = false,
                                    .primitive = Primitive::kCount});
  core.gather = &program.AddBuiltin({.spelling = "__gather",
                                     .arity = 2,
                                     .run = GatherAnswer,
                                     .result = Type::kBool,
                                     .needs_lock = false,
                                     .primitive = Primitive::kGather});
  core.gathered = &program.AddBuiltin({.spelling = "__gathered",
                                       .arity = 1,
                                       .run = Gathered,
                                       .result = Type::kExpression,
                                       .needs_lock = false});
}

}  // namespace mj
