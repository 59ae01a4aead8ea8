// The bytes of a compiled library: how one is recognised, checked and read, with nothing mapped.
//
// It is an ELF shared object that exports only data, needs no other library and has no constructor.
// A note in its first page says which engine and processor the code is for, and holds checksums.
// The source is in its image, which any later engine can read, whatever has become of the code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mj::aot {

constexpr const char* kNoteSymbol = "mj_library_note";
constexpr const char* kImageSymbol = "mj_library_image";  // An encoded Bundle.
constexpr const char* kFunctionsSymbol = "mj_library_functions";

// The processors that code may run on: levels of the x86-64 psABI, or 1 on any other machine.
uint32_t HostCpuLevel();
// As LLVM spells it.
std::string CpuOfLevel(uint32_t level);

uint32_t Checksum(std::string_view bytes, uint32_t so_far = 0);

// The note for the object file. After linking, Seal() completes it, or returns why it cannot.
std::string NoteFor(std::string_view image, uint32_t cpu_level);
std::string Seal(const std::string& path);

// A damaged library is still kLibrary.
enum class FileKind : uint8_t { kNotElf, kCutShort, kOtherElf, kLibrary };
FileKind KindOfFile(const std::string& path);

struct LibraryFile {
  std::string note;  // It tells this library from any other.
  std::string image;
  std::string why_unfit;  // Why its native code cannot run here, or nothing.
};
// Nothing if it is refused, with the reason in `fault`.
std::optional<LibraryFile> ReadLibrary(const std::string& path, std::string& fault);

}  // namespace mj::aot
