// Loads the object file of each batch of entries into this process, through ORC.
//
// Code reaches its constants by 32-bit offsets, so all of an object's sections share one mapping,
// and an object may name nothing outside itself. Then every relocation fits, wherever the system
// puts the mapping. It is writable while it is filled and executable afterwards, never both, and
// since all such mappings are alike the kernel merges neighbours into one.
#pragma once

#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>
#include <llvm/Support/Memory.h>

#include "jit/backend/backend.h"

namespace mj::jit {

// The code that it has loaded shares it, and may outlive the backend.
class Loader : public std::enable_shared_from_this<Loader> {
 public:
  // gdb is told of each object, and with `perf` a jitdump file is too.
  explicit Loader(bool perf);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  // Sets the code, size and memory of each of `all` to those of the function that it names.
  llvm::Error Load(const std::string& object, std::span<Compiled> all);

 private:
  llvm::orc::ExecutionSession session_;
  llvm::orc::RTDyldObjectLinkingLayer linker_;
  llvm::sys::OwningMemoryBlock next_mapping_;  // For the object that is being loaded.
  uint64_t loaded_ = 0;
};

}  // namespace mj::jit
