// `#+` and its kin: integer arithmetic that runs in any direction.
#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/terms/constraints.h"
#include "runtime/terms/copy.h"
#include "runtime/terms/unify.h"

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
Term Relate(Machine& m, const Term* args) {
  const Term a = Plain(Deref(args[0]));
  const Term b = Plain(Deref(args[1]));
  if (!CheckOperands(m, a, b)) return kLeave;
  if (!IsVariable(a) && !IsVariable(b)) return Solve(m, kRelation, a, b);
  const Term result = kRelation >= Relation::kLess ? Int(0) : m.NewVariable();
  return Constrain(m, kRelation, a, b, result) ? Deref(result) : kFail;
}

// True if it holds, or can be made to.
template <Relation kRelation>
Term Comparison(Machine& m, const Term* args) {
  const uint64_t height = m.trail_height;
  const Term outcome = Relate<kRelation>(m, args);
  if (outcome == kFail) m.Undo(height);
  return outcome == kLeave ? kLeave : Bool(outcome != kFail);
}

Term Equal(Machine& m, const Term* args) {
  const Term a = Deref(args[0]);
  const Term b = Deref(args[1]);
  return CheckOperands(m, a, b) ? Bool(TryUnify(m, a, b)) : kLeave;
}

// What a cache keeps must not depend on the relations of the call that filled it.
Term SetAside(Machine& m, const Term*) { return SetRelationsAside(m), kTrue; }

// (ANSWER VARIABLES), for an answer that is about to be copied. Relations that wait on either go
// with it, under a head that no program can spell.
Term Pack(Machine& m, const Term* args) {
  if (m.constraints == kNil) return Deref(args[0]);
  const Term relations = WaitingRelations(m, m.Cons(args[0], args[1]));
  return relations == kNil ? Deref(args[0]) : m.List({sym::kHole, args[0], relations});
}

Term Unpack(Machine& m, const Term* args) {
  Terms parts;
  if (!IsForm(args[0], sym::kHole, 3, parts)) return Deref(args[0]);
  return ResumeRelations(m, parts[2]) ? Deref(parts[1]) : kFail;
}

}  // namespace

void AddRelationBuiltins(Program& program) {
  const auto arithmetic = [&](std::string_view name, BuiltinCode run) {
    program.AddBuiltin({name, 2, run, Type::kAny, Effect::kPure, Answers::kAtMostOne});
  };
  arithmetic("#+", Relate<Relation::kSum>);
  arithmetic("#-", Relate<Relation::kDifference>);
  arithmetic("#*", Relate<Relation::kProduct>);
  arithmetic("#div", Relate<Relation::kFlooredQuotient>);
  arithmetic("#//", Relate<Relation::kQuotient>);
  arithmetic("#mod", Relate<Relation::kModulo>);
  arithmetic("#min", Relate<Relation::kMinimum>);
  arithmetic("#max", Relate<Relation::kMaximum>);
  program.AddBuiltin({"#<", 2, Comparison<Relation::kLess>, Type::kBool});
  program.AddBuiltin({"#>", 2, Comparison<Relation::kGreater>, Type::kBool});
  program.AddBuiltin({"#\\=", 2, Comparison<Relation::kUnequal>, Type::kBool});
  program.AddBuiltin({"#=", 2, Equal, Type::kBool});
  program.AddBuiltin({"__set-relations-aside", 0, SetAside, Type::kBool, Effect::kReads});
  program.AddBuiltin({"__with-relations", 2, Pack, Type::kAny, Effect::kReads});
  program.AddBuiltin(
      {"__resume-relations", 1, Unpack, Type::kAny, Effect::kReads, Answers::kAtMostOne});
}

}  // namespace mj
