// Input, output and the clock.
#include <absl/strings/str_cat.h>
#include <utf8cpp/utf8/core.h>

#include <clocale>
#include <ctime>
#include <filesystem>
#include <iostream>

#include "runtime/base/locale.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/builtins.h"
#include "runtime/machine/arithmetic.h"
#include "runtime/machine/errors.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

Outcome PrintLine(Machine& m, const Term* args) {
  const std::optional<std::string> text = PrintWithinLimit(m, args[0]);
  if (!text) return kUnwind;
  m.runtime.WriteLine(*text);
  if (std::ferror(m.runtime.options.output) == 0) return kTrue;
  return m.Raise(m.runtime.symbols.Intern("io_error"), "cannot write the output",
                 Error::Kind::kFatal);
}

Outcome ReadLine(Machine& m, const Term*) {
  std::fflush(m.runtime.options.output);
  std::string line;
  if (!std::getline(std::cin, line)) return m.runtime.symbols.Intern("end_of_file");
  if (utf8::starts_with_bom(line.begin(), line.end())) line.erase(0, sizeof(utf8::bom));
  return m.runtime.compiler->Parse(m, line);
}

Outcome CurrentTime(Machine& m, const Term*) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return m.Float(std::chrono::duration<double>(now).count());
}

Outcome FormatTime(Machine& m, const Term* args) {
  const std::optional<std::string> format = TextOf(m.runtime.symbols, args[0]);
  if (!format) return RaiseTypeError(m, "string", args[0]);
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::string text(format->size() * 32 + 1, '\0');
  localtime_r(&now, &local);
  text.resize(strftime_l(text.data(), text.size(), format->c_str(), &local, PlainLocale()));
  return InternWithinLimit(m, text);
}

Outcome Arguments(Machine& m, const Term*) {
  std::vector<Term> arguments;
  for (const std::string& text : m.runtime.options.arguments) {
    if (!utf8::is_valid(text.begin(), text.end())) {
      return m.Raise(Formal(m, "representation_error", {m.runtime.symbols.Intern("utf8")}),
                     absl::StrCat("argument ", arguments.size(), " is not UTF-8"),
                     Error::Kind::kBare);
    }
    const Outcome number = ParseNumber(m, text);
    arguments.push_back(IsStatus(number) ? m.runtime.symbols.Intern(text) : *number);
  }
  return m.List(arguments);
}

Outcome FileExists(Machine& m, const Term* args) {
  const std::optional<std::string> path = PathArgument(m, args[0]);
  std::error_code ignored;
  return path ? Bool(std::filesystem::is_regular_file(*path, ignored)) : kUnwind;
}

}  // namespace

void AddSystemBuiltins(Program& program) {
  CoreFunctions& core = program.core;
  core.print_line = &program.AddBuiltin({.spelling = "println!",
                                         .arity = 1,
                                         .run = PrintLine,
                                         .result = Type::kBool,
                                         .effect = Effect::kIo,
                                         .only_answer = kTrue});
  program.AddBuiltin({.spelling = "readln!",
                      .arity = 0,
                      .run = ReadLine,
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "current-time",
                      .arity = 0,
                      .run = CurrentTime,
                      .result = Type::kFloat,
                      .effect = Effect::kIo});
  program.AddBuiltin({.spelling = "format-time",
                      .arity = 1,
                      .run = FormatTime,
                      .result = Type::kSymbol | Type::kBool,
                      .effect = Effect::kIo});
  program.AddBuiltin({.spelling = "__arguments",
                      .shown = "argv",
                      .arity = 0,
                      .run = Arguments,
                      .result = Type::kExpression,
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "exists_file",
                      .arity = 1,
                      .run = FileExists,
                      .result = Type::kBool,
                      .effect = Effect::kIo,
                      .needs = Capability::kFile});
}

}  // namespace mj
