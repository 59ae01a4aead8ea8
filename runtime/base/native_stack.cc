#include "runtime/base/native_stack.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace mj {
namespace {

constexpr size_t kLeastReserve = size_t{24} << 10;
constexpr size_t kMostReserve = size_t{256} << 10;

struct Stack {
  uintptr_t lowest = 0;
  size_t reserve = 0;  // Zero until the stack has been measured.
};

Stack StackAt(uintptr_t lowest, size_t bytes) {
  return {lowest, std::clamp(bytes / 4, kLeastReserve, kMostReserve)};
}

Stack MeasureStack(uintptr_t here) {
  // For the first thread pthread_getattr_np() parses /proc/self/maps, which would slow every start.
  // That stack begins at the program's name, and Linux maps nothing in the 128 MB below it.
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  const size_t first_bytes = std::min<rlim_t>(limit.rlim_cur, rlim_t{128} << 20);
  const uintptr_t first_top = getauxval(AT_EXECFN);
  if (first_top - here < first_bytes) return StackAt(first_top - first_bytes, first_bytes);

  void* lowest = nullptr;
  size_t bytes = 0;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
  }
  return StackAt(std::bit_cast<uintptr_t>(lowest), bytes);
}

}  // namespace

size_t StackRoom() {
  static thread_local Stack stack;
  const auto here = std::bit_cast<uintptr_t>(__builtin_frame_address(0));
  if (stack.reserve == 0) stack = MeasureStack(here);
  // On a stack that the system does not know of, such as a coroutine's, this is huge.
  const size_t left = here - stack.lowest;
  return left - std::min(left, stack.reserve);
}

}  // namespace mj
