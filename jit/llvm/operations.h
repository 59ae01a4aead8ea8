// The code of each operation that is neither a call nor a line or two.
#pragma once

#include "jit/llvm/control_flow.h"

namespace mj::jit {

// primitives.cc
// The common cases of these two families. They go to `slow` for any other.
Value OnStructure(ControlFlow& c, const Instruction& at, Block* slow);
Value OnCell(ControlFlow& c, const Instruction& at, Block* slow);
void EmitPrimitive(ControlFlow& c, const Instruction& at);

// matching.cc
void EmitUnpack(ControlFlow& c, const Instruction& at);
void EmitIsConstant(ControlFlow& c, const Instruction& at);
void EmitIsSame(ControlFlow& c, const Instruction& at);
void EmitSwitch(ControlFlow& c, const Instruction& at);
void EmitUnify(ControlFlow& c, const Instruction& at);
void EmitCopy(ControlFlow& c, const Instruction& at);

// search.cc
void EmitTry(ControlFlow& c, const Instruction& at);
void EmitCut(ControlFlow& c, const Instruction& at);
void EmitNext(ControlFlow& c, const Instruction& at, Word retried);
Word PushContinuation(ControlFlow& c, const ResumePoint& point);

}  // namespace mj::jit
