#include "frontend/translate/modifiers.h"

#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

Outcome AddModifier(PatternModifiers& modifiers, Machine& m, const Term* args) {
  for (const int i : {0, 1}) {
    if (!IsSymbol(Deref(args[i]))) return RaiseBadArgument(m, i + 1, "Symbol", args[i]);
  }
  if (!m.at_safepoint) return m.Defer();
  modifiers.Add(Deref(args[0]), Deref(args[1]));
  m.runtime.program.TouchAll();
  return kTrue;
}

Term Lift(const PatternModifiers& modifiers, Machine& m, Term pattern, Terms& guards,
          uint32_t depth) {
  Terms parts;
  if (depth > m.runtime.options.limits.nesting || Elements(pattern, parts) != kNil) return pattern;
  const auto [guard, takes_whole] =
      depth == 0 ? PatternModifiers::Guard{}
                 : modifiers.GuardOf(m, m.runtime.program.self_scope(), pattern);
  if (guard == kNone) {
    const bool conjunction = depth == 0 && !parts.empty() && parts[0] == sym::kComma;
    for (Term& part : parts) part = Lift(modifiers, m, part, guards, conjunction ? 0 : depth + 1);
    return m.List(parts);
  }
  if (takes_whole) parts = {kNone, pattern};
  parts[0] = m.NewVariable();
  guards.push_back(m.Cons(guard, m.List(parts)));
  return parts[0];
}

Outcome LiftModifiers(PatternModifiers& modifiers, Machine& m, const Term* args) {
  if (IsCyclic(m, args[0])) return RaiseCyclic(m);
  Terms guards;
  const Term pattern = Lift(modifiers, m, Deref(args[0]), guards, 0);
  return m.List({pattern, m.List(guards)});
}

}  // namespace

PatternModifiers::Guard PatternModifiers::GuardOf(Machine& m, Scope scope, Term position) const {
  const Terms parts = PartsOf(position);
  if (parts.empty() || !IsSymbol(parts[0])) return {};
  Symbols& symbols = m.runtime.symbols;
  const bool equal = parts.size() == 2 && symbols.Name(parts[0]) == ":=";
  const bool typed = parts.size() == 3 && parts[0] == sym::kColon &&
                     (IsSlot(parts[1]) || IsVariable(parts[1])) && IsSymbol(parts[2]);
  if (equal) return {symbols.Intern("==")};
  if (typed) {
    shipped_.LoadBuiltins("modifiers");
    return {symbols.Intern("matches-typed-variable")};
  }
  for (const auto& [head, guard] : added_) {
    if (head == parts[0] && m.runtime.program.Find(scope, guard, parts.size())) return {guard};
  }
  if (owners.empty()) return {};
  position = Deref(position);
  return {owners.Ask(kNone, m, IsStored(position) ? Instantiate(m, position) : position), true};
}

PatternModifiers::PatternModifiers(Program& program, ShippedFiles& shipped) : shipped_(shipped) {
  program.AddBuiltin({.spelling = "add-pattern-modifier!",
                      .arity = 2,
                      .run = Method<AddModifier>(*this),
                      .result = Type::kBool,
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "lift-pattern-modifiers",
                      .arity = 1,
                      .run = Method<LiftModifiers>(*this),
                      .result = Type::kExpression,
                      .effect = Effect::kReads});
}

}  // namespace mj
