#include "library/persistence/image_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "runtime/base/whole_files.h"

namespace mj::image {
namespace {

constexpr size_t kStartBytes = kSnapshotSignature.size() + 1;

bool StartsImage(std::string_view bytes) {
  return bytes.starts_with(std::string(kSnapshotSignature) + kVersion);
}

}  // namespace

std::unique_ptr<File> File::Open(const std::string& path) {
  if (IsSpecialFile(path)) return nullptr;
  auto file = std::make_unique<File>();
  file->stream_.reset(fopen(path.c_str(), "rbe"));
  if (file->stream_ == nullptr) return nullptr;
  std::string start(kStartBytes, '\0');
  file->ReadAt(0, start.data(), start.size());
  return StartsImage(start) ? std::move(file) : nullptr;
}

std::unique_ptr<File> File::Of(std::string& bytes) {
  if (!StartsImage(bytes)) return nullptr;
  auto file = std::make_unique<File>();
  file->unpacked_ = std::move(bytes);
  return file;
}

bool File::IsIrreplaceable() const {
  struct statx status{};
  return stream_ != nullptr &&
         statx(fileno(stream_.get()), "", AT_EMPTY_PATH, STATX_NLINK, &status) == 0 &&
         (status.stx_nlink > 1 || (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0);
}

void File::ReadAt(size_t offset, void* into, size_t size) {
  ++reads_;
  auto* at = static_cast<char*>(into);
  if (stream_ == nullptr) {
    Require(offset <= unpacked_.size() && unpacked_.copy(at, size, offset) == size);
    return;
  }
  for (size_t done = 0; done < size;) {
    const ssize_t got = TEMP_FAILURE_RETRY(
        pread(fileno(stream_.get()), at + done, size - done, static_cast<off_t>(offset + done)));
    if (!Require(got > 0)) return;
    done += got;
  }
}

// A lookup makes dozens of small reads, and most are near one another or those of the last lookup.
void File::ReadThroughBlocks(size_t offset, void* into, size_t size) {
  constexpr size_t kBlocks = 512;
  const size_t number = offset / Block::kBytes;
  const size_t start = number * Block::kBytes;
  if (size == 0 || offset + size > start + Block::kBytes) return ReadAt(offset, into, size);
  if (blocks_.size() == 0) blocks_.Extend(kBlocks);
  Block& block = blocks_[number % kBlocks];
  if (std::exchange(block.place, number + 1) != number + 1) {
    ReadAt(start, block.bytes.data(), std::min<size_t>(Block::kBytes, checked_as_[0] - start));
  }
  std::memcpy(into, &block.bytes[offset - start], size);
}

uint64_t File::HashOfFirst(size_t size) {
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  std::string block(size_t{1} << 18, '\0');
  for (size_t at = 0; at < size; at += block.size()) {
    block.resize(std::min(block.size(), size - at));
    ReadAt(at, block.data(), block.size());
    XXH3_64bits_update(&state, block.data(), block.size());
  }
  return XXH3_64bits_digest(&state);
}

FormatFault File::Check() {
  struct stat status{};
  status.st_size = std::ssize(unpacked_);
  if (stream_ != nullptr && fstat(fileno(stream_.get()), &status) != 0) return SystemFault("read");
  const std::array<int64_t, 3> now{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  if (checksum_ && now == checked_as_) {
    return is_sound_ ? std::nullopt : FormatFault("is damaged: it does not describe atoms");
  }

  const auto refuse = [this](const char* fault) {
    return checksum_ ? "has been changed since it was loaded, and its space still needs it" : fault;
  };
  is_sound_ = true;
  blocks_ = {};
  Sizes sizes{};
  Sizes offsets{};
  ReadAt(kStartBytes, sizes.data(), sizeof(sizes));
  size_t end = kStartBytes + sizeof(sizes);
  for (size_t i = 0; i < kSectionCount; ++i) {
    offsets[i] = end;
    end += std::min<uint64_t>(sizes[i], status.st_size);
  }
  uint64_t written = 0;
  ReadAt(end, &written, sizeof(written));
  if (!is_sound_) return refuse("is cut short");
  if (std::cmp_not_equal(end + sizeof(written), status.st_size) ||
      checksum_.value_or(written) != written || HashOfFirst(end) != written) {
    return refuse("is damaged: its checksum is wrong");
  }
  checksum_ = written;
  sizes_ = sizes;
  offsets_ = offsets;
  checked_as_ = now;
  return std::nullopt;
}

}  // namespace mj::image
