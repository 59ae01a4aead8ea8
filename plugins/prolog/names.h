// Symbols and the Prolog atoms of the same spelling, remembered so that most cross without text.
#pragma once

#include <SWI-Prolog.h>

#include <unordered_map>

#include "../support.h"

namespace plugin::prolog {

// It keeps no symbol alive, so it must be cleared after each full collection. All methods need a
// lane attached.
class Names {
 public:
  // Zero for the name of a lambda, which its spelling would not find again.
  atom_t AtomOf(mj_engine* e, mj_term symbol);
  mj_term SymbolOf(mj_engine* e, atom_t atom);
  void Clear();

 private:
  // Each entry holds one reference to its atom.
  std::unordered_map<mj_term, atom_t> atoms_;
  std::unordered_map<atom_t, mj_term> symbols_;
};

// Of an atom, a string or a number, in UTF-8.
std::string TextOf(term_t term, unsigned kinds = CVT_ATOMIC);
void PutText(term_t into, int kind, std::string_view text);

}  // namespace plugin::prolog
