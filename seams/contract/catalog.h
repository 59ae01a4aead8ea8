// The declarations in &metta, and the checker that every write there passes.
//
// What a row must look like is said by other rows: `kind`, `vocabulary` and `routed-by-shape`.
// The shipped ones are in frontend/library/catalog.metta, and come when &metta is first used.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "seams/support.h"

namespace mj {

class Catalog final : public Extension {
 public:
  explicit Catalog(Runtime& runtime) : runtime_(runtime) {}

  // The rows with this head, as stored templates, in the order they came.
  std::span<const Term> Rows(std::string_view head) const;
  // The parts of those whose first argument is this ground term, or a name of this space.
  std::vector<Terms> About(std::string_view head, Term subject) const;
  std::vector<Terms> About(std::string_view head, const Space& space) const;
  // The word in the newest (HEAD SUBJECT WORD ...), or nothing.
  template <class Subject>
  std::string_view Setting(std::string_view head, const Subject& subject) const {
    const std::vector<Terms> rows = About(head, subject);
    return rows.empty() || rows.back().size() < 3 ? "" : WordOf(runtime_.machine, rows.back()[2]);
  }

  // The most specific row of a kind that is routed by shape whose pattern covers the query. kNone
  // if there is none, and kLeave after raising because two disagree.
  Term Route(Machine& m, std::string_view head, const Space& space, Term query) const;

  // Returns false after raising. The machine is at rest.
  bool Check(Machine& m, Term atom) const;
  void LoadPresets(Space& metta);
  // Keeps up with a change to &metta.
  void Note(Machine& m, Term atom, bool added);
  // After a rollback, which returns rows to their old places among the others.
  void Reload(Machine& m, const Space& metta);

  void Trace(Marker& marker) const override;

 private:
  bool Fits(Machine& m, Term value, Term spec) const;
  bool CheckAgainst(Machine& m, Term atom, const Terms& parts, std::span<const Term> specs) const;
  bool CheckKind(Machine& m, Term atom, const Terms& parts) const;

  Runtime& runtime_;
  absl::flat_hash_map<Term, std::vector<Term>> rows_;  // By head.
};

// algebra.cc. These return false after raising.
bool CheckAlgebra(Machine& m, Term row);
bool CheckAnnotations(Machine& m, Term row);

// reflection.cc. &metta's answer to a pattern that asks for `effect`, `op` or `defined` rows,
// which are worked out on demand. kNone for any other pattern.
Term ReflectedRows(Machine& m, Term pattern);
// The strongest class among the arities of a name, or kNone if it is no function.
Term EffectClassOf(Machine& m, Scope scope, Term name);
Term OperationRow(Machine& m, const Function& builtin);

}  // namespace mj
