#include "seams/caching/keys.h"

namespace mj {
namespace {

Term VariablesOf(Machine& m, const Term* args) {
  if (!IsOpen(args[0])) return kNil;
  if (IsCyclic(m, args[0])) return RaiseCyclic(m);
  VariableNumbers numbers;
  m.runtime.store.Intern(args[0], numbers);
  Term variables = kNil;
  for (uint32_t i = numbers.size(); i-- > 0;) variables = m.Cons(numbers[i], variables);
  return variables;
}

// An answer that is kept under a plain number must come from the plain number's arithmetic.
Term WithoutStandIns(Machine& m, const Term* args) {
  const Term term = Plain(Deref(args[0]));
  if (!IsOnHeap(term) || !IsCompound(term)) return term;
  VariableNumbers variables;
  const Term stored = m.runtime.store.Intern(term, variables);
  SlotValues slots;
  for (uint32_t i = 0; i < variables.size(); ++i) slots[Slot(i)] = variables[i];
  return Instantiate(m, stored, slots);
}

}  // namespace

Term VariantKey(Machine& m, Term term) {
  Store& store = m.runtime.store;
  VariableNumbers variables;
  const Term stored = store.Intern(Deref(term), variables);
  if (variables.size() == 0) return stored;
  // Only ground terms are interned, so each variable stands for a term that no program can spell.
  const uint64_t height = m.trail_height;
  for (uint32_t i = 0; i < variables.size(); ++i) m.Bind(variables[i], m.Cons(sym::kHole, Int(i)));
  const Term key = store.Intern(Deref(term));
  m.Undo(height);
  return key;
}

std::string DescribeEffect(Machine& m, const Function& function, const ir::Facts& facts) {
  const std::string start =
      Quoted(m, function.name) + " is " + std::string(ir::NameOf(facts.effect));
  if (facts.culprit == function.name) return start;
  if (WordOf(m, facts.culprit) == "apply") {
    return start + ", because it calls a function that is chosen at run time";
  }
  return start + ", because of " + Quoted(m, facts.culprit);
}

Term EffectReason(Machine& m, const ir::Facts& facts) {
  return m.List({Word(m, ir::NameOf(facts.effect)), facts.culprit});
}

void AddKeyBuiltins(Program& program) {
  program.AddBuiltin({"__variables-of", 1, VariablesOf, Type::kExpression});
  program.AddBuiltin({"__without-stand-ins", 1, WithoutStandIns});
}

}  // namespace mj
