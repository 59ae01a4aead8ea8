// What type declarations do to a call.
#pragma once

#include "frontend/translate/translator.h"

namespace mj {

// The name's arrow types for exactly that many arguments, or else those that a partial application
// could begin.
std::vector<Term> ArrowsFor(Translator& t, Term name, size_t count);
bool ReturnsAtom(Translator& t, const Function& function);
// The parameter types of an arrow, and then its result type.
ir::Nodes ArrowNodes(Translator& t, Term arrow);
// Evaluates those arguments that are not declared Atom, and checks each.
// `provable` gets what Goal::types is to have.
ir::Nodes TypedArguments(Translator& t, Arguments arguments, NodeSpan types,
                         Terms* provable = nullptr);
Node* TypedCall(Translator& t, Term name, Arguments arguments, std::span<const Term> arrows);
// Answers once for each way in which the value has the type.
void Check(Translator& t, Node* value, Node* type);
bool IsOutsideSelf(Translator& t);

}  // namespace mj
