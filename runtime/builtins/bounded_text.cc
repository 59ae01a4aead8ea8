#include "runtime/builtins/bounded_text.h"

#include <absl/strings/str_cat.h>

#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/handle.h"

namespace mj {

constexpr std::string_view kTextOfAtom = "the text of this atom";

size_t MostTextBytes(const Machine& m) { return m.runtime.options.limits.memory_bytes / 2; }

Outcome RaiseOverLimit(Machine& m, std::string_view what) {
  return m.Raise(Formal(m, "resource_error", {m.runtime.symbols.Intern("memory")}),
                 absl::StrCat(std::string(what), " would take over half of the limit of ",
                              m.runtime.options.limits.memory_bytes >> 20, " MB of memory"),
                 Error::Kind::kBare);
}

bool CheckSpellable(Machine& m, Term term) {
  return LeastTextSize(term, MostTextBytes(m)) <= MostTextBytes(m) ||
         RaiseOverLimit(m, kTextOfAtom) != kUnwind;
}

std::optional<std::string> PrintWithinLimit(Machine& m, Term term, Notation notation) {
  if (!CheckSpellable(m, term)) return std::nullopt;
  // A handle prints by its own code.
  if (!m.locked && m.runtime.store.has_had_handles()) {
    ForEachLeaf(term, [&m](Term leaf) {
      if (IsHandle(leaf)) m.Lock();
    });
  }
  const size_t most = MostTextBytes(m);
  std::string text = Print(m.runtime.symbols, term, most, notation);
  if (text.size() < most) return text;
  RaiseOverLimit(m, kTextOfAtom);
  return std::nullopt;
}

Outcome InternWithinLimit(Machine& m, std::string_view name) {
  if (name.size() > MostTextBytes(m)) return RaiseOverLimit(m, "this symbol");
  Symbols& symbols = m.runtime.symbols;
  const size_t before = symbols.bytes();
  const Term symbol = symbols.InternTransient(name);
  if (const size_t grown = symbols.bytes() - before; grown != 0) {
    m.Lock();
    m.runtime.NoteGrowth(grown);
  }
  return symbol;
}

}  // namespace mj
