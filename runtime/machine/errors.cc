#include "runtime/machine/errors.h"

#include <absl/strings/str_cat.h>

#include "runtime/base/native_stack.h"
#include "runtime/machine/shared_state.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

std::string WithArticle(std::string_view noun) {
  const bool vowel = std::string_view("aeiouAEIOU").find(noun[0]) != std::string_view::npos;
  return (vowel ? "an " : "a ") + std::string(noun);
}

}  // namespace

Term Formal(Machine& m, std::string_view name, std::initializer_list<Term> parts) {
  return m.Cons(m.shared.symbols.Intern(name), m.List(parts));
}

Outcome RaiseUnbound(Machine& m) {
  return m.Raise(m.shared.symbols.Intern("instantiation_error"),
                 "needs a value where it has an unbound variable");
}

Outcome RaiseCyclic(Machine& m) {
  return m.Raise(Formal(m, "representation_error", {m.shared.symbols.Intern("acyclic_term")}),
                 "cannot take an atom that contains itself");
}

Outcome RaiseBadArgument(Machine& m, int position, std::string_view expected, Term culprit) {
  if (IsVariable(Deref(culprit))) return RaiseUnbound(m);
  m.Lock();  // A handle prints by its own code.
  Symbols& symbols = m.shared.symbols;
  return m.Raise(Formal(m, "BadArgType", {Int(position), symbols.Intern(expected), culprit}),
                 absl::StrCat("needs ", WithArticle(expected), " as argument ", position, ", not ",
                              Quoted(symbols, culprit)));
}

Outcome RaiseTypeError(Machine& m, std::string_view expected, Term culprit) {
  if (IsVariable(Deref(culprit))) return RaiseUnbound(m);
  m.Lock();
  Symbols& symbols = m.shared.symbols;
  return m.Raise(Formal(m, "type_error", {symbols.Intern(expected), culprit}),
                 absl::StrCat("needs ", WithArticle(expected), ", not ", Quoted(symbols, culprit)));
}

bool CheckNotFreed(Machine& m, Term name) {
  Symbols& symbols = m.shared.symbols;
  if (!IsSymbol(name) || !symbols.NamesFreedReference(name)) return true;
  Refuse(m, "existence_error", {symbols.Intern("space"), name},
         "the anonymous space " + Quoted(symbols, name) +
             " has been freed, since no atom mentioned it; give it a name with `bind!` to keep it");
  return false;
}

Outcome RaiseResourceError(Machine& m, std::string_view what, std::string message) {
  return m.Raise(Formal(m, "resource_error", {m.shared.symbols.Intern(what)}), std::move(message),
                 Error::Kind::kBare);
}

Outcome RaiseStackExhausted(Machine& m) {
  return RaiseResourceError(m, "stack", std::string(StackExhausted::kMessage));
}

Outcome Refuse(Machine& m, std::string_view name, std::initializer_list<Term> parts,
               std::string message) {
  return m.Raise(Formal(m, name, parts), std::move(message), Error::Kind::kBare);
}

}  // namespace mj
