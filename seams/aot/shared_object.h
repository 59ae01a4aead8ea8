// A compiled library as an ELF file.
//
// It exports only data, needs no other library and has no constructor. A note says what it is, so
// that it is known, or refused, before anything is mapped.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/machine/entry.h"

namespace mj::aot {

constexpr const char* kNoteSymbol = "mj_library_note";
constexpr const char* kImageSymbol = "mj_library_image";  // An encoded Bundle.
constexpr const char* kFunctionsSymbol = "mj_library_functions";

// The processors that code may run on: levels of the x86-64 psABI, or 1 on any other machine.
uint32_t HostCpuLevel();
// As LLVM spells it.
std::string CpuOfLevel(uint32_t level);

std::string NoteFor(std::string_view image, uint32_t cpu_level);
// Links an object file, and replaces `path` only by a whole library. Returns the fault, or nothing.
std::string WriteSharedObject(std::string_view object, const std::string& path);

enum class FileKind : uint8_t { kNotElf, kCutShort, kOtherElf, kLibrary };
FileKind KindOfFile(const std::string& path);

struct SharedObject {
  std::shared_ptr<void> memory;
  std::string_view image;
  const EntryCode* functions = nullptr;
};
// Nothing if it is refused, with the reason in `fault`.
std::optional<SharedObject> OpenSharedObject(const std::string& path, std::string& fault);

}  // namespace mj::aot
