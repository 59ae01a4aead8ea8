// Byte-range locks that belong to one open file rather than to the process.
//
// A process loses all its classic POSIX locks on a file when it closes any descriptor of that file,
// say after copying it. Linux's open file description locks last until they are released, and they
// exclude POSIX locks as well as each other, within a process too.
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include <memory>

namespace plugin::sqlite {

class LockFile {
 public:
  struct Range {
    off_t start;
    off_t size;
  };

  // Null if it cannot be opened. `flags` and `mode` are those of open().
  static std::unique_ptr<LockFile> Open(const char* path, int flags, mode_t mode = 0);
  LockFile(int descriptor, int access) : descriptor_(descriptor), access_(access) {}
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

  // Takes F_RDLCK or F_WRLCK without waiting, or releases with F_UNLCK. Returns SQLite's code.
  int Set(int type, Range range) const;
  // The type of a lock that another has in the range, or F_UNLCK.
  int OthersLock(Range range) const;

  int descriptor() const { return descriptor_; }
  bool writable() const { return access_ == O_RDWR; }

 private:
  int descriptor_;
  int access_;
};

}  // namespace plugin::sqlite
