// How much native stack is left, so that recursion ends in an error and never in a fault.
//
// A host may call the engine on a stack of any size. The lowest part of it is kept in reserve for
// code that does not check: builtins, plugins and the C++ unwinder. The rest is "room".
#pragma once

#include <cstddef>
#include <string_view>

namespace mj {

// In bytes, for the calling thread.
size_t StackRoom();

// Whoever catches it raises (resource_error stack) with this message.
struct StackExhausted {
  static constexpr std::string_view kMessage =
      "this nests too deeply for the stack of its thread; raise `ulimit -s`, or give the thread a "
      "larger stack";
};

// For each step of a recursion in C++. No generated code may lie between it and the catch.
inline void CheckStack() {
  if (StackRoom() == 0) throw StackExhausted{};
}

}  // namespace mj
