// An algebra's laws are tried on its whole carrier when it is declared.
#include "seams/contract/catalog.h"

namespace mj {
namespace {

// The elements of (WORD ELEMENT...), or nothing if it is not that.
std::optional<Terms> Section(Machine& m, Term t, std::string_view word) {
  Terms parts = PartsOf(t);
  if (parts.empty() || WordOf(m, parts[0]) != word) return std::nullopt;
  parts.erase(parts.begin());
  return parts;
}

bool Faulty(Machine& m, Term name, Term culprit, const std::string& fault) {
  Refuse(m, "metta_algebra_refused", {name, culprit},
         "the algebra " + Quoted(m, name) + " " + fault);
  return false;
}

}  // namespace

bool Catalog::CheckAlgebra(Machine& m, Term row) const {
  const Runtime::Pin pin(m.runtime);
  const Terms parts = PartsOf(m.runtime.store.Intern(row));
  if (parts.size() != 9) return true;
  const Term name = parts[1];
  const auto laws = Section(m, parts[6], "laws");
  const auto carrier = Section(m, parts[7], "carrier");
  if (!IsGround(m, row) || !laws || !carrier || !Section(m, parts[8], "requires")) {
    return Faulty(m, name, row,
                  "must be ground, and end in (laws ...) (carrier ...) (requires ...)");
  }
  shipped_.LoadBuiltins("laws");
  const Term operations = m.runtime.store.List(std::span<const Term>(parts).subspan(2, 4));
  for (const Term law : *laws) {
    const Outcome found = FirstAnswer(m, find_breach_, std::array{law, operations, Tail(parts[7])});
    if (found == kUnwind) return false;
    if (found == kFail) continue;
    if (IsSymbol(*found)) return Faulty(m, name, law, "claims the unknown law " + Quoted(m, law));
    return Faulty(m, name, m.Cons(law, *found),
                  "breaks its law " + Quoted(m, law) + " at " + Quoted(m, *found));
  }
  return true;
}

bool Catalog::CheckAnnotations(Machine& m, Term row) const {
  const Terms parts = PartsOf(row);
  if (parts.size() < 3) return true;
  const std::vector<Terms> algebras = About("algebra", parts[2]);
  if (algebras.empty()) return Faulty(m, parts[2], row, "has not been declared");
  const auto offered = parts.size() > 3 ? Section(m, parts[3], "capabilities") : Terms();
  if (!offered) return Faulty(m, parts[2], parts[3], "can be followed only by (capabilities ...)");
  for (const Term needed : Section(m, algebras[0].back(), "requires").value_or(Terms())) {
    if (std::ranges::none_of(*offered, [&](Term one) { return Identical(m, one, needed); })) {
      return Faulty(m, parts[2], needed,
                    "requires " + Quoted(m, needed) + ", which " + Quoted(m, parts[1]) +
                        " does not list among its capabilities");
    }
  }
  return true;
}

}  // namespace mj
