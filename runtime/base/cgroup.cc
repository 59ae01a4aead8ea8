#include "runtime/base/cgroup.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <vector>

namespace mj {
namespace {

// A container may see the host's name for its group while that group is mounted as the root. The
// folders on the way are then missing, and the root's file is its own.
size_t LeastUpToRoot(const std::string& root, std::string group, const char* file) {
  if (group == "/") group.clear();
  size_t least = SIZE_MAX;
  while (true) {
    std::string word;
    std::ifstream(root + group + file) >> word;
    if (size_t limit = 0; absl::SimpleAtoi(word, &limit)) least = std::min(least, limit);
    const size_t slash = group.rfind('/');
    if (slash == std::string::npos) return least;
    group.resize(slash);
  }
}

}  // namespace

size_t CgroupMemoryLimit(const std::string& membership, const std::string& mounts) {
  size_t least = SIZE_MAX;
  std::ifstream lines(membership);
  // Each is NUMBER:CONTROLLERS:GROUP, and that of version 2 names no controllers.
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    if (fields[1].empty()) {
      least = std::min(least, LeastUpToRoot(mounts, fields[2], "/memory.max"));
    } else if (("," + fields[1] + ",").find(",memory,") != std::string::npos) {
      least =
          std::min(least, LeastUpToRoot(mounts + "/memory", fields[2], "/memory.limit_in_bytes"));
    }
  }
  return least;
}

}  // namespace mj
