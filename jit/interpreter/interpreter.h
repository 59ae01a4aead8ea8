// The IR interpreter.
//
// Each instruction holds its handler, and handlers tail-call one another with the signature of
// every other entry. So interpreted and native code call, return to and resume each other
// directly. While it runs, the interpreter records a profile in each instruction.
#pragma once

#include "ir/code/code.h"

namespace mj::ir {

EntryCode HandlerFor(const Instruction& instruction);

// Sets the entry cell of a new resume point.
void PrepareResumePoint(ResumePoint& point);
// Points an entry cell at native code that still holds, or else at the interpreter.
void Activate(Machine& m, Entry& entry);

}  // namespace mj::ir
