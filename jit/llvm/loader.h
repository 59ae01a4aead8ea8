// Loads the object file of one compiled entry into this process.
//
// Code reaches its constants by 32-bit offsets, so all of an object's sections share one mapping,
// and an object may name nothing outside itself. Then every relocation fits, wherever the system
// puts the mapping. It is writable while it is filled and executable afterwards, never both, and
// since all such mappings are alike the kernel merges neighbours into one.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBufferRef.h>

#include "jit/backend.h"

namespace mj::jit {

// Sets the code, size and memory of `compiled` to those of the object's one function. gdb is told
// of it, and with `perf` a jitdump file is too.
llvm::Error Load(llvm::MemoryBufferRef object, bool perf, Compiled& compiled);

}  // namespace mj::jit
