// `#+` and its kin: integer arithmetic that runs in any direction.
#include "runtime/builtins/builtins.h"
#include "runtime/machine/constraints.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/unify.h"

namespace mj {
namespace {

// Returns false after raising.
bool CheckOperands(Machine& m, Term a, Term b) {
  const auto fits = [](Term t) { return IsInteger(t) || IsVariable(t); };
  if (fits(a) && fits(b)) return true;
  RaiseBadArgument(m, fits(a) ? 2 : 1, "Integer", fits(a) ? b : a);
  return false;
}

template <Relation kRelation>
Outcome Relate(Machine& m, const Term* args) {
  const Term a = Plain(Deref(args[0]));
  const Term b = Plain(Deref(args[1]));
  if (!CheckOperands(m, a, b)) return kUnwind;
  if (!IsVariable(a) && !IsVariable(b)) return Solve(m, kRelation, a, b);
  const Term result = m.NewVariable();
  return Constrain(m, kRelation, a, b, result) ? Deref(result) : kFail;
}

template <size_t kPlace>
Outcome Holds(Machine& m, const Term* args) {
  constexpr Comparison kOwn = kComparisons[kPlace];
  const Term a = Plain(Deref(args[0]));
  const Term b = Plain(Deref(args[1]));
  if (!CheckOperands(m, a, b)) return kUnwind;
  if (kOwn.relation == Relation::kZero) return Bool(TryUnify(m, a, b));
  if (IsInt(a) && IsInt(b)) {
    const int64_t total = (kOwn.sign * (IntValue(a) - IntValue(b))) + kOwn.constant;
    return Bool(kOwn.relation == Relation::kNonZero ? total != 0 : total <= 0);
  }
  const Term sum = m.List({Int(kOwn.sign), a, Int(-kOwn.sign), b});
  return Bool(TryConstrain(m, kOwn.relation, sum, Int(kOwn.constant)));
}

template <size_t... kPlaces>
void AddComparisons(Program& program, std::index_sequence<kPlaces...>) {
  (program.AddBuiltin({.spelling = kComparisons[kPlaces].name,
                       .arity = 2,
                       .run = Holds<kPlaces>,
                       .result = Type::kBool,
                       .needs_lock = false}),
   ...);
}

// What a cache keeps must not depend on the relations of the call that filled it.
Outcome SetAside(Machine& m, const Term*) {
  SetRelationsAside(m);
  return kTrue;
}

// (ANSWER VARIABLES), for an answer that is about to be copied.
Outcome Pack(Machine& m, const Term* args) { return PackRelations(m, args[0], args[1]); }
Outcome Unpack(Machine& m, const Term* args) { return UnpackRelations(m, args[0]); }

}  // namespace

void AddRelationBuiltins(Program& program) {
  program.AddBuiltin({.spelling = "#+",
                      .arity = 2,
                      .run = Relate<Relation::kSum>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "#-",
                      .arity = 2,
                      .run = Relate<Relation::kDifference>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "#*",
                      .arity = 2,
                      .run = Relate<Relation::kProduct>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "#div",
                      .arity = 2,
                      .run = Relate<Relation::kFlooredQuotient>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "#//",
                      .arity = 2,
                      .run = Relate<Relation::kQuotient>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "#mod",
                      .arity = 2,
                      .run = Relate<Relation::kModulo>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "#min",
                      .arity = 2,
                      .run = Relate<Relation::kMinimum>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "#max",
                      .arity = 2,
                      .run = Relate<Relation::kMaximum>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  AddComparisons(program, std::make_index_sequence<kComparisons.size()>());
  program.core.set_relations_aside = &program.AddBuiltin({.spelling = "__set-relations-aside",
                                                          .arity = 0,
                                                          .run = SetAside,
                                                          .result = Type::kBool,
                                                          .effect = Effect::kReads});
  program.core.with_relations = &program.AddBuiltin(
      {.spelling = "__with-relations", .arity = 2, .run = Pack, .effect = Effect::kReads});
  program.core.resume_relations = &program.AddBuiltin({.spelling = "__resume-relations",
                                                       .arity = 1,
                                                       .run = Unpack,
                                                       .effect = Effect::kReads,
                                                       .answers = Answers::kAtMostOne});
}

}  // namespace mj
