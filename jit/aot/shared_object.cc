#include "jit/aot/shared_object.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_format.h>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>

#include "runtime/base/process.h"
#include "runtime/base/whole_files.h"

namespace mj::aot {
namespace {

namespace fs = std::filesystem;

std::string RunLinker(const fs::path& folder, const std::string& object,
                      const std::string& output) {
  const ProcessResult linker =
      RunProcess(folder, {"ld", "-shared", "--eh-frame-hdr", "--build-id", "-znoexecstack",
                          "-zrelro", "-zdefs", "-o", output, object});
  return linker.succeeded ? ""
                          : "the linker `ld`, of the package binutils, failed: " + linker.Summary();
}

// If the system refuses, the segment stays as it is.
void ReplaceByCopy(char* base, const Elf64_Phdr& segment) {
  const size_t slack = segment.p_vaddr % getpagesize();
  char* start = base + segment.p_vaddr - slack;
  const size_t size = segment.p_memsz + slack;
  void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return;
  std::memcpy(copy, start, size);
  // Nothing is written once the loader has relocated it.
  const int rights = (segment.p_flags & PF_X) != 0 ? PROT_READ | PROT_EXEC : PROT_READ;
  if (mprotect(copy, size, rights) != 0 ||
      mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) {
    munmap(copy, size);
  }
}

}  // namespace

std::string WriteSharedObject(std::string_view object, const std::string& path) {
  std::error_code failure;
  std::string name = fs::absolute(path, failure).parent_path() / ".metta-jit-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return std::strerror(errno);
  const fs::path folder = name;
  const absl::Cleanup remove_folder = [&] { fs::remove_all(folder, failure); };
  if (!(std::ofstream(folder / "code.o", std::ios::binary) << object).flush())
    return std::strerror(errno);
  const fs::path linked = folder / "library.so";
  if (std::string fault = RunLinker(folder, "code.o", linked.filename()); !fault.empty())
    return fault;
  if (std::string fault = Seal(linked); !fault.empty()) return fault;
  std::string bytes;
  if (failure = ReadFile(linked, bytes); failure) return failure.message();
  const FileFault fault = ReplaceWhole(path, bytes);
  return fault ? "it " + *fault : "";
}

std::optional<SharedObject> OpenSharedObject(const std::string& path, const LibraryFile& checked,
                                             std::string& fault) {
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
    // The loader knows it by its inode too, which no other file may get while it is loaded.
    const auto unload = [file = open(path.c_str(), O_PATH | O_CLOEXEC)](void* loaded) {
      dlclose(loaded);
      close(file);
    };
    SharedObject object{std::shared_ptr<void>(handle, unload),
                        static_cast<const EntryCode*>(dlsym(handle, kFunctionsSymbol))};
    const void* note = dlsym(handle, kNoteSymbol);
    if (note != nullptr && std::memcmp(note, checked.note.data(), checked.note.size()) == 0)
      return object;
    spelling = spelling.parent_path() / "." / spelling.filename();
  }
  fault = "the file has been overwritten since this process first opened it";
  return std::nullopt;
}

void DetachFromFile(const SharedObject& object) {
  Dl_info info{};
  dladdr(static_cast<const void*>(object.functions), &info);
  auto* base = static_cast<char*>(info.dli_fbase);
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(base);
  const auto* segments = reinterpret_cast<const Elf64_Phdr*>(base + header.e_phoff);
  for (const Elf64_Phdr& segment : std::span(segments, header.e_phnum)) {
    if (segment.p_type == PT_LOAD) ReplaceByCopy(base, segment);
  }
}

}  // namespace mj::aot
