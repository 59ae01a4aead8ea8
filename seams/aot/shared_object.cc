#include "seams/aot/shared_object.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_format.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace mj::aot {
namespace {

namespace fs = std::filesystem;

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
  if (std::string fault = Seal(linked); !fault.empty()) return fault;
  if (!Flush(linked) || std::rename(linked.c_str(), path.c_str()) != 0) return std::strerror(errno);
  return {};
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
    SharedObject object{std::shared_ptr<void>(handle, dlclose),
                        static_cast<const EntryCode*>(dlsym(handle, kFunctionsSymbol))};
    const void* note = dlsym(handle, kNoteSymbol);
    if (note != nullptr && std::memcmp(note, checked.note.data(), checked.note.size()) == 0)
      return object;
    spelling = spelling.parent_path() / "." / spelling.filename();
  }
  fault = "the file has changed while it was being loaded";
  return std::nullopt;
}

}  // namespace mj::aot
