// Lambdas and the list loops. Each becomes a function of its own, whose first parameters are the
// variables that it captures.
#pragma once

#include "frontend/translate/translator.h"

namespace mj {

// (PARAMETERS BODY)
Node* Lambda(Translator& t, Arguments a);
// (|-> () BODY), for a builtin that runs the body as a query of its own.
Node* Thunk(Translator& t, Term body);
// (HEAD ARGUMENT...), as if the program had written it.
Term Written(Translator& t, std::string_view head, std::initializer_list<Term> arguments);

Node* Loop(Translator& t, Function::Kind kind, Arguments inputs, Arguments rest);
// The two clauses of the function that Loop() has made: a step, and the end of the list.
std::span<ir::Clause> LoopClauses(Translator& t);

}  // namespace mj
