// What the builtins of this folder share. A program that uses none starts no scheduler.
#pragma once

#include "library/threads/workers.h"
#include "seams/seams.h"

namespace mj {

class Threads final : public Extension {
 public:
  Threads(Frontend& frontend, TimeLimitOf time_limit_of)
      : time_limit_of_(std::move(time_limit_of)),
        waiting(frontend.runtime.AddLazily<Waiting>(frontend.runtime, time_limit_of_)),
        workers(frontend.runtime.AddLazily<Workers>(
            frontend.runtime, waiting, frontend.shipped,
            frontend.runtime.program.Declare("__run-job", 3))) {}

  // The handle by which a program knows a mailbox.
  Term NewHandle(Machine& m, Mailbox& mailbox) { return mailbox.NewHandle(m, ++handles_); }

 private:
  const TimeLimitOf time_limit_of_;
  uint64_t handles_ = 0;

 public:
  Lazy<Waiting>& waiting;
  Lazy<Workers>& workers;
};

void InstallBranches(Seams& seams, Threads& threads);
void InstallFutures(Seams& seams, Threads& threads);
void InstallChannels(Seams& seams, Threads& threads);
void InstallBoundedPools(Seams& seams, Threads& threads);
void InstallMutexes(Seams& seams, Threads& threads);

}  // namespace mj
