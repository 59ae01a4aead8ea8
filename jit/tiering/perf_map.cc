#include "jit/tiering/perf_map.h"

#include <absl/strings/str_format.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <mutex>

#include "jit/backend/fork.h"

namespace mj::jit {

std::string AddToPerfMap(const Compiled& compiled, const std::string& name) {
  static std::mutex mutex;
  static pid_t owner = 0;
  static int file = -1;
  const auto no_fork = DelayFork();
  const std::lock_guard lock(mutex);
  if (owner != getpid()) {
    owner = getpid();
    const std::string path = absl::StrFormat("/tmp/perf-%d.map", owner);
    unlink(path.c_str());
    file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return absl::StrFormat("cannot write `%s`: %s", path, std::strerror(errno));
  }
  if (file >= 0) {
    dprintf(file, "%zx %zx %s\n", reinterpret_cast<size_t>(compiled.code), compiled.bytes,
            name.c_str());
  }
  return {};
}

}  // namespace mj::jit
