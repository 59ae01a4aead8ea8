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
  const Term result = kRelation >= Relation::kLess ? Int(0) : m.NewVariable();
  return Constrain(m, kRelation, a, b, result) ? Deref(result) : kFail;
}

// True if it holds, or can be made to.
template <Relation kRelation>
Outcome Comparison(Machine& m, const Term* args) {
  const uint64_t height = m.trail_height;
  const Outcome outcome = Relate<kRelation>(m, args);
  if (outcome == kFail) m.Undo(height);
  return outcome == kUnwind ? kUnwind : Bool(outcome != kFail);
}

Outcome Equal(Machine& m, const Term* args) {
  const Term a = Deref(args[0]);
  const Term b = Deref(args[1]);
  return CheckOperands(m, a, b) ? Bool(TryUnify(m, a, b)) : kUnwind;
}

// What a cache keeps must not depend on the relations of the call that filled it.
Outcome SetAside(Machine& m, const Term*) {
  SetRelationsAside(m);
  return kTrue;
}

// (ANSWER VARIABLES), for an answer that is about to be copied. Relations that wait on either go
// with it, under a head that no program can spell.
Outcome Pack(Machine& m, const Term* args) {
  if (m.constraints == kNil) return Deref(args[0]);
  const Term relations = WaitingRelations(m, m.Cons(args[0], args[1]));
  return relations == kNil ? Deref(args[0]) : m.List({sym::kHole, args[0], relations});
}

Outcome Unpack(Machine& m, const Term* args) {
  const Term packed = Deref(args[0]);
  if (!IsCons(packed) || Head(packed) != sym::kHole) return packed;
  Terms parts;
  if (!IsForm(packed, sym::kHole, 3, parts)) return packed;
  return ResumeRelations(m, parts[2]) ? Deref(parts[1]) : kFail;
}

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
  program.AddBuiltin({.spelling = "#<",
                      .arity = 2,
                      .run = Comparison<Relation::kLess>,
                      .result = Type::kBool,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "#>",
                      .arity = 2,
                      .run = Comparison<Relation::kGreater>,
                      .result = Type::kBool,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "#\\=",
                      .arity = 2,
                      .run = Comparison<Relation::kUnequal>,
                      .result = Type::kBool,
                      .needs_lock = false});
  program.AddBuiltin(
      {.spelling = "#=", .arity = 2, .run = Equal, .result = Type::kBool, .needs_lock = false});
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
