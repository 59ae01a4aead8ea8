// Finding and loading the LLVM module.
#pragma once

#include <memory>
#include <string>

#include "jit/backend/backend.h"

namespace mj {
class Runtime;
}

namespace mj::jit {

bool IsModuleInstalled();
// Null if there is none, with the reason in `fault`.
std::unique_ptr<Backend> LoadBackend(const BackendOptions& options, std::string& fault);

// The machine code that a lowered version would get now, as text, or why it cannot be had.
std::string Assembly(Runtime& runtime, Version& version);

}  // namespace mj::jit
