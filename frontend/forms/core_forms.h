// The forms of the language itself, by subject. Features add theirs to the same table.
#pragma once

#include "frontend/translate/context.h"

namespace mj {

void AddBindingForms(Forms& forms);
void AddAnswerForms(Forms& forms);
void AddEvaluationForms(Forms& forms);
void AddSpaceForms(Forms& forms);

// The list of all the answers of a[0]. Other forms are built on this.
Node* Collapse(Translator& t, Arguments a);
// Evaluates a term in the space that `space` names at run time. Errors and dumps show `spelling`.
Node* EvaluateIn(Translator& t, std::string_view spelling, Node* term, Node* space);

}  // namespace mj
