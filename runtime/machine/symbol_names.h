// Between symbols and their names, for code that has a machine at hand.
#pragma once

#include "runtime/machine/shared_state.h"
#include "runtime/terms/print.h"

namespace mj {

inline Term Word(Machine& m, std::string_view name) { return m.shared.symbols.Intern(name); }

// The same for a name that comes from a program's data, which is freed once nothing mentions it.
inline Term TransientWord(Machine& m, std::string_view name) {
  return m.shared.symbols.InternTransient(name);
}

// The name of a symbol, and nothing for any other term.
inline std::string_view WordOf(Machine& m, Term t) {
  return IsSymbol(t) ? m.shared.symbols.Name(t) : std::string_view();
}

inline std::string Quoted(Machine& m, Term t) { return Quoted(m.shared.symbols, t); }

}  // namespace mj
