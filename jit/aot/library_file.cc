#include "jit/aot/library_file.h"

#include <absl/strings/str_format.h>
#include <elf.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "jit/aot/abi.h"

namespace mj::aot {
namespace {

using namespace std::string_view_literals;
using Segments = std::vector<Elf64_Phdr>;

constexpr uint32_t kFormat = 2;
constexpr size_t kFirstPage = 4096;
constexpr const char* kDamaged = "the file is damaged";
constexpr const char* kCutShort = "the file is cut short";

// Later formats only add fields at the end.
struct Note {
  Elf64_Nhdr header{sizeof("metta-jit"), sizeof(Note) - offsetof(Note, format), 1};
  std::array<char, 12> owner{"metta-jit"};
  uint32_t format = kFormat;
  uint32_t abi = 0;
  uint32_t cpu_level = 0;
  uint32_t image_checksum = 0;
  uint64_t image_bytes = 0;
  // Format 1 ends here. The whole file is checked unless `strip` has changed its size, and what the
  // loader maps is checked always. Each checksum is taken with itself and those after it as zero.
  uint64_t file_bytes = 0;
  uint32_t file_checksum = 0;
  uint32_t loaded_checksum = 0;
};

template <class T>
std::string_view BytesOf(const T& object) {
  return {reinterpret_cast<const char*>(&object), sizeof(T)};
}

// Shorter than `size` if the file ends first.
std::string_view Slice(std::string_view file, uint64_t offset, uint64_t size = UINT64_MAX) {
  return file.substr(std::min<uint64_t>(offset, file.size()), size);
}

template <class T>
bool Get(std::string_view file, uint64_t offset, T& object) {
  return Slice(file, offset).copy(reinterpret_cast<char*>(&object), sizeof(T)) == sizeof(T);
}

template <class T>
void Put(std::string& file, uint64_t offset, const T& object) {
  file.replace(offset, sizeof(T), BytesOf(object));
}

// Empty unless it is a regular file.
std::string ReadStart(const std::string& path, uint64_t most = UINT64_MAX) {
  std::error_code failure;
  const uint64_t size = std::filesystem::file_size(path, failure);
  if (failure) return {};
  std::string bytes(std::min(size, most), '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

// It is found by its type and owner, so that no header is trusted before it has been checked.
std::optional<size_t> FindNote(std::string_view file) {
  constexpr size_t kType = offsetof(Elf64_Nhdr, n_type);
  const Note model;
  const size_t at = Slice(file, kType, kFirstPage - kType)
                        .find(BytesOf(model).substr(kType, offsetof(Note, format) - kType));
  return at != std::string_view::npos ? std::optional(at) : std::nullopt;
}

std::optional<Segments> SegmentsOf(std::string_view file) {
  Elf64_Ehdr header{};
  if (!Get(file, 0, header)) return std::nullopt;
  Segments segments(header.e_phnum);
  for (size_t i = 0; i < segments.size(); ++i) {
    if (!Get(file, header.e_phoff + i * sizeof(Elf64_Phdr), segments[i])) return std::nullopt;
  }
  return segments;
}

// The loader would map what is missing, and the process would die on touching it.
bool EndsEarly(const Segments& segments, uint64_t file_bytes) {
  return std::ranges::any_of(segments, [file_bytes](const Elf64_Phdr& segment) {
    return segment.p_offset + segment.p_filesz > file_bytes;
  });
}

// What the loader would put from an address to the end of its segment.
std::string_view LoadedAt(std::string_view file, const Segments& segments, uint64_t address) {
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
      return Slice(Slice(file, segment.p_offset, segment.p_filesz), address - segment.p_vaddr);
  }
  return {};
}

// Empty if there is no such symbol.
std::string_view ExportedData(std::string_view file, const Segments& segments, const char* name) {
  const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return {};
  std::string_view symbols;
  std::string_view names;
  Elf64_Dyn row{};
  for (uint64_t at = dynamic->p_offset; Get(file, at, row) && row.d_tag != DT_NULL;
       at += sizeof(row)) {
    if (row.d_tag == DT_SYMTAB) symbols = LoadedAt(file, segments, row.d_un.d_ptr);
    if (row.d_tag == DT_STRTAB) names = LoadedAt(file, segments, row.d_un.d_ptr);
  }
  const std::string_view terminated(name, std::strlen(name) + 1);
  Elf64_Sym symbol{};
  for (uint64_t at = 0; Get(symbols, at, symbol); at += sizeof(symbol)) {
    if (Slice(names, symbol.st_name).starts_with(terminated))
      return Slice(LoadedAt(file, segments, symbol.st_value), 0, symbol.st_size);
  }
  return {};
}

// The first segment holds the headers. `strip` changes only what they say of the sections.
uint32_t LoadedChecksum(std::string file, const Segments& segments) {
  Elf64_Ehdr header{};
  Get(file, 0, header);
  header.e_shoff = header.e_shentsize = header.e_shnum = header.e_shstrndx = 0;
  Put(file, 0, header);
  uint32_t checksum = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD)
      checksum = Checksum(Slice(file, segment.p_offset, segment.p_filesz), checksum);
  }
  return checksum;
}

bool MatchesChecksums(std::string file, const Segments& segments, size_t note_offset, Note note) {
  const uint32_t loaded = std::exchange(note.loaded_checksum, 0);
  Put(file, note_offset, note);
  if (LoadedChecksum(file, segments) != loaded) return false;
  const uint32_t whole = std::exchange(note.file_checksum, 0);
  Put(file, note_offset, note);
  return file.size() != note.file_bytes || Checksum(file) == whole;
}

std::string WhyUnfit(const Note& note) {
  if (note.format != kFormat || note.abi != AbiVersion())
    return "it was compiled by another version of the engine";
  if (note.cpu_level > HostCpuLevel())
    return "it was compiled for an " + CpuOfLevel(note.cpu_level) + " processor";
  return {};
}

}  // namespace

