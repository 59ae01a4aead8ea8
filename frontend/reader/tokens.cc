#include "frontend/reader/tokens.h"

#include <re2/re2.h>

#include "runtime/machine/errors.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

Outcome RegisterToken(TokenClasses& tokens, Machine& m, const Term* args) {
  const Term pattern = Deref(args[0]);
  const Term constructor = Deref(args[1]);
  if (!IsString(pattern)) return RaiseBadArgument(m, 1, "String", pattern);
  if (!IsSymbol(constructor)) return RaiseBadArgument(m, 2, "Symbol", constructor);
  if (!m.at_safepoint) return m.Defer();
  NoteSyntaxChanged(m);
  const std::string fault = tokens.Register(std::string(StringValue(pattern)), constructor);
  if (fault.empty()) return kTrue;
  return m.Raise(Formal(m, "syntax_error", {pattern}), "has a faulty regular expression: " + fault);
}

Outcome UnregisterToken(TokenClasses& tokens, Machine& m, const Term* args) {
  const Term pattern = Deref(args[0]);
  if (!IsString(pattern)) return RaiseBadArgument(m, 1, "String", pattern);
  if (!m.at_safepoint) return m.Defer();
  NoteSyntaxChanged(m);
  tokens.Unregister(std::string(StringValue(pattern)));
  return kTrue;
}

}  // namespace

// So that nothing keeps what `parse` has answered.
void NoteSyntaxChanged(Machine& m) { m.runtime.program.Touch(m.runtime.symbols.Intern("parse")); }

void AddTokenBuiltins(Program& program, TokenClasses& tokens) {
  program.AddBuiltin({.spelling = "register-token!",
                      .arity = 2,
                      .run = Method<RegisterToken>(tokens),
                      .result = Type::kBool,
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "unregister-token!",
                      .arity = 1,
                      .run = Method<UnregisterToken>(tokens),
                      .result = Type::kBool,
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
}

std::string TokenClasses::Register(const std::string& pattern, Term constructor, Builder build) {
  auto compiled = std::make_shared<RE2>(pattern, RE2::Quiet);
  if (!compiled->ok()) return compiled->error();
  Unregister(pattern);
  classes_.insert(classes_.begin(), {std::move(compiled), constructor, std::move(build)});
  return {};
}

void TokenClasses::Unregister(const std::string& pattern) {
  std::erase_if(classes_, [&](const Class& known) { return known.pattern->pattern() == pattern; });
}

Outcome TokenClasses::Match(Machine& m, std::string_view token) const {
  m.Lock();  // A builder is an extension's code.
  for (const Class& known : classes_) {
    if (RE2::FullMatch({token.data(), token.size()}, *known.pattern)) {
      if (known.build) return known.build(m, token);
      return m.List({known.constructor, m.String(token)});
    }
  }
  return kNone;
}

}  // namespace mj
