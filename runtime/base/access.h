// What the calling thread may touch now, for assertions in code that is given no machine.
// machine/scheduler.h has the rules.
#pragma once

namespace mj {

// A machine's own flags.
struct Access {
  const bool* locked = nullptr;
  const bool* reading = nullptr;
  const bool* exclusive = nullptr;
  const bool* at_safepoint = nullptr;
};

// All hold outside any query, where the host's machine has the engine to itself.
bool HoldsEngineLock();
bool MayReadShared();
// At a safepoint, with every other machine stopped: the program may change.
bool IsAtSafepoint();

// While one exists, the calling thread is running the machine that has these flags.
class RunningOnThisThread {
 public:
  explicit RunningOnThisThread(Access access);
  RunningOnThisThread(const RunningOnThisThread&) = delete;
  RunningOnThisThread& operator=(const RunningOnThisThread&) = delete;
  ~RunningOnThisThread();

 private:
  Access outer_;
};

}  // namespace mj
