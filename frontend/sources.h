// The texts that a runtime has read, so that an error can show its place.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <system_error>

#include "runtime/machine/machine.h"

namespace mj {

class Source {
 public:
  explicit Source(std::string name) : name_(std::move(name)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() { Close(); }

  const std::string& name() const { return name_; }
  std::string_view text() const { return mapped_.empty() ? text_ : mapped_; }
  void SetText(std::string text) { text_ = std::move(text); }

  // Reads the file of this name. A large one is mapped, so it never has to fit in memory.
  std::error_code Open();
  // Lets the system take back the pages of a mapped file before `offset`.
  void ReleaseBefore(size_t offset) const;
  // Unmaps a large file. It is opened again if an error points into it.
  void Close();

  struct Position {
    size_t line;
    size_t column;
    std::string_view text;  // The whole line.
    size_t offset_in_line;
  };
  Position PositionOf(size_t offset);

 private:
  std::string name_;
  std::string text_;
  std::string_view mapped_;
  bool closed_ = false;
};

class Sources {
 public:
  // Numbers start at one.
  uint32_t Add(std::string name) {
    sources_.emplace_back(std::move(name));
    return static_cast<uint32_t>(sources_.size());
  }
  Source& operator[](uint32_t number) { return sources_[number - 1]; }

 private:
  std::deque<Source> sources_;
};

}  // namespace mj
