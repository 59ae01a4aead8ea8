#include "runtime/machine/errors.h"

#include <absl/strings/str_cat.h>

#include "runtime/runtime.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

std::string WithArticle(std::string_view noun) {
  const bool vowel = std::string_view("aeiouAEIOU").find(noun[0]) != std::string_view::npos;
  return (vowel ? "an " : "a ") + std::string(noun);
}

}  // namespace

Term Formal(Machine& m, std::string_view name, std::initializer_list<Term> parts) {
  return m.Cons(m.runtime.symbols.Intern(name), m.List(parts));
}

Term RaiseUnbound(Machine& m) {
  return m.Raise(m.runtime.symbols.Intern("instantiation_error"),
                 "needs a value where it has an unbound variable");
}

Term RaiseCyclic(Machine& m) {
  return m.Raise(Formal(m, "representation_error", {m.runtime.symbols.Intern("acyclic_term")}),
                 "cannot take an atom that contains itself");
}

Term RaiseBadArgument(Machine& m, int position, std::string_view expected, Term culprit) {
  if (IsVariable(Deref(culprit))) return RaiseUnbound(m);
  m.Lock();  // A handle prints by its own code.
  Symbols& symbols = m.runtime.symbols;
  return m.Raise(Formal(m, "BadArgType", {Int(position), symbols.Intern(expected), culprit}),
                 absl::StrCat("needs ", WithArticle(expected), " as argument ", position, ", not ",
                              Quoted(symbols, culprit)));
}

Term RaiseTypeError(Machine& m, std::string_view expected, Term culprit) {
  if (IsVariable(Deref(culprit))) return RaiseUnbound(m);
  m.Lock();
  Symbols& symbols = m.runtime.symbols;
  return m.Raise(Formal(m, "type_error", {symbols.Intern(expected), culprit}),
                 absl::StrCat("needs ", WithArticle(expected), ", not ", Quoted(symbols, culprit)));
}

}  // namespace mj
