// Precompiled code has the engine's layouts built in, and so suits only an engine that agrees.
#pragma once

#include <cstdint>

namespace mj::aot {

// A digest of the sources that decide those layouts and the code; see abi.cmake.
uint32_t AbiVersion();

}  // namespace mj::aot
