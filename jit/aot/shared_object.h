// A compiled library's way through the system's linker and its dynamic loader.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "jit/aot/library_file.h"
#include "runtime/machine/entry.h"

namespace mj::aot {

// Links an object file, and replaces `path` only by a whole library. Returns the fault, or nothing.
std::string WriteSharedObject(std::string_view object, const std::string& path);

struct SharedObject {
  std::shared_ptr<void> memory;
  const EntryCode* functions = nullptr;
};

// Maps the file that ReadLibrary() has checked. Nothing if it cannot, with the reason in `fault`.
std::optional<SharedObject> OpenSharedObject(const std::string& path, const LibraryFile& checked,
                                             std::string& fault);
// Moves the mapped pages to memory of the process's own, at the same addresses. Otherwise a `cp`
// over the file would change the code under a running program.
void DetachFromFile(const SharedObject& object);

}  // namespace mj::aot
