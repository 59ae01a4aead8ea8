// One line on a terminal that says how far a large file has been read; see Options::progress.
#pragma once

#include <string>

#include "runtime/program/runtime.h"

namespace mj {

class Progress {
 public:
  Progress(Runtime& runtime, std::string name, size_t size);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Starts a pass over the file.
  void Begin(const char* activity);
  void Reach(size_t offset) {
    if (offset >= next_) [[unlikely]] {
      Draw(offset);
    }
  }

 private:
  void Draw(size_t offset);
  void Erase();

  Runtime& runtime_;
  std::string name_;
  size_t size_;
  HandlerId handler_ = 0;  // Zero if nothing is to be shown.
  const char* activity_ = "";
  size_t next_ = SIZE_MAX;
  bool drawn_ = false;
};

}  // namespace mj
