#include "library/threads/install.h"

#include "library/threads/threads.h"

namespace mj {

void InstallThreads(Seams& seams, TimeLimitOf time_limit_of) {
  auto& threads = seams.runtime.Add<Threads>(seams.frontend, std::move(time_limit_of));
  for (const auto install :
       {InstallBranches, InstallFutures, InstallChannels, InstallMutexes, InstallBoundedPools})
    install(seams, threads);
}

}  // namespace mj
