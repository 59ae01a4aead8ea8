// Precompiled code has the engine's layouts built in, and so suits only an engine that agrees.
#pragma once

#include <cstdint>

namespace mj::aot {

// A digest of the engine's sources and of how they were compiled; see abi.cmake.
uint32_t AbiVersion();

}  // namespace mj::aot
