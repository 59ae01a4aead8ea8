// Any bytes are either refused at a place that can be shown, or are forms that print and read back.
#include <utf8cpp/utf8/core.h>

#include "frontend/reader/diagnostics.h"
#include "frontend/reader/reader.h"
#include "runtime/machine/unify.h"
#include "runtime/terms/print.h"
#include "tests/fuzz/fuzzer.h"

namespace mj {
namespace {

void ShowFault(Machine& m, std::string_view text, const SyntaxError& error) {
  Require(error.offset <= text.size(), "a fault lies in the text");
  Sources sources;
  const uint32_t source = sources.Add("input");
  sources[source].SetText(std::string(text));
  const std::string report = Describe(m, sources, {{source, error.offset}}, "error", error.message);
  Require(utf8::is_valid(report.begin(), report.end()), "a report is UTF-8");
}

void Read(Machine& m, std::string_view text) {
  Reader checker(m, text);
  checker.StartFile();
  size_t forms = 0;
  while (checker.SkipForm()) ++forms;
  if (const auto& error = checker.error()) return ShowFault(m, text, *error);
  Require(utf8::is_valid(text.begin(), text.end()), "only UTF-8 passes the check");

  Reader reader(m, text);
  reader.StartFile();
  for (; const std::optional<Reader::Form> form = reader.NextForm(); --forms) {
    const std::string printed = Print(m.runtime.symbols, form->term);
    const std::optional<Term> again = Reader(m, printed).OnlyAtom();
    Require(again && Variant(m, *again, form->term), "what is printed reads back");
  }
  Require(!reader.error() && forms == 0, "the check and the reading see the same forms");
}

}  // namespace
}  // namespace mj

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  mj::Read(mj::MachineForInput(), {reinterpret_cast<const char*>(data), size});
  return 0;
}
