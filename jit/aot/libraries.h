// Loading compiled libraries.
//
// The text of a library's files is loaded like any source, so all that it means is decided as it is
// there. Its native code only waits for functions that lower to what it was made for. So a
// library whose code does not fit this engine still loads, as its source.
#pragma once

#include "frontend/driver/frontend.h"
#include "jit/aot/binder.h"

namespace mj::aot {

// Is the file for the library loader to run or refuse, rather than text?
bool IsCompiledLibrary(const std::string& path);

// Lets the front end run and import compiled libraries. Returns what binds their code.
Binder& InstallCompiledLibraries(Frontend& frontend);

}  // namespace mj::aot
