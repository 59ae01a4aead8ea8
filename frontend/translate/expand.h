// Running a translator rule, and translating what it answers in the place of the call.
#pragma once

#include "frontend/translate/translator.h"

namespace mj {

// Null if the rule does not apply.
Node* Expand(Translator& t, Term name, Arguments arguments);

}  // namespace mj
