#include "plugins/sqlite/vfs.h"

#include <sqlite3.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "plugins/sqlite/lock_file.h"

namespace plugin::sqlite {
namespace {

// The locks of a database file: none, shared, reserved, pending and exclusive.
class DatabaseLocks {
 public:
  explicit DatabaseLocks(std::unique_ptr<LockFile> file) : file_(std::move(file)) {}

  int Raise(int level) {
    if (level <= level_) return SQLITE_OK;
    const int code = level == SQLITE_LOCK_SHARED     ? TakeShared()
                     : level == SQLITE_LOCK_RESERVED ? file_->Set(F_WRLCK, kReserved)
                                                     : TakeExclusive();
    if (code == SQLITE_OK) level_ = level;
    return code;
  }

  int Lower(int level) {
    if (level >= level_) return SQLITE_OK;
    level_ = level;
    const int code = file_->Set(level == SQLITE_LOCK_SHARED ? F_RDLCK : F_UNLCK, kShared);
    return code != SQLITE_OK ? code : file_->Set(F_UNLCK, kPendingAndReserved);
  }

  bool HasWriter() const {
    return level_ > SQLITE_LOCK_SHARED || file_->OthersLock(kReserved) != F_UNLCK;
  }

 private:
  static constexpr off_t kLockPage = 0x40000000;
  static constexpr LockFile::Range kPending{kLockPage, 1};
  static constexpr LockFile::Range kReserved{kLockPage + 1, 1};
  static constexpr LockFile::Range kPendingAndReserved{kLockPage, 2};
  static constexpr LockFile::Range kShared{kLockPage + 2, 510};

  // A writer that holds the pending byte keeps new readers out while it waits for the old ones.
  int TakeShared() {
    if (const int code = file_->Set(F_RDLCK, kPending); code != SQLITE_OK) return code;
    const int code = file_->Set(F_RDLCK, kShared);
    file_->Set(F_UNLCK, kPending);
    return code;
  }
  int TakeExclusive() {
    if (const int code = file_->Set(F_WRLCK, kPending); code != SQLITE_OK) return code;
    level_ = SQLITE_LOCK_PENDING;
    return file_->Set(F_WRLCK, kShared);
  }

  std::unique_ptr<LockFile> file_;
  int level_ = SQLITE_LOCK_NONE;
};

// The `-shm` file, which all connections map, and whose bytes are the write-ahead log's locks.
class WalIndex {
 public:
  explicit WalIndex(std::string database) : database_(std::move(database)) {}

  // `address` is null if the file ends before that region and may not be extended.
  int Map(size_t region, size_t size, bool extend, void volatile** address) {
    *address = nullptr;
    if (const int code = attached_ ? SQLITE_OK : Attach(); code != SQLITE_OK) return code;
    const int fine = file_->writable() ? SQLITE_OK : SQLITE_READONLY;
    while (mappings_.size() <= region) {
      const auto start = static_cast<off_t>(mappings_.size() * size);
      const off_t end = start + static_cast<off_t>(size);
      struct stat status{};
      if (fstat(file_->descriptor(), &status) != 0) return SQLITE_IOERR_SHMSIZE;
      if (status.st_size < end && !extend) return fine;
      // With its blocks allocated, a full disk is an error here and not a SIGBUS later.
      if (status.st_size < end && posix_fallocate(file_->descriptor(), 0, end) != 0) {
        return SQLITE_IOERR_SHMSIZE;
      }
      // A page may be larger than a region.
      const off_t page_start = start - start % getpagesize();
      void* mapped =
          mmap(nullptr, end - page_start, PROT_READ | (file_->writable() ? PROT_WRITE : 0),
               MAP_SHARED, file_->descriptor(), page_start);
      if (mapped == MAP_FAILED) return SQLITE_IOERR_SHMMAP;
      mappings_.emplace_back(static_cast<char*>(mapped), end - page_start);
    }
    *address = mappings_[region].last(size).data();
    return fine;
  }

  int Lock(int first, int count, int flags) {
    if (file_ == nullptr) return SQLITE_IOERR_SHMLOCK;
    const int type = (flags & SQLITE_SHM_UNLOCK) != 0   ? F_UNLCK
                     : (flags & SQLITE_SHM_SHARED) != 0 ? F_RDLCK
                                                        : F_WRLCK;
    return file_->Set(type, {kFirstLock + first, count}) == SQLITE_OK ? SQLITE_OK : SQLITE_BUSY;
  }

  void Detach(bool deletes) {
    for (const std::span<char> mapping : mappings_) munmap(mapping.data(), mapping.size());
    mappings_.clear();
    if (deletes && file_ != nullptr) unlink(path_.c_str());
    file_.reset();
    attached_ = false;
  }

