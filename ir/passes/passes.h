// The passes that are functions of their own. pipeline.cc has their order.
#pragma once

#include "ir/passes/pipeline.h"

namespace mj::ir {

// Calls the function that a version was specialised on directly, where it is a variable head.
void Specialise(Unit& unit);
// Puts the goals of small functions in the place of their calls.
void Inline(Unit& unit);
// Makes a `case` of (if (= A B) ...), so that the unification is compiled for those patterns.
void CompileUnifications(Unit& unit);
// Under `once`, calls a builtin that stops at its first answer; see Builtin::first_answer.
void TakeFirstAnswers(Unit& unit);

// Branches on a test, or on a constant, instead of making a boolean for `is.true` to read.
void ThreadBranches(Code& code);
// Pushes a choice point only after the tests that can simply jump to its alternative.
void DelayChoices(Code& code);
// Drops what no path reaches, and what computes a value that nothing reads.
void RemoveDeadCode(Code& code);
// Puts a `switch` before each long chain of tests of one register.
void AddSwitches(Code& code);

}  // namespace mj::ir
