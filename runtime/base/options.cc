#include "runtime/base/options.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/base/cgroup.h"

namespace mj {

size_t DefaultMemoryLimit() {
  size_t most = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  most = std::min(most, CgroupMemoryLimit("/proc/self/cgroup", "/sys/fs/cgroup"));
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0) {
    // Threads, LLVM and the allocator reserve addresses that they never fill.
    most = std::min<size_t>(most, address_space.rlim_cur / 4 * 3);
  }
  return most / 3;
}

}  // namespace mj
