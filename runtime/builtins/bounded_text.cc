#include "runtime/builtins/bounded_text.h"

#include <absl/strings/str_cat.h>

#include "runtime/machine/errors.h"
#include "runtime/runtime.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

struct ComputedSymbols final : Extension {
  explicit ComputedSymbols(Runtime&) {}
  uint32_t newest = 0;
  size_t bytes = 0;
};

}  // namespace

size_t MostTextBytes(const Machine& m) { return m.runtime.options.limits.memory_bytes / 2; }

Term RaiseOverLimit(Machine& m, std::string_view what) {
  return m.Raise(Formal(m, "resource_error", {m.runtime.symbols.Intern("memory")}),
                 absl::StrCat(std::string(what), " would take over half of the limit of ",
                              m.runtime.options.limits.memory_bytes >> 20, " MB of memory"),
                 Error::Kind::kBare);
}

std::optional<std::string> PrintWithinLimit(Machine& m, Term term) {
  const size_t most = MostTextBytes(m);
  std::string text = Print(m.runtime.symbols, term, most);
  if (text.size() < most) return text;
  RaiseOverLimit(m, "the text of this atom");
  return std::nullopt;
}

// Stopping at half leaves room for the session to go on.
Term InternWithinLimit(Machine& m, std::string_view name) {
  constexpr size_t kTableBytes = 48;
  const size_t cost = name.size() + kTableBytes;
  auto& computed = m.runtime.Get<ComputedSymbols>();
  if (computed.bytes + cost > MostTextBytes(m)) {
    return RaiseOverLimit(m, "the symbols that the program has made");
  }
  const Term symbol = m.runtime.symbols.Intern(name);
  if (SymbolId(symbol) > computed.newest) {
    computed.newest = SymbolId(symbol);
    computed.bytes += cost;
    m.runtime.NoteLasting(cost);
  }
  return symbol;
}

}  // namespace mj
