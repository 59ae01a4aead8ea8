#include "seams/contract/description.h"

#include "runtime/builtins/capabilities.h"

namespace mj {

std::vector<Term> RowsDescribing(Machine& m, const Space& space) {
  const Term name = space.name();
  std::vector<Term> rows;
  if (IsCons(name)) rows.push_back(Formal(m, "parametric", {name}));
  if (space.parent != nullptr) rows.push_back(Formal(m, "inherits", {name, space.parent->name()}));
  if (space.restricted) rows.push_back(Formal(m, "restricted", {name}));
  for (const Capability one : {Capability::kFile, Capability::kProcess, Capability::kNetwork}) {
    if ((space.grants & GrantBit(one)) == 0) continue;
    rows.push_back(Formal(m, "grants", {name, Word(m, NameOf(one))}));
  }
  return rows;
}

}  // namespace mj
