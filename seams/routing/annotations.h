// The annotations of the candidates that the running derivation has used, and orders by them.
#pragma once

#include "seams/contract/catalog.h"

namespace mj {

struct Annotated {
  Term atom;
  Term algebra = kNone;  // Its name. The annotation is not noted without one.
  Term annotation = kNone;
};

// Machine::annotations has rows of (ALGEBRA . ANNOTATION), and () where a `top` starts afresh.
// This gives () for no annotation.
Term RowOf(Machine& m, const Annotated& one);
// As OpenList() over the atoms, noting the use of each.
Outcome OpenAnnotated(Machine& m, std::span<const Annotated> candidates,
                      std::span<const Term> columns, bool whole);

class Annotations {
 public:
  Annotations(Program& program, Catalog& catalog, ShippedFiles& shipped);

  // The name of the algebra that a space's annotations are in, or kNone.
  Term AlgebraOf(Machine& m, const Space& space) const;
  // Has the algebra a claim such as `ordered`?
  bool AlgebraIs(Machine& m, Term algebra, std::string_view property) const;
  // Keeps the order of ties. What has no annotation has the algebra's one.
  void SortBestFirst(Machine& m, Term algebra, std::span<Annotated> candidates) const;

  // Has any space been given annotations? Until then `annotation` is free for a program's data.
  bool are_used() const { return are_used_; }
  // From then on, `top` can call these.
  Function& start_afresh;
  Function& score;
  Function& best_first;

 private:
  void Enable();
  Term PartOfAlgebra(Term algebra, size_t position) const;
  Outcome Used(Machine& m, const Term* args) const;
  Outcome BestFirst(Machine& m, const Term* args) const;

  Program& program_;
  const Catalog& catalog_;
  ShippedFiles& shipped_;
  bool are_used_ = false;
};

}  // namespace mj
