#include "jit/backend/fork.h"

#include <pthread.h>

#include <memory>

namespace mj::jit {
namespace {

std::shared_mutex in_llvm;

// The child's thread has a new identity, so it makes the lock anew where the parent unlocks it.
[[gnu::constructor]] void WatchForks() {
  pthread_atfork([] { in_llvm.lock(); }, [] { in_llvm.unlock(); },
                 [] { std::construct_at(&in_llvm); });
}

}  // namespace

std::shared_lock<std::shared_mutex> DelayFork() { return std::shared_lock(in_llvm); }

}  // namespace mj::jit
