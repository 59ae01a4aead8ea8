// The IR interpreter.
//
// Each instruction holds its handler, and handlers tail-call one another with the signature of
// every other entry. So interpreted and native code call, return to and resume each other
// directly. While it runs, the interpreter notes in each instruction what it has seen.
#pragma once

#include "ir/code.h"

namespace mj::ir {

EntryCode HandlerFor(const Instruction& instruction);

// Sets the entry cell of a new site.
void PrepareSite(Site& site);
// Points an entry cell at native code that still holds, or else at the interpreter.
void Activate(Machine& m, Entry& entry);

}  // namespace mj::ir