#ifdef __x86_64__
uint32_t HostCpuLevel() {
  if (__builtin_cpu_supports("x86-64-v4")) return 4;
  if (__builtin_cpu_supports("x86-64-v3")) return 3;
  return __builtin_cpu_supports("x86-64-v2") ? 2 : 1;
}
std::string CpuOfLevel(uint32_t level) {
  return level == 1 ? "x86-64" : absl::StrFormat("x86-64-v%d", level);
}
#else
uint32_t HostCpuLevel() { return 1; }
std::string CpuOfLevel(uint32_t) { return "generic"; }
#endif

uint32_t Checksum(std::string_view bytes, uint32_t so_far) {
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string NoteFor(std::string_view image, uint32_t cpu_level) {
  return std::string(BytesOf(Note{.abi = AbiVersion(),
                                  .cpu_level = cpu_level,
                                  .image_checksum = Checksum(image),
                                  .image_bytes = image.size()}));
}

std::string Seal(const std::string& path) {
  std::string file = ReadStart(path);
  const std::optional<size_t> offset = FindNote(file);
  const std::optional<Segments> segments = SegmentsOf(file);
  Note note;
  if (!offset || !segments || !Get(file, *offset, note))
    return "the linker `ld` has not put the library's note in the first page";
  note.file_bytes = file.size();
  Put(file, *offset, note);
  note.file_checksum = Checksum(file);
  Put(file, *offset, note);
  note.loaded_checksum = LoadedChecksum(file, *segments);
  Put(file, *offset, note);
  return (std::ofstream(path, std::ios::binary) << file).flush() ? "" : std::strerror(errno);
}

FileKind KindOfFile(const std::string& path) {
  const std::string start = ReadStart(path, kFirstPage);
  // One damaged byte cannot hide both the note and the exported name.
  if (FindNote(start) || start.find("\0mj_library_"sv) != std::string::npos)
    return FileKind::kLibrary;
  if (!start.starts_with(ELFMAG)) return FileKind::kNotElf;
  if (start.size() <= EI_CLASS || start[EI_CLASS] != ELFCLASS64) return FileKind::kOtherElf;
  std::error_code ignored;
  const std::optional<Segments> segments = SegmentsOf(start);
  const bool cut = segments ? EndsEarly(*segments, std::filesystem::file_size(path, ignored))
                            : start.size() < kFirstPage;
  return cut ? FileKind::kCutShort : FileKind::kOtherElf;
}

std::optional<LibraryFile> ReadLibrary(const std::string& path, std::string& fault) {
  const auto refuse = [&fault](std::string reason) {
    fault = std::move(reason);
    return std::nullopt;
  };
  switch (KindOfFile(path)) {
    case FileKind::kNotElf:
      return refuse("it is neither a compiled library nor a plugin");
    case FileKind::kOtherElf:
      return refuse("it is not a compiled library");
    case FileKind::kCutShort:
      return refuse(kCutShort);
    case FileKind::kLibrary:
      break;
  }
  const std::string file = ReadStart(path);
  const std::optional<size_t> offset = FindNote(file);
  const std::optional<Segments> segments = SegmentsOf(file);
  Note note;
  if (!offset || !segments) return refuse(kDamaged);
  if (!Get(file, *offset, note)) return refuse(kCutShort);
  if (EndsEarly(*segments, file.size()))
    return refuse(file.size() == note.file_bytes ? kDamaged : kCutShort);
  // The code of format 1 is never run, so only its image matters.
  if (note.format != 1 && !MatchesChecksums(file, *segments, *offset, note))
    return refuse(kDamaged);
  if (note.format > kFormat) {
    return refuse(absl::StrFormat("it has format %d, and this engine reads formats up to %d",
                                  note.format, kFormat));
  }
  const std::string_view image = ExportedData(file, *segments, kImageSymbol);
  if (image.size() != note.image_bytes || Checksum(image) != note.image_checksum)
    return refuse(kDamaged);
  return LibraryFile{std::string(BytesOf(note)), std::string(image), WhyUnfit(note)};
}

}  // namespace mj::aot
