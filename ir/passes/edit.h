// What the passes over instructions share.
#pragma once

#include "ir/code/code.h"

namespace mj::ir {

// How many operands name each register.
std::vector<uint32_t> CountReads(const Code& code);

// Puts as many copies of each instruction in its place as `copies` says, and keeps the branches
// right. A branch goes to the first copy, or to what follows an instruction that has none.
// Returns the new place of each.
std::vector<uint32_t> Repeat(Code& code, std::span<const uint8_t> copies);

}  // namespace mj::ir
