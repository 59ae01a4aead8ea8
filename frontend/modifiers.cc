#include "frontend/modifiers.h"

#include "frontend/frontend.h"
#include "runtime/machine/errors.h"
#include "runtime/terms/copy.h"

namespace mj {
namespace {

Term AddModifier(Machine& m, const Term* args) {
  for (const int i : {0, 1}) {
    if (!IsSymbol(Deref(args[i]))) return RaiseBadArgument(m, i + 1, "Symbol", args[i]);
  }
  if (!m.at_rest) return m.Defer();
  Frontend::Of(m).modifiers.Add(Deref(args[0]), Deref(args[1]));
  m.runtime.program.TouchAll();
  return kTrue;
}

Term Lift(Machine& m, Term pattern, Terms& guards, uint32_t depth) {
  Terms parts;
  if (depth > m.runtime.options.limits.nesting || Elements(pattern, parts) != kNil) return pattern;
  const Term guard =
      depth == 0 ? kNone
                 : Frontend::Of(m).modifiers.GuardOf(m, m.runtime.program.self_scope(), parts);
  if (guard == kNone) {
    const bool conjunction = depth == 0 && !parts.empty() && parts[0] == sym::kComma;
    for (Term& part : parts) part = Lift(m, part, guards, conjunction ? 0 : depth + 1);
    return m.List(parts);
  }
  parts[0] = m.NewVariable();
  guards.push_back(m.Cons(guard, m.List(parts)));
  return parts[0];
}

Term LiftModifiers(Machine& m, const Term* args) {
  if (IsCyclic(m, args[0])) return RaiseCyclic(m);
  Terms guards;
  const Term pattern = Lift(m, Deref(args[0]), guards, 0);
  return m.List({pattern, m.List(guards)});
}

}  // namespace

Term PatternModifiers::GuardOf(Machine& m, Scope scope, std::span<const Term> parts) const {
  if (parts.empty() || !IsSymbol(parts[0])) return kNone;
  Symbols& symbols = m.runtime.symbols;
  const bool equal = parts.size() == 2 && symbols.Name(parts[0]) == ":=";
  const bool typed = parts.size() == 3 && parts[0] == sym::kColon &&
                     (IsSlot(parts[1]) || IsVariable(parts[1])) && IsSymbol(parts[2]);
  if (equal) return symbols.Intern("==");
  if (typed) {
    Frontend::Of(m).LoadBuiltins("modifiers");
    return symbols.Intern("matches-typed-variable");
  }
  for (const auto& [head, guard] : added_) {
    if (head == parts[0] && m.runtime.program.Find(scope, guard, parts.size())) return guard;
  }
  return kNone;
}

void AddModifierBuiltins(Program& program) {
  program.AddBuiltin({.spelling = "add-pattern-modifier!",
                      .arity = 2,
                      .run = AddModifier,
                      .result = Type::kBool,
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
  program.AddBuiltin(
      {"lift-pattern-modifiers", 1, LiftModifiers, Type::kExpression, Effect::kReads});
}

}  // namespace mj
