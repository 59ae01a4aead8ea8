// One line on a terminal that says how far a large source has been read; see Options::progress.
#pragma once

#include <string>

#include "frontend/reader/sources.h"
#include "runtime/program/runtime.h"

namespace mj {

class Progress {
 public:
  Progress(Runtime& runtime, const Source& source);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Starts a pass over the source.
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
  const Source& source_;
  HandlerId handler_ = 0;  // Zero if nothing is to be shown.
  const char* activity_ = "";
  size_t next_ = SIZE_MAX;
  bool drawn_ = false;
};

}  // namespace mj
