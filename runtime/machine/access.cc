#include "runtime/machine/access.h"

#include <utility>

#include "runtime/machine/machine.h"

namespace mj {
namespace {

thread_local const Machine* running = nullptr;

}  // namespace

bool HoldsEngineLock() { return running == nullptr || running->locked; }

bool IsAtSafepoint() { return running == nullptr || (running->at_rest && running->exclusive); }

RunningOnThisThread::RunningOnThisThread(const Machine& m) {
  if (kAssertionsOn) outer_ = std::exchange(running, &m);
}

RunningOnThisThread::~RunningOnThisThread() {
  if (kAssertionsOn) running = outer_;
}

}  // namespace mj
