// What ties precompiled code to a running program.
//
// The code generator's output depends on a body in two ways. It is decided by the body's *shape*:
// the instructions, without any address or symbol. And it mentions run-time words, each of which
// is one of the body's *references*. So code made for one body is right for any other of the same
// shape, given a table of that body's words, provided that references which had one word still do.
#pragma once

#include <string>
#include <vector>

#include "jit/backend/plan.h"

namespace mj::aot {

// Replaces `shape`. It includes the function's name, so that a profile shows the right one.
void TakeShape(const Symbols& symbols, const ir::Code& code, std::string& shape);

struct Reference {
  enum class Kind : uint8_t {
    // These say which body is which, and so are checked whether or not the code mentions them.
    kVersion,
    kCallee,
    // `index` is an operand's.
    kOperand,
    kPartialHeader,
    // `index` is an instruction's.
    kBuiltin,
    kBuiltinRow,
    kDispatcher,
    kResolver,
    kResumePoint,
    kFrameHeader,
    kResumePointBefore,
    // These belong to no body.
    kNative,
    kHelper,
  };

  Kind kind;
  uint32_t index = 0;
};

// All that code for the body may mention.
std::vector<Reference> ReferencesOf(const ir::Code& code);
std::vector<Reference> ReferencesOfEngine();

uint64_t WordFor(Reference reference, ir::Code& code, const NativeCode& native);

}  // namespace mj::aot
