// The memory limit that a container or a service manager has put on this process.
#pragma once

#include <cstddef>
#include <string>

namespace mj {

// The least limit of the process's control group and of those above it, in version 1 or 2, or
// SIZE_MAX. `membership` is a file like /proc/self/cgroup, and `mounts` is like /sys/fs/cgroup.
size_t CgroupMemoryLimit(const std::string& membership, const std::string& mounts);

}  // namespace mj
