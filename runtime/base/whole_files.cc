#include "runtime/base/whole_files.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <random>
#include <vector>

#define ZLIB_CONST
#include <zlib.h>

#include "runtime/base/pages.h"

namespace mj {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGzipSignature = "\x1F\x8B";
constexpr int kGzipWindow = MAX_WBITS + 16;
constexpr std::string_view kTooLarge = "is larger than the memory limit";
constexpr std::string_view kBadlyCompressed = "is damaged: its compressed data is cut or changed";
using Block = std::array<char, size_t{1} << 14>;

// Returns false with errno set.
bool WriteAll(int file, std::span<const std::string_view> pieces) {
  for (std::string_view bytes : pieces) {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(file, bytes.data(), bytes.size()));
      if (count < 0) return false;
      bytes.remove_prefix(count);
    }
  }
  return true;
}

// Has zlib take some of `input` and add to `output`. Gives the status of `step`.
int Pump(z_stream& stream, int (*step)(z_streamp, int), std::string_view& input,
         std::string& output) {
  Block block;
  const size_t offered = std::min<size_t>(input.size(), UINT_MAX);
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = offered;
  stream.next_out = reinterpret_cast<Bytef*>(block.data());
  stream.avail_out = block.size();
  const bool finishes = step == deflate && offered == input.size();
  const int status = step(&stream, finishes ? Z_FINISH : Z_NO_FLUSH);
  input.remove_prefix(offered - stream.avail_in);
  output.append(block.data(), block.size() - stream.avail_out);
  return status;
}

// zlib's gzread() would take a later member whose header is damaged for harmless padding.
FileFault Unpack(std::string_view packed, size_t most_bytes, std::string& bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) return SystemFault("read", ENOMEM);
  const absl::Cleanup end = [&stream] { inflateEnd(&stream); };
  while (bytes.size() <= most_bytes) {
    const int status = Pump(stream, inflate, packed, bytes);
    if (status == Z_OK) continue;
    if (status != Z_STREAM_END) return std::string(kBadlyCompressed);
    if (packed.empty()) return std::nullopt;
    inflateReset(&stream);
  }
  return std::string(kTooLarge);
}

// The path, and each that its symbolic links lead to, whether or not a file is at the last.
std::vector<fs::path> ChainOfLinks(const fs::path& path) {
  constexpr size_t kMostLinks = 40;  // As in the kernel.
  std::vector chain{path};
  for (std::error_code no_link; chain.size() <= kMostLinks;) {
    const fs::path next = read_symlink(chain.back(), no_link);
    if (no_link) break;
    chain.push_back(chain.back().parent_path() / next);
  }
  return chain;
}

fs::path FolderOf(const fs::path& path) { return path.parent_path() / "."; }

// Among them is the ACL. Returns false if the copy could not be given one.
bool CopyExtendedAttributes(int from, int to) {
  // The folder may have passed one on, which the original does not have.
  fremovexattr(to, "system.posix_acl_access");
  std::string names(XATTR_LIST_MAX, '\0');
  const ssize_t size = flistxattr(from, names.data(), names.size());
  if (size < 0) return errno == ENOTSUP;
  names.resize(size);
  std::string value(XATTR_SIZE_MAX, '\0');
  const std::vector<std::string> all = absl::StrSplit(names, '\0', absl::SkipEmpty());
  return std::ranges::all_of(all, [&](const std::string& name) {
    // These vouch for the old content.
    if (name == "security.capability" || name == "security.ima" || name == "security.evm") {
      return true;
    }
    const ssize_t length = fgetxattr(from, name.c_str(), value.data(), value.size());
    return length >= 0 && fsetxattr(to, name.c_str(), value.data(), length, 0) == 0;
  });
}

// Gives the draft all that the original has but its content. Returns false if that cannot be done.
bool MakeAlike(int original, int draft) {
  struct stat status{};
  return fstat(original, &status) == 0 && status.st_nlink <= 1 &&
         fchown(draft, status.st_uid, status.st_gid) == 0 &&
         CopyExtendedAttributes(original, draft) && fchmod(draft, status.st_mode & ALLPERMS) == 0;
}

void SyncFolder(const fs::path& folder) {
  const int entry = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (entry < 0) return;
  fsync(entry);
  close(entry);
}

