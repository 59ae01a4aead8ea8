// Between atoms and text.
#include <utf8cpp/utf8/unchecked.h>

#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/numbers.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

Outcome Repr(Machine& m, const Term* args) {
  const std::optional<std::string> text = PrintWithinLimit(m, args[0]);
  return text ? m.String(*text) : kUnwind;
}

Outcome ReprAsSymbol(Machine& m, const Term* args) {
  const std::optional<std::string> text = PrintWithinLimit(m, args[0], Notation::kProlog);
  return text ? InternWithinLimit(m, *text) : kUnwind;
}

Outcome Parse(Machine& m, const Term* args) {
  const std::optional<std::string> text = TextOf(m.runtime.symbols, args[0]);
  return text ? m.runtime.compiler->Parse(m, *text) : RaiseTypeError(m, "string", args[0]);
}

Outcome Concatenate(Machine& m, const Term* args) {
  const std::optional<std::string> front = TextOf(m.runtime.symbols, args[0]);
  const std::optional<std::string> back = TextOf(m.runtime.symbols, args[1]);
  if (front && back) return InternWithinLimit(m, *front + *back);
  const Term culprit = Deref(args[front ? 1 : 0]);
  return IsVariable(culprit) ? kUndecided : RaiseTypeError(m, "symbol", culprit);
}

Outcome Characters(Machine& m, const Term* args) {
  const std::optional<std::string> text = TextOf(m.runtime.symbols, args[0]);
  if (!text) return IsVariable(Deref(args[0])) ? kUndecided : RaiseTypeError(m, "symbol", args[0]);
  m.runtime.symbols.KeepReferencesIn(*text);  // No piece will spell one.
  absl::InlinedVector<Term, 32> characters;
  for (auto at = text->begin(); at != text->end();) {
    const auto start = at;
    utf8::unchecked::next(at);
    characters.push_back(m.runtime.symbols.InternTransient({start, at}));
  }
  return m.List(characters);
}

Outcome Unbound(Machine& m, const Term*) { return RaiseUnbound(m); }

}  // namespace

std::optional<std::string> TextOf(const Symbols& symbols, Term term) {
  term = Deref(term);
  if (IsString(term)) return std::string(StringValue(term));
  if (IsSymbol(term)) return std::string(symbols.Name(term));
  if (IsNumber(term)) return PrintNumber(term);
  return std::nullopt;
}

std::optional<std::string> PathArgument(Machine& m, Term term) {
  std::optional<std::string> path = TextOf(m.runtime.symbols, term);
  if (!path) {
    RaiseTypeError(m, "path", term);
    return std::nullopt;
  }
  if (path->find('\0') == std::string::npos) return path;
  m.Raise(Formal(m, "domain_error", {m.runtime.symbols.Intern("path"), term}),
          "has a NUL character in a path");
  return std::nullopt;
}

void AddTextBuiltins(Program& program) {
  program.AddBuiltin(
      {.spelling = "repr", .arity = 1, .run = Repr, .result = Type::kString, .needs_lock = false});
  program.AddBuiltin({.spelling = "repra",
                      .arity = 1,
                      .run = ReprAsSymbol,
                      .result = Type::kSymbol | Type::kBool,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "parse",
                      .arity = 1,
                      .run = Parse,
                      .needs_lock = false,
                      .reads = Reads::kProgram,
                      .makes_variables = true});
  program.AddBuiltin({.spelling = "sread",
                      .arity = 1,
                      .run = Parse,
                      .needs_lock = false,
                      .reads = Reads::kProgram,
                      .makes_variables = true});
  program.AddBuiltin({.spelling = "atom_concat",
                      .arity = 2,
                      .run = Concatenate,
                      .result = Type::kSymbol | Type::kBool,
                      .needs_lock = false,
                      .relation = "__split-symbol"});
  program.AddBuiltin({.spelling = "atom_chars",
                      .arity = 1,
                      .run = Characters,
                      .result = Type::kExpression,
                      .needs_lock = false,
                      .relation = "__spell-symbol"});
  program.AddBuiltin({.spelling = "__raise-unbound", .arity = 0, .run = Unbound});
}

}  // namespace mj
