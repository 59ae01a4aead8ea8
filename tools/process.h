// The command as a process: when its output is written, what signals do to it, and how it ends.
//
// Standard output stays buffered, so that a program which prints much is fast. A second thread
// flushes it every few hundredths of a second, and once more before a signal ends the process.
#pragma once

#include "engine/engine.h"

namespace mj::command {

// Comes before any output.
void SetUpProcess();

// While one exists, the engine stops when the reader of standard output has gone.
class StopOnClosedOutput {
 public:
  explicit StopOnClosedOutput(Engine& engine);
  StopOnClosedOutput(const StopOnClosedOutput&) = delete;
  StopOnClosedOutput& operator=(const StopOnClosedOutput&) = delete;
  ~StopOnClosedOutput();
};

// Flushes the output and ends the process, with kError if some of the output was lost, or by
// SIGPIPE if its reader has gone.
[[noreturn]] void Exit(int status);

}  // namespace mj::command