 private:
  static constexpr off_t kFirstLock = 120;
  // Every connection shares this lock. If none has it, the file is left over and cannot be trusted.
  static constexpr LockFile::Range kInUse{kFirstLock + SQLITE_SHM_NLOCK, 1};

  int Attach() {
    struct stat database{};
    if (stat(database_.c_str(), &database) != 0) return SQLITE_IOERR_FSTAT;
    const mode_t mode = database.st_mode & ACCESSPERMS;
    if (file_ == nullptr) file_ = LockFile::Open(path_.c_str(), O_RDWR | O_CREAT, mode);
    if (file_ == nullptr) file_ = LockFile::Open(path_.c_str(), O_RDONLY);
    if (file_ == nullptr) return SQLITE_CANTOPEN;

    const int other = file_->OthersLock(kInUse);
    if (other == F_WRLCK) return SQLITE_BUSY;
    if (other == F_UNLCK) {
      // SQLite then builds an index of its own, and still takes read locks here.
      if (!file_->writable()) return SQLITE_READONLY_CANTINIT;
      if (const int code = file_->Set(F_WRLCK, kInUse); code != SQLITE_OK) return code;
      if (ftruncate(file_->descriptor(), 0) != 0) {
        file_.reset();
        return SQLITE_IOERR_SHMOPEN;
      }
      // Whoever may use the database must be able to use this file. Not every user can see to that.
      std::ignore = fchmod(file_->descriptor(), mode);
      std::ignore = fchown(file_->descriptor(), database.st_uid, database.st_gid);
    }
    const int code = file_->Set(F_RDLCK, kInUse);
    attached_ = code == SQLITE_OK;
    return code;
  }

  std::string database_;
  std::string path_ = database_ + "-shm";
  std::unique_ptr<LockFile> file_;
  bool attached_ = false;
  std::vector<std::span<char>> mappings_;
};

// The methods of one open database: the stock ones, but for those that lock.
struct Methods : sqlite3_io_methods {
  static Methods& Of(sqlite3_file* file) {
    return const_cast<Methods&>(static_cast<const Methods&>(*file->pMethods));
  }

  Methods(const sqlite3_io_methods* stock_methods, std::unique_ptr<LockFile> lock_file,
          const char* path)
      : sqlite3_io_methods(*stock_methods),
        stock(stock_methods),
        locks(std::move(lock_file)),
        index(path) {
    xClose = [](sqlite3_file* file) {
      const std::unique_ptr<Methods> own(&Of(file));
      file->pMethods = own->stock;
      return own->stock->xClose(file);
    };
    xLock = [](sqlite3_file* file, int level) { return Of(file).locks.Raise(level); };
    xUnlock = [](sqlite3_file* file, int level) { return Of(file).locks.Lower(level); };
    xCheckReservedLock = [](sqlite3_file* file, int* reserved) {
      *reserved = Of(file).locks.HasWriter() ? 1 : 0;
      return SQLITE_OK;
    };
    xShmMap = [](sqlite3_file* file, int region, int size, int extend, void volatile** address) {
      return Of(file).index.Map(region, size, extend != 0, address);
    };
    xShmLock = [](sqlite3_file* file, int first, int count, int flags) {
      return Of(file).index.Lock(first, count, flags);
    };
    xShmBarrier = [](sqlite3_file*) { std::atomic_thread_fence(std::memory_order_seq_cst); };
    xShmUnmap = [](sqlite3_file* file, int deletes) {
      Of(file).index.Detach(deletes != 0);
      return SQLITE_OK;
    };
  }

  const sqlite3_io_methods* stock;
  DatabaseLocks locks;
  WalIndex index;
};

int Open(sqlite3_vfs*, const char* path, sqlite3_file* file, int flags, int* granted_flags) {
  sqlite3_vfs* stock = sqlite3_vfs_find("unix");
  int granted = 0;
  const int code = stock->xOpen(stock, path, file, flags, &granted);
  if (granted_flags != nullptr) *granted_flags = granted;
  if (code != SQLITE_OK || path == nullptr || (flags & SQLITE_OPEN_MAIN_DB) == 0) return code;
  auto lock_file = LockFile::Open(path, (granted & SQLITE_OPEN_READONLY) != 0 ? O_RDONLY : O_RDWR);
  if (lock_file == nullptr) return SQLITE_CANTOPEN;  // SQLite closes a file that has methods.
  file->pMethods = new Methods(file->pMethods, std::move(lock_file), path);
  return SQLITE_OK;
}

}  // namespace

const char* VfsName() {
  static const sqlite3_vfs* const kRegistered = [] {
    static sqlite3_vfs vfs = *sqlite3_vfs_find("unix");
    vfs.zName = "metta";
    vfs.xOpen = Open;
    sqlite3_vfs_register(&vfs, /*makeDflt=*/0);
    return &vfs;
  }();
  return kRegistered->zName;
}

}  // namespace plugin::sqlite
