#include "frontend/rules.h"

#include <algorithm>
#include <array>

#include "frontend/frontend.h"
#include "runtime/machine/errors.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

constexpr std::array<std::string_view, 14> kProtected{"eval",     "evalc", "chain",
                                                      "let",      "unify", "superpose",
                                                      "collapse", "call",  "translatePredicate",
                                                      "reduce",   "if",    "case",
                                                      "catch",    "cut"};

Term AddRule(Machine& m, const Term* args) {
  Symbols& symbols = m.runtime.symbols;
  const Term name = Deref(args[0]);
  if (!IsSymbol(name)) return RaiseBadArgument(m, 1, "Symbol", name);
  if (std::ranges::count(kProtected, symbols.Name(name)) != 0) {
    return m.Raise(
        Formal(m, "permission_error",
               {symbols.Intern("register"), symbols.Intern("metta_protected_core"), name}),
        "cannot take over " + Quoted(symbols, name) + ", which the language rests on");
  }
  if (!m.at_rest) return m.Defer();
  Frontend::Of(m).rules.Add(name);
  m.runtime.program.Touch(name);
  return kTrue;
}

Term RemoveRule(Machine& m, const Term* args) {
  const Term name = Deref(args[0]);
  if (!IsSymbol(name)) return RaiseBadArgument(m, 1, "Symbol", name);
  if (!m.at_rest) return m.Defer();
  Frontend::Of(m).rules.Remove(name);
  m.runtime.program.Touch(name);
  return kTrue;
}

}  // namespace

void AddRuleBuiltins(Program& program) {
  program.AddBuiltin({"add-translator-rule!", 1, AddRule, Type::kBool, Effect::kWrites});
  program.AddBuiltin({"remove-translator-rule!", 1, RemoveRule, Type::kBool, Effect::kWrites});
}

}  // namespace mj
