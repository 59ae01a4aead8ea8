// Reads file names from standard input, and writes what the reader makes of each on one line, as
// dump.pl does for the grammar.
#include <absl/strings/str_format.h>

#include <fstream>
#include <iostream>

#include "frontend/reader/reader.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/lists.h"
#include "runtime/terms/numbers.h"

namespace mj {
namespace {

std::string Show(Machine& m, Term t, VariableNumbers& variables) {
  if (IsVariable(t)) return absl::StrFormat("$%d ", variables.NumberOf(t));
  if (IsFloat(t)) return absl::StrFormat("%.16e ", FloatValue(t));
  if (IsInteger(t)) return PrintNumber(t) + " ";
  if (IsSymbol(t) || IsString(t)) {
    std::string text = IsSymbol(t) ? "symbol" : "string";
    for (const unsigned char byte : IsSymbol(t) ? m.runtime.symbols.Name(t) : StringValue(t)) {
      text += ":" + std::to_string(byte);
    }
    return text + " ";
  }
  std::string text = "( ";
  ForEachElement(t, [&](Term element) { text += Show(m, element, variables); });
  return text + ") ";
}

// Loading checks a file in one pass and builds it in a second, so both are tried.
std::string Dump(Machine& m, const std::string& text) {
  Reader checker(m, text);
  checker.StartFile();
  while (checker.SkipForm()) {
  }
  if (checker.error()) return "error";
  Reader reader(m, text);
  reader.StartFile();
  std::string line;
  while (const std::optional<Reader::Form> form = reader.NextForm()) {
    VariableNumbers variables;
    line += (form->runs ? "!" : "") + Show(m, form->term, variables);
  }
  return reader.error() ? "an error that the first pass missed" : line;
}

}  // namespace
}  // namespace mj

int main() {
  mj::Runtime runtime({});
  for (std::string path; std::getline(std::cin, path);) {
    std::ifstream file(path, std::ios::binary);
    std::cout << mj::Dump(runtime.machine, {std::istreambuf_iterator<char>(file), {}}) << '\n';
  }
}
