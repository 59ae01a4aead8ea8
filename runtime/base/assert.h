// Run-time checks of the engine's own rules. They exist only in test and sanitizer builds.
//
//   MJ_ASSERT(IsInt(t), "IntValue needs an integer");
#pragma once

#include <cstdio>
#include <cstdlib>

namespace mj {

#ifdef MJ_ASSERTIONS
constexpr bool kAssertionsOn = true;
#else
constexpr bool kAssertionsOn = false;
#endif

[[noreturn, gnu::cold, gnu::noinline]] inline void AssertionFailed(const char* rule,
                                                                   const char* file, int line) {
  std::fprintf(stderr, "%s:%d: assertion failed: %s\n", file, line, rule);
  std::abort();
}

}  // namespace mj

#define MJ_ASSERT(condition, rule)              \
  (!::mj::kAssertionsOn || (condition) ? void() \
                                       : ::mj::AssertionFailed(rule, __FILE_NAME__, __LINE__))
