// Input, output and the clock.
#include <absl/strings/str_cat.h>
#include <utf8cpp/utf8/core.h>

#include <clocale>
#include <ctime>
#include <filesystem>
#include <iostream>

#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/runtime.h"
#include "runtime/terms/numbers.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

Term PrintLine(Machine& m, const Term* args) {
  const std::optional<std::string> text = PrintWithinLimit(m, args[0]);
  if (!text) return kLeave;
  m.runtime.WriteLine(*text);
  if (std::ferror(m.runtime.options.output) == 0) return kTrue;
  return m.Raise(m.runtime.symbols.Intern("io_error"), "cannot write the output",
                 Error::Kind::kFatal);
}

Term ReadLine(Machine& m, const Term*) {
  std::fflush(m.runtime.options.output);
  std::string line;
  if (!std::getline(std::cin, line)) return m.runtime.symbols.Intern("end_of_file");
  if (utf8::starts_with_bom(line.begin(), line.end())) line.erase(0, sizeof(utf8::bom));
  return m.runtime.compiler->Parse(m, line);
}

Term CurrentTime(Machine& m, const Term*) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return m.Float(std::chrono::duration<double>(now).count());
}

Term FormatTime(Machine& m, const Term* args) {
  const std::optional<std::string> format = TextOf(m.runtime.symbols, args[0]);
  if (!format) return RaiseTypeError(m, "string", args[0]);
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::string text(format->size() * 32 + 1, '\0');
  // A host such as Python may have set another locale.
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  localtime_r(&now, &local);
  text.resize(strftime_l(text.data(), text.size(), format->c_str(), &local, kPlain));
  return InternWithinLimit(m, text);
}

Term Arguments(Machine& m, const Term*) {
  std::vector<Term> arguments;
  for (const std::string& text : m.runtime.options.arguments) {
    if (!utf8::is_valid(text.begin(), text.end())) {
      return m.Raise(Formal(m, "representation_error", {m.runtime.symbols.Intern("utf8")}),
                     absl::StrCat("argument ", arguments.size(), " is not UTF-8"),
                     Error::Kind::kBare);
    }
    const Term number = ParseNumber(m, text);
    arguments.push_back(IsStatus(number) ? m.runtime.symbols.Intern(text) : number);
  }
  return m.List(arguments);
}

Term FileExists(Machine& m, const Term* args) {
  const std::optional<std::string> path = PathArgument(m, args[0]);
  std::error_code ignored;
  return path ? Bool(std::filesystem::is_regular_file(*path, ignored)) : kLeave;
}

}  // namespace

void AddSystemBuiltins(Program& program) {
  const auto io = [&](std::string_view name, uint32_t arity, BuiltinCode run, Type result) {
    program.AddBuiltin({name, arity, run, result, Effect::kIo});
  };
  program.AddBuiltin(AlwaysTrue({"println!", 1, PrintLine, Type::kBool, Effect::kIo}));
  io("readln!", 0, ReadLine, Type::kAny);
  io("current-time", 0, CurrentTime, Type::kFloat);
  io("format-time", 1, FormatTime, Type::kSymbol | Type::kBool);
  io("__arguments", 0, Arguments, Type::kExpression);
  io("exists_file", 1, FileExists, Type::kBool);
}

}  // namespace mj
