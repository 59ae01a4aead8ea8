// The parts of `match`, in which a written pattern becomes probes of the space's tables.
#pragma once

#include "frontend/translate/translator.h"

namespace mj {

// Answers once for each atom, or each join of atoms, that the pattern unifies with.
void MatchPattern(Translator& t, Node* space, Term pattern);
// The same for one pattern, in which nothing is a conjunction or a modifier.
void MatchLiterally(Translator& t, Node* space, Term pattern);
// Evaluates the template of a `match`, and fails if that contains itself.
Node* MatchResult(Translator& t, Term result);

bool HasModifiers(Translator& t, Term pattern);
// Is each atom that matches one answer, so that a bound on the answers bounds the atoms too?
bool AnswersAreAtoms(Translator& t, Term pattern, Term result);

}  // namespace mj
