#include "seams/aot/shared_object.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_format.h>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "jit/aot/abi.h"

namespace mj::aot {
namespace {

namespace fs = std::filesystem;

// Of the note and the Bundle. The note's fields up to `format` never change.
constexpr uint32_t kFormat = 1;

struct Note {
  Elf64_Nhdr header{sizeof("metta-jit"), 6 * sizeof(uint32_t), 1};
  std::array<char, 12> owner{"metta-jit"};
  uint32_t format = kFormat;
  uint32_t abi = 0;
  uint32_t cpu_level = 0;
  uint32_t checksum = 0;  // Of the image.
  uint64_t image_bytes = 0;
};

uint32_t Checksum(std::string_view image) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(image.data()), image.size());
}

template <class T>
bool ReadAt(std::ifstream& file, uint64_t offset, T& object) {
  file.clear();
  return !file.seekg(static_cast<std::streamoff>(offset))
              .read(reinterpret_cast<char*>(&object), sizeof(T))
              .fail();
}

bool FindNote(std::ifstream& file, const Elf64_Phdr& segment, Note& note) {
  const auto padded = [](uint64_t bytes) { return (bytes + 3) & ~uint64_t{3}; };
  for (uint64_t at = 0; at < segment.p_filesz && ReadAt(file, segment.p_offset + at, note);
       at += sizeof(Elf64_Nhdr) + padded(note.header.n_namesz) + padded(note.header.n_descsz)) {
    if (note.owner == Note().owner) return true;
  }
  return false;
}

FileKind Inspect(const std::string& path, Note& note) {
  std::error_code failure;
  const uint64_t size = fs::file_size(path, failure);
  if (failure) return FileKind::kNotElf;
  std::ifstream file(path, std::ios::binary);
  Elf64_Ehdr header{};
  const bool whole = ReadAt(file, 0, header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return FileKind::kNotElf;
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return FileKind::kOtherElf;
  if (!whole) return FileKind::kCutShort;
  bool found = false;
  for (size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    // The loader would map what is missing, and the process would die on touching it.
    if (!ReadAt(file, header.e_phoff + i * sizeof(segment), segment) ||
        segment.p_offset + segment.p_filesz > size) {
      return FileKind::kCutShort;
    }
    found = found || (segment.p_type == PT_NOTE && FindNote(file, segment, note));
  }
  return found ? FileKind::kLibrary : FileKind::kOtherElf;
}

std::string WhyUnfit(FileKind kind, const Note& note) {
  if (kind == FileKind::kCutShort) return "the file is cut short";
  if (kind == FileKind::kNotElf) return "it is neither a compiled library nor a plugin";
  if (kind == FileKind::kOtherElf) return "it is not a compiled library";
  if (note.format != kFormat) {
    return absl::StrFormat("it has format %d, and this engine reads format %d; compile it again",
                           note.format, kFormat);
  }
  if (note.abi != AbiVersion()) {
    return absl::StrFormat(
        "it was compiled for ABI %08x, and this engine has %08x; compile it again", note.abi,
        AbiVersion());
  }
  if (note.cpu_level > HostCpuLevel()) {
    return absl::StrFormat("it needs an %s processor; compile it again without --cpu=native",
                           CpuOfLevel(note.cpu_level));
  }
  return {};
}

std::string RunLinker(const fs::path& object, const fs::path& output) {
  std::array arguments{"ld",
                       "-shared",
                       "--eh-frame-hdr",
                       "--build-id",
                       "-znoexecstack",
                       "-zrelro",
                       "-zdefs",
                       "-o",
                       output.c_str(),
                       object.c_str(),
                       static_cast<const char*>(nullptr)};
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, arguments[0], nullptr, nullptr,
                                     const_cast<char**>(arguments.data()), environ)) {
    return absl::StrFormat("cannot run the linker `ld`: %s; install the package binutils",
                           std::strerror(error));
  }
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0 ? "" : "the linker `ld` failed";
}

bool Flush(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const absl::Cleanup close_file = [file] { close(file); };
  return fsync(file) == 0;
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

std::string NoteFor(std::string_view image, uint32_t cpu_level) {
  const Note note{.abi = AbiVersion(),
                  .cpu_level = cpu_level,
                  .checksum = Checksum(image),
                  .image_bytes = image.size()};
  return {reinterpret_cast<const char*>(&note), sizeof(note)};
}

std::string WriteSharedObject(std::string_view object, const std::string& path) {
  std::error_code failure;
  std::string name = fs::absolute(path, failure).parent_path() / ".metta-jit-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return std::strerror(errno);
  const fs::path folder = name;
  const absl::Cleanup remove_folder = [&] { fs::remove_all(folder, failure); };
  if (!(std::ofstream(folder / "code.o", std::ios::binary) << object).flush())
    return std::strerror(errno);
  const fs::path linked = folder / "library.so";
  if (std::string fault = RunLinker(folder / "code.o", linked); !fault.empty()) return fault;
  if (!Flush(linked) || std::rename(linked.c_str(), path.c_str()) != 0) return std::strerror(errno);
  return {};
}

FileKind KindOfFile(const std::string& path) {
  Note note;
  return Inspect(path, note);
}

std::optional<SharedObject> OpenSharedObject(const std::string& path, std::string& fault) {
  Note note;
  fault = WhyUnfit(Inspect(path, note), note);
  if (!fault.empty()) return std::nullopt;
  // The loader knows a library by its name, and may hold an older file of this one. Under another
  // spelling it looks at the file itself.
  constexpr int kMostOlderFiles = 1000;
  std::error_code ignored;
  fs::path spelling = fs::absolute(path, ignored);
  for (int i = 0; i < kMostOlderFiles; ++i) {
    void* handle = dlopen(spelling.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
      fault = dlerror();
      return std::nullopt;
    }
    SharedObject object{std::shared_ptr<void>(handle, dlclose)};
    const auto* image = static_cast<const char*>(dlsym(handle, kImageSymbol));
    object.functions = static_cast<const EntryCode*>(dlsym(handle, kFunctionsSymbol));
    const auto* loaded = static_cast<const char*>(dlsym(handle, kNoteSymbol));
    if (loaded != nullptr && std::memcmp(loaded, &note, sizeof(note)) != 0) {
      spelling = spelling.parent_path() / "." / spelling.filename();
      continue;
    }
    object.image = {image, image != nullptr ? note.image_bytes : 0};
    if (object.functions == nullptr || Checksum(object.image) != note.checksum) break;
    return object;
  }
  fault = "the file is damaged";
  return std::nullopt;
}

}  // namespace mj::aot
