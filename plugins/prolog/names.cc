#include "names.h"

#include "session.h"

namespace plugin::prolog {

atom_t Names::AtomOf(mj_engine* e, mj_term symbol) {
  if (const auto found = atoms_.find(symbol); found != atoms_.end()) return found->second;
  size_t size = 0;
  const char* text = mj->text(e, symbol, &size);
  const std::string name(text, size);
  if (Symbol(e, name) != symbol) return 0;
  return atoms_[symbol] = PL_new_atom_mbchars(REP_UTF8, size, name.c_str());
}

mj_term Names::SymbolOf(mj_engine* e, atom_t atom) {
  if (const auto found = symbols_.find(atom); found != symbols_.end()) return found->second;
  const term_t name = PL_new_term_ref();
  Check(name != 0 && PL_put_atom(name, atom));
  const mj_term symbol = Symbol(e, TextOf(name, CVT_ATOM | CVT_WRITE));
  PL_reset_term_refs(name);
  PL_register_atom(atom);
  return symbols_[atom] = symbol;
}

void Names::Clear() {
  for (const auto& [symbol, atom] : atoms_) PL_unregister_atom(atom);
  for (const auto& [atom, symbol] : symbols_) PL_unregister_atom(atom);
  atoms_.clear();
  symbols_.clear();
}

std::string TextOf(term_t term, unsigned kinds) {
  buf_mark_t mark = 0;
  PL_mark_string_buffers(&mark);
  size_t size = 0;
  char* bytes = nullptr;
  const bool is_text = PL_get_nchars(term, &size, &bytes, kinds | REP_UTF8);
  std::string text = is_text ? std::string(bytes, size) : "";
  PL_release_string_buffers_from_mark(mark);
  // Writing a term that is too deep leaves an exception.
  if (!is_text) Check(PL_exception(nullptr) == 0);
  if (!is_text) throw Failure{"type_error", "needs text from Prolog, and has another term"};
  return text;
}

void PutText(term_t into, int kind, std::string_view text) {
  Check(PL_put_chars(into, kind | REP_UTF8, text.size(), text.empty() ? "" : text.data()));
}

}  // namespace plugin::prolog
