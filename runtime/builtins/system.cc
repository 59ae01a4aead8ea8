// Input, output, checks and the clock.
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
#include "runtime/terms/unify.h"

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

std::string Shown(Machine& m, Term t) { return Print(m.runtime.symbols, t, MostTextBytes(m) / 4); }

Term Fails(Machine& m, std::string message) {
  return m.Raise(m.runtime.symbols.Intern("assertion_failed"), std::move(message),
                 Error::Kind::kFatal);
}

Term Test(Machine& m, const Term* args) {
  const Symbols& symbols = m.runtime.symbols;
  const bool holds = Variant(m, args[0], args[1]);
  m.runtime.WriteLine(absl::StrCat("is ", Shown(m, args[0]), ", should ", Shown(m, args[1]),
                                   holds ? ". ✅" : ". ❌"));
  if (holds) return kTrue;
  return Fails(m, absl::StrCat("this test failed: it is ", Quoted(symbols, args[0]),
                               ", and should be ", Quoted(symbols, args[1])));
}

Term TestWithoutExpected(Machine& m, const Term* args) {
  m.runtime.WriteLine(absl::StrCat("is ", Shown(m, args[0]), ", should have no answer. ❌"));
  return Fails(m, "this test failed: its expected side has no answer");
}

// One answer stands for itself.
Term Tested(Machine&, const Term* args) {
  return IsCons(args[0]) && Tail(args[0]) == kNil ? Head(args[0]) : args[0];
}

Term Assert(Machine& m, const Term* args) {
  if (Deref(args[0]) == kTrue) return kTrue;
  m.runtime.WriteLine("Assertion failed: " + Shown(m, args[0]));
  return Fails(m, "this assertion failed");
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
  return m.runtime.symbols.Intern(text);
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
  io("println!", 1, PrintLine, Type::kBool);
  io("readln!", 0, ReadLine, Type::kAny);
  io("test", 2, Test, Type::kBool);
  io("__test-without-expected", 1, TestWithoutExpected, Type::kBool);
  io("assert", 1, Assert, Type::kBool);
  io("current-time", 0, CurrentTime, Type::kFloat);
  io("format-time", 1, FormatTime, Type::kSymbol | Type::kBool);
  io("__arguments", 0, Arguments, Type::kExpression);
  io("exists_file", 1, FileExists, Type::kBool);
  program.AddBuiltin({"__tested", 1, Tested});
}

}  // namespace mj
