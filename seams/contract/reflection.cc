#include "seams/contract/reflection.h"

#include <absl/container/flat_hash_set.h>

#include "seams/contract/description.h"

namespace mj {
namespace {

Term SpaceRows(Machine& m, const Catalog& catalog, std::string_view head) {
  const auto& stored = catalog.Rows(head);
  std::vector<Term> rows(stored.begin(), stored.end());
  for (const Space& space : m.runtime.program.spaces()) {
    if (!IsAnonymous(m, space)) continue;
    for (const Term row : RowsDescribing(m, space)) rows.push_back(row);
  }
  return m.List(rows);
}

// The strongest class among the arities of a name, or kNone if it is no function.
Term EffectClassOf(Machine& m, EffectAnalysis& effects, Scope scope, Term name) {
  const Program& program = m.runtime.program;
  std::optional<Effect> strongest;
  for (const uint32_t arity : program.Arities(scope, name)) {
    Function& function = *program.Find(scope, name, arity);
    const Effect effect = effects.Of(m, function.Plain(), {.runs_rules = true}).Class();
    strongest = std::max(strongest.value_or(effect), effect);
  }
  return strongest ? Word(m, ir::NameOf(*strongest)) : kNone;
}

}  // namespace

Term EffectReason(Machine& m, const ir::Facts& facts) {
  return m.List({Word(m, ir::NameOf(facts.effect)), facts.culprit});
}

Term OperationRow(Machine& m, const Function& builtin) {
  const bool many = builtin.builtin->answers == Answers::kMany;
  return Formal(m, "op", {builtin.name, Int(builtin.arity), Word(m, many ? "many" : "det")});
}

Term ReflectedRows(Machine& m, const Catalog& catalog, EffectAnalysis& effects, Term pattern) {
  const Terms parts = PartsOf(pattern);
  const std::string_view head = parts.empty() ? "" : WordOf(m, parts[0]);
  if (head == "inherits" || head == "restricted" || head == "grants")
    return SpaceRows(m, catalog, head);
  if (head != "effect" && head != "op" && head != "defined") return kNone;
  if (parts.size() != (head == "op" ? 4 : 3)) return kNone;
  Program& program = m.runtime.program;
  const Term wanted = parts[head == "defined" ? 2 : 1];

  std::vector<Term> rows;
  absl::flat_hash_set<std::pair<const Space*, Term>> described;
  for (const Function* function : program.Functions()) {
    const Term name = function->name;
    if (function->hidden || (!IsVariable(wanted) && wanted != name)) continue;
    if (head == "op") {
      if (function->builtin != nullptr) rows.push_back(OperationRow(m, *function));
    } else if (head == "defined") {
      if (function->space != nullptr && described.emplace(function->space, name).second) {
        rows.push_back(m.List({parts[0], function->space->name(), name}));
      }
    } else if (described.emplace(nullptr, name).second) {
      const bool seen_from_self = program.IsFunction(program.self_scope(), name);
      const Scope scope = seen_from_self ? program.self_scope() : Scope{function->space};
      rows.push_back(m.List({parts[0], name, EffectClassOf(m, effects, scope, name)}));
    }
  }
  // A function's one `effect` row already includes what was declared of it.
  for (const Term row : catalog.Rows(head)) {
    if (!IsCons(Tail(row)) || !described.contains({nullptr, Head(Tail(row))})) {
      rows.push_back(Instantiate(m, row));
    }
  }
  return m.List(rows);
}

}  // namespace mj
