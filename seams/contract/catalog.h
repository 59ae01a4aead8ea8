// The declarations in &metta, and the checker that every write there passes.
//
// What a row must look like is said by other rows: `kind`, `vocabulary` and `routed-by-shape`.
// The shipped ones are in catalog.metta, and come when &metta is first used.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "frontend/reader/shipped.h"
#include "runtime/execution/nested_query.h"

namespace mj {

class Catalog final : public Extension {
 public:
  Catalog(Runtime& runtime, ShippedFiles& shipped)
      : runtime_(runtime),
        shipped_(shipped),
        find_breach_(runtime.program.Declare("__breach", 3)) {}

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
  // if there is none, and kUnwind after raising because two disagree.
  Outcome Route(Machine& m, std::string_view head, const Space& space, Term query) const;

  // Returns false after raising. The machine is at a safepoint.
  bool Check(Machine& m, Term atom) const;
  void LoadPresets(Space& metta);
  // Keeps up with a change to &metta.
  void Note(Machine& m, Term atom, bool added);
  // After a rollback, which returns rows to their old places among the others.
  void Reload(Machine& m, const Space& metta);

  void Trace(Marker& marker) const override;

  // It is given the parts of the new row.
  Handlers<void(Machine&, const Terms&)> row_added;

 private:
  bool Fits(Machine& m, Term value, Term spec) const;
  bool CheckAgainst(Machine& m, Term atom, const Terms& parts, std::span<const Term> specs) const;
  bool CheckKind(Machine& m, Term atom, const Terms& parts) const;

  // These two are in algebra.cc.
  bool CheckAlgebra(Machine& m, Term row) const;
  bool CheckAnnotations(Machine& m, Term row) const;

  Runtime& runtime_;
  ShippedFiles& shipped_;
  Function& find_breach_;                              // In laws.metta.
  absl::flat_hash_map<Term, std::vector<Term>> rows_;  // By head.
};

}  // namespace mj
