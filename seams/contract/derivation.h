// The annotations of the candidates that the running derivation has used, and orders by them.
#pragma once

#include "seams/contract/catalog.h"

namespace mj {

struct Annotated {
  Term atom;
  Term algebra = kNone;  // Its name. The annotation is not noted without one.
  Term annotation = kNone;
};

// The name of the algebra that a space's annotations are in, or kNone.
Term AlgebraOf(Machine& m, const Space& space);
// Has the algebra a claim such as `ordered`?
bool AlgebraIs(Machine& m, Term algebra, std::string_view property);

// Makes the annotation part of the derivation, until backtracking takes it back.
void NoteUse(Machine& m, const Annotated& candidate);
// Keeps the order of ties. What has no annotation has the algebra's one.
void SortBestFirst(Machine& m, Term algebra, std::span<Annotated> candidates);
// As OpenList() over the atoms, noting the use of each.
Term OpenAnnotated(Machine& m, std::span<const Annotated> candidates, std::span<const Term> columns,
                   bool whole);

// Defines `annotation` and what `top` needs. Until then the word is free for a program's data.
void EnableAnnotations(Machine& m);

}  // namespace mj
