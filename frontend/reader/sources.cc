#include "frontend/reader/sources.h"

#include <sys/mman.h>

#include <algorithm>
#include <filesystem>

#include "runtime/base/whole_files.h"

namespace mj {
namespace {

constexpr size_t kLeastLargeBytes = size_t{8} << 20;

}  // namespace

std::error_code Source::Open() {
  const std::error_code failure = ReadFile(name_, text_);
  std::error_code ignored;
  is_large_ = text_.size() >= kLeastLargeBytes && std::filesystem::is_regular_file(name_, ignored);
  return failure;
}

void Source::ReleaseBefore(size_t offset) {
  constexpr size_t kStep = size_t{1} << 20;
  if (!is_large_ || offset < released_ + 2 * kStep) return;
  const auto start = std::bit_cast<uintptr_t>(text_.data());
  const uintptr_t from = (start + released_ + kStep - 1) & ~(kStep - 1);
  const uintptr_t to = (start + offset) & ~(kStep - 1);
  madvise(std::bit_cast<void*>(from), to - from, MADV_DONTNEED);
  released_ = to - start;
}

void Source::Close() {
  if (!is_large_) return;
  released_ = text_.size();
  std::string().swap(text_);
}

std::string_view Source::WholeText() {
  if (released_ == 0) return text_;

  if (read_again_.empty()) ReadFile(name_, read_again_);
  return read_again_;
}

uint32_t Sources::Add(std::string name) {
  if (free_.empty()) {
    sources_.emplace_back();
    free_.push_back(sources_.size());
  }
  const uint32_t number = free_.back();
  free_.pop_back();
  sources_[number - 1] = std::make_unique<Source>(std::move(name));
  return number;
}

void Sources::ForgetUnmarked(const Marker& marker) {
  for (uint32_t number = 1; number <= sources_.size(); ++number) {
    if (sources_[number - 1] == nullptr || marker.HasSource(number)) continue;
    sources_[number - 1] = nullptr;
    free_.push_back(number);
  }
}

Source::Position Source::PositionOf(size_t offset) {
  const std::string_view all = WholeText();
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
