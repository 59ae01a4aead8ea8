#include "runtime/base/access.h"

#include <utility>

#include "runtime/base/assert.h"

namespace mj {
namespace {

thread_local Access running;

}  // namespace

bool HoldsEngineLock() { return running.locked == nullptr || *running.locked; }
bool MayReadShared() { return HoldsEngineLock() || *running.reading; }
bool IsAtSafepoint() {
  return running.locked == nullptr || (*running.at_safepoint && *running.exclusive);
}

RunningOnThisThread::RunningOnThisThread(Access access) {
  if (kAssertionsOn) outer_ = std::exchange(running, access);
}

RunningOnThisThread::~RunningOnThisThread() {
  if (kAssertionsOn) running = outer_;
}

}  // namespace mj
