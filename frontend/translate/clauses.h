// A function's equations to clauses, which are head patterns and a block of goals.
#pragma once

#include "frontend/translate/translator.h"

namespace mj {

std::span<ir::Clause> TranslateFunction(Translator& t);

// Forgets the variables of the equation before.
void BeginEquation(Translator& t, const Equation& equation);
// Might an extension take over its calls? The answer lasts while `assumptions` hold.
bool IsIntercepted(Machine& m, Function& function, Assumptions& assumptions,
                   HandlerId except_by = 0);

}  // namespace mj
