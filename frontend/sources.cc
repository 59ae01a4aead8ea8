#include "frontend/sources.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace mj {
namespace {

constexpr off_t kLeastMappedBytes = off_t{8} << 20;

std::error_code LastError() { return {errno, std::generic_category()}; }

}  // namespace

std::error_code Source::Open() {
  const int file = open(name_.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return LastError();
  const absl::Cleanup close_file = [file] { close(file); };
  struct stat status{};
  if (fstat(file, &status) != 0) return LastError();
  if (status.st_size >= kLeastMappedBytes) {
    void* at = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (at == MAP_FAILED) return LastError();
    mapped_ = {static_cast<const char*>(at), static_cast<size_t>(status.st_size)};
    return {};
  }
  text_.reserve(status.st_size);
  std::array<char, size_t{1} << 14> buffer;
  while (const ssize_t count = read(file, buffer.data(), buffer.size())) {
    if (count < 0) return LastError();
    text_.append(buffer.data(), count);
  }
  return {};
}

void Source::ReleaseBefore(size_t offset) const {
  if (mapped_.empty()) return;
  madvise(const_cast<char*>(mapped_.data()), offset & ~(kChunkBytes - 1), MADV_DONTNEED);
}

void Source::Close() {
  if (mapped_.empty()) return;
  munmap(const_cast<char*>(mapped_.data()), mapped_.size());
  mapped_ = {};
  closed_ = true;
}

Source::Position Source::PositionOf(size_t offset) {
  if (std::exchange(closed_, false) && Open()) return {1, 1, {}, 0};
  const std::string_view all = text();
  offset = std::min(offset, all.size());
  const std::string_view before = all.substr(0, offset);
  size_t start = before.find_last_of("\r\n") + 1;
  if (start == 0 && before.starts_with("\xEF\xBB\xBF")) start = 3;
  size_t line = 1;
  for (size_t i = 0; i < offset; ++i) {
    line += all[i] == '\n' || (all[i] == '\r' && all.substr(i + 1, 1) != "\n") ? 1 : 0;
  }
  const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
  return {line,
          1 + static_cast<size_t>(std::ranges::count_if(before.substr(start), starts_character)),
          all.substr(start, all.find_first_of("\r\n", offset) - start), offset - start};
}

}  // namespace mj
