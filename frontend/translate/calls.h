// Calls whose arguments are nodes already.
#pragma once

#include "frontend/translate/translator.h"
#include "runtime/program/dispatch.h"

namespace mj {

// With `out`, that is the result which the caller expects.
Node* Call(Translator& t, Function& function, NodeSpan arguments, Node* out = nullptr);
// Of a builtin, by the handle that Program::AddBuiltin() or Program::Declare() gave.
inline Node* Call(Translator& t, Function* function, std::initializer_list<Node*> arguments) {
  return Call(t, *function, {arguments.begin(), arguments.size()});
}
// Of what a name means here. That may turn out to be a partial application, or data.
Node* CallByName(Translator& t, Term name, NodeSpan arguments);
// The same for a head that may be known only at run time.
Node* CallValue(Translator& t, Node* head, NodeSpan arguments);
// Of whichever function the resolver picks at run time.
Node* Dispatch(Translator& t, Resolver resolver, std::string_view spelling, NodeSpan arguments,
               Node* out = nullptr);
// Null unless the function is a shipped one that runs an argument later.
Node* WithDelayedArgument(Translator& t, const Function& function, Arguments arguments);

// Counts one inference, if a budget is set.
void Spend(Translator& t);
// See Builtin::checks_expected.
void CheckExpected(Translator& t, const Builtin& builtin, Node* expected, NodeSpan arguments);

}  // namespace mj
