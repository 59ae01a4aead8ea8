#include "plugins/sqlite/lock_file.h"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <vector>

namespace plugin::sqlite {
namespace {

constexpr LockFile::Range kWholeFile{0, 0};

// Closing a descriptor would drop the POSIX locks of this process's other users of the file, such
// as Python's sqlite3. So one stays open while anybody has a lock, and serves the next Open().
struct Spare {
  int descriptor;
  int access;
  pid_t process;  // A forked child would share its parent's locks through it.
};
std::mutex spares_mutex;
[[clang::no_destroy]] std::vector<Spare> spares;

struct flock LockOf(int type, LockFile::Range range) {
  return {.l_type = static_cast<int16_t>(type),
          .l_whence = SEEK_SET,
          .l_start = range.start,
          .l_len = range.size};
}

int OthersLockOn(int descriptor, LockFile::Range range) {
  struct flock lock = LockOf(F_WRLCK, range);
  return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 ? lock.l_type : F_WRLCK;
}

// Negative if there is none.
int TakeSpare(const char* path, int access) {
  struct stat wanted{};
  if (stat(path, &wanted) != 0) return -1;
  const std::scoped_lock lock(spares_mutex);
  const auto found = std::ranges::find_if(spares, [&](const Spare& spare) {
    struct stat file{};
    return spare.access == access && spare.process == getpid() &&
           fstat(spare.descriptor, &file) == 0 && file.st_dev == wanted.st_dev &&
           file.st_ino == wanted.st_ino;
  });
  if (found == spares.end()) return -1;
  const int descriptor = found->descriptor;
  spares.erase(found);
  return descriptor;
}

}  // namespace

std::unique_ptr<LockFile> LockFile::Open(const char* path, int flags, mode_t mode) {
  const int access = flags & O_ACCMODE;
  int descriptor = TakeSpare(path, access);
  if (descriptor < 0) descriptor = open(path, flags | O_CLOEXEC | O_NOFOLLOW, mode);
  if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
    // In the place of a closed standard stream, it would receive what the program prints.
    const int standard = descriptor;
    descriptor = fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(standard);
  }
  return descriptor >= 0 ? std::make_unique<LockFile>(descriptor, access) : nullptr;
}

LockFile::~LockFile() {
  // Closing would not be enough while a forked child has the descriptor too.
  Set(F_UNLCK, kWholeFile);
  const std::scoped_lock lock(spares_mutex);
  spares.push_back({descriptor_, access_, getpid()});
  std::erase_if(spares, [](const Spare& spare) {
    if (OthersLockOn(spare.descriptor, kWholeFile) != F_UNLCK) return false;
    close(spare.descriptor);
    return true;
  });
}

int LockFile::Set(int type, Range range) const {
  struct flock lock = LockOf(type, range);
  if (fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) return SQLITE_OK;
  return errno == EAGAIN || errno == EACCES ? SQLITE_BUSY : SQLITE_IOERR_LOCK;
}

int LockFile::OthersLock(Range range) const { return OthersLockOn(descriptor_, range); }

}  // namespace plugin::sqlite
