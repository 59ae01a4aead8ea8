// Loading compiled libraries.
//
// The text of a library's files is loaded like any source, so all that it means is decided as it is
// there. Its native code only waits for functions that lower to what it was made for. So a
// library whose code does not fit this engine still loads, as its source.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string>

namespace mj {
class Machine;
class Runtime;
class Space;
}  // namespace mj

namespace mj::aot {

// Is the file for RunAsProgram() to run or refuse, rather than text?
bool IsCompiledLibrary(const std::string& path);
// Has `run` load the library's own source into the space. Both return false after an error.
using Runner = absl::FunctionRef<bool(uint32_t source)>;
bool RunAsProgram(Machine& m, const Space& space, const std::string& path, Runner run);

// A line for --stats, if a library has been loaded.
std::string Statistics(Runtime& runtime);

}  // namespace mj::aot
