// The texts that a runtime has read, so that an error can show its place.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "runtime/machine/machine.h"

namespace mj {

// A file is read whole, so it loads as it was even if it is rewritten meanwhile. A large one gives
// its memory back as it loads, and is read again if an error points into it.
class Source {
 public:
  explicit Source(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }
  void SetText(std::string text) { text_ = std::move(text); }
  // What it will occupy once it has loaded.
  size_t KeptBytes() const { return sizeof(Source) + (is_large_ ? 0 : text_.size()); }

  // Reads the file of this name.
  std::error_code Open();
  // The loader has no more use for the text before `offset`.
  void ReleaseBefore(size_t offset);
  // It has no more use for any.
  void Close();

  // All of it, whatever has been released.
  std::string_view WholeText();
  struct Position {
    size_t line;
    size_t column;
    std::string_view text;  // The whole line.
    size_t offset_in_line;
  };
  Position PositionOf(size_t offset);

  // It comes from a compiled library, so it has been accepted once, and must load as it is.
  bool is_bundled = false;

 private:
  std::string name_;
  std::string text_;
  bool is_large_ = false;
  size_t released_ = 0;
  std::string read_again_;
};

// A source lasts while it is being loaded, and then for as long as some marked Location names it.
class Sources {
 public:
  // Numbers start at one.
  uint32_t Add(std::string name);
  Source& operator[](uint32_t number) {
    MJ_ASSERT(sources_[number - 1] != nullptr, "a Location that is kept must be marked");
    return *sources_[number - 1];
  }
  void ForgetUnmarked(const Marker& marker);

 private:
  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<uint32_t> free_;
};

}  // namespace mj
