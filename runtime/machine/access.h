// What the calling thread may touch now, for assertions in code that is given no machine.
// scheduler.h has the rules.
#pragma once

namespace mj {

class Machine;

// Both hold outside any query, where the host's machine has the engine to itself.
bool HoldsEngineLock();
// At rest, with every other machine stopped: the program may change.
bool IsAtSafepoint();

// While one exists, the calling thread is running this machine.
class RunningOnThisThread {
 public:
  explicit RunningOnThisThread(const Machine& m);
  RunningOnThisThread(const RunningOnThisThread&) = delete;
  RunningOnThisThread& operator=(const RunningOnThisThread&) = delete;
  ~RunningOnThisThread();

 private:
  const Machine* outer_ = nullptr;
};

}  // namespace mj