// For a file that another cannot replace: it has hard links, another user owns it, or it is
// mounted. The draft stays until the file is whole again.
FileFault Overwrite(int file, std::span<const std::string_view> pieces, const fs::path& draft) {
  SyncFolder(FolderOf(draft));
  const struct flock whole{.l_type = F_WRLCK};
  TEMP_FAILURE_RETRY(fcntl(file, F_OFD_SETLKW, &whole));
  // A full disk is found before anything has changed.
  off_t size = 0;
  for (const std::string_view piece : pieces) size += std::ssize(piece);
  if (size != 0 && fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP) {
    const std::string fault = SystemFault("written");
    unlink(draft.c_str());
    return fault;
  }
  if (!WriteAll(file, pieces) || ftruncate(file, size) != 0 || fsync(file) != 0) {
    return SystemFault("written") + "; its new content is in `" + draft.string() + "`";
  }
  unlink(draft.c_str());
  return std::nullopt;
}

FileFault Replace(const fs::path& target, std::span<const std::string_view> pieces) {
  const int original = open(target.c_str(), O_WRONLY | O_CLOEXEC);
  const bool exists = original >= 0;
  if (!exists && errno != ENOENT) return SystemFault("written");
  const absl::Cleanup close_original = [original] { close(original); };

  std::random_device random;
  const fs::path draft =
      target.parent_path() / absl::StrCat(".metta-", absl::Hex(random()), absl::Hex(random()));
  const int file =
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  if (file < 0) return SystemFault("written");
  const absl::Cleanup close_draft = [file] { close(file); };
  absl::Cleanup remove_draft = [&draft] { unlink(draft.c_str()); };
  if (!WriteAll(file, pieces)) return SystemFault("written");
  const bool can_replace = !exists || MakeAlike(original, file);
  if (fsync(file) != 0) return SystemFault("written");
  if (can_replace && std::rename(draft.c_str(), target.c_str()) == 0) {
    SyncFolder(FolderOf(target));
    return std::nullopt;
  }
  if (!exists) return SystemFault("written");
  std::move(remove_draft).Cancel();
  return Overwrite(original, pieces, draft);
}

}  // namespace

std::string SystemFault(std::string_view verb, int cause) {
  const char* reason = strerrordesc_np(cause);
  return "cannot be " + std::string(verb) + ": " + (reason != nullptr ? reason : "Unknown error");
}

std::error_code ReadFile(const std::string& path, std::string& bytes, size_t most_bytes) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {errno, std::generic_category()};
  const absl::Cleanup close_file = [file] { close(file); };
  if (struct stat status{}; fstat(file, &status) == 0) {
    bytes.reserve(std::min<size_t>(status.st_size, most_bytes));
  }
  std::array<char, size_t{1} << 14> block;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file, block.data(), block.size()))) {
    if (count < 0) return {errno, std::generic_category()};
    bytes.append(block.data(), count);
    if (bytes.size() > most_bytes) break;
  }
  return {};
}

FileFault ReadWhole(const std::string& path, size_t most_bytes, std::string& bytes) {
  if (const std::error_code failure = ReadFile(path, bytes, most_bytes)) {
    return SystemFault("read", failure.value());
  }
  if (bytes.size() > most_bytes) return std::string(kTooLarge);
  if (bytes.starts_with(kGzipSignature)) return Unpack(std::exchange(bytes, {}), most_bytes, bytes);
  const bool is_cut = path.ends_with(".gz") && kGzipSignature.starts_with(bytes);
  return is_cut ? FileFault(kBadlyCompressed) : std::nullopt;
}

FileFault ReplaceWhole(const std::string& path, std::span<const std::string_view> pieces) {
  if (IsSpecialFile(path)) return "cannot be written: it is not a regular file";
  const fs::path target = ChainOfLinks(path).back();
  if (!path.ends_with(".gz")) return Replace(target, pieces);
  std::string packed;
  for (const std::string_view piece : pieces) packed += Compressed(piece);
  return Replace(target, std::array<std::string_view, 1>{packed});
}

bool IsSpecialFile(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return false;
  // /dev/stdout leads through /proc to wherever the output goes.
  const auto is_the_kernels = [](const fs::path& step) {
    struct statfs system{};
    return statfs(FolderOf(step).c_str(), &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
            system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
  };
  return !S_ISREG(status.st_mode) || std::ranges::any_of(ChainOfLinks(path), is_the_kernels);
}

bool AppendsCompressed(const std::string& path) {
  if (IsSpecialFile(path)) return false;
  std::string start(kGzipSignature.size(), '\0');
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const absl::Cleanup close_file = [file] { close(file); };
  const bool has_content = file >= 0 && read(file, start.data(), start.size()) > 0;
  return has_content ? start == kGzipSignature : path.ends_with(".gz");
}

std::string Compressed(std::string_view bytes) {
  constexpr int kUsualMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, kUsualMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    OutOfMemory();
  }
  std::string packed;
  while (Pump(stream, deflate, bytes, packed) != Z_STREAM_END) {
  }
  deflateEnd(&stream);
  return packed;
}

}  // namespace mj
