// Keeps LLVM usable in a forked child.
//
// The child has only the thread that forked. If another was inside LLVM just then, its locks stay
// held and its globals half made. So fork() waits until no thread is there.
#pragma once

#include <shared_mutex>

namespace mj::jit {

// Hold this while loading LLVM, compiling or freeing code. Many threads may at once.
[[nodiscard]] std::shared_lock<std::shared_mutex> DelayFork();

}  // namespace mj::jit
