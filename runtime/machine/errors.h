// The errors that several builtins raise. Each returns kUnwind.
//
// A message continues a sentence that starts with the operation's name, which is put in front
// when the error is delivered: "`+` needs a Number as argument 2, not `a`".
#pragma once

#include <string_view>

#include "runtime/machine/machine.h"

namespace mj {

// (NAME PART...)
Term Formal(Machine& m, std::string_view name, std::initializer_list<Term> parts);

// (BadArgType POSITION EXPECTED CULPRIT), or instantiation_error for an unbound culprit.
Outcome RaiseBadArgument(Machine& m, int position, std::string_view expected, Term culprit);
// (type_error EXPECTED CULPRIT), or instantiation_error for an unbound culprit.
Outcome RaiseTypeError(Machine& m, std::string_view expected, Term culprit);
Outcome RaiseUnbound(Machine& m);
Outcome RaiseCyclic(Machine& m);
Outcome RaiseStackExhausted(Machine& m);

// For a name that has no space. Raises and returns false if it had an anonymous one.
bool CheckNotFreed(Machine& m, Term name);

// (resource_error WHAT), with a message that stands by itself.
Outcome RaiseResourceError(Machine& m, std::string_view what, std::string message);

// Raises (NAME PART...) with a message that stands by itself.
Outcome Refuse(Machine& m, std::string_view name, std::initializer_list<Term> parts,
               std::string message);

}  // namespace mj
