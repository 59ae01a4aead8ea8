// The plugin `python`: finds the user's Python, loads it into this process, and then the bridge.
//
// It links against no Python, so that it can say what is missing. A standard installation shows
// where its library is. Any other interpreter, such as a shim, is run once and asked.
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

#include "seams/abi/metta.h"

namespace {

namespace fs = std::filesystem;

constexpr const char* kAdvice =
    ". Install Python 3.11 or newer with its shared library (on Debian or Ubuntu: apt install "
    "python3 libpython3-dev), or set METTA_PYTHON to such an interpreter";

struct Installation {
  std::string executable;
  std::string library;
};

// Writes the interpreter's path, a zero byte and its library's path; or else what is wrong. Any
// Python 3 can run it. It has the user's environment, since a setting that Python cannot start with
// would abort this process. It imports nothing from the working directory, and sysconfig, which is
// slow to import, only as a last resort.
constexpr const char* kProbe = R"(
import posix, sys
sys.path[:] = filter(None, sys.path)
def folders():
    yield sys.base_prefix + "/lib"
    yield sys.base_prefix + "/lib/" + getattr(sys.implementation, "_multiarch", "")
    import sysconfig
    yield sysconfig.get_config_var("LIBDIR")
if sys.version_info < (3, 11): reply = "is version %d.%d" % sys.version_info[:2]
elif "t" in sys.abiflags: reply = "is a free-threaded build"
else:
    name = "libpython%d.%d%s.so.1.0" % (sys.version_info[:2] + (sys.abiflags,))
    paths = ("%s/%s" % (folder, name) for folder in folders())
    found = next((path for path in paths if posix.access(path, posix.F_OK)), None)
    reply = sys.executable + "\0" + found if found else "has no " + name
posix.write(1, reply.encode(sys.getfilesystemencoding(), "surrogateescape"))
posix._exit(0)
)";

// The folder of the shared library that holds a function.
template <class Function>
fs::path FolderOf(Function* function) {
  Dl_info info;
  dladdr(reinterpret_cast<void*>(function), &info);
  return fs::absolute(info.dli_fname).parent_path();
}

fs::path OwnFolder() { return FolderOf(&OwnFolder); }

std::string GetEnv(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string ChooseInterpreter() {
  if (const std::string chosen = GetEnv("METTA_PYTHON"); !chosen.empty()) return chosen;
  if (const fs::path active = GetEnv("VIRTUAL_ENV"); !active.empty()) {
    return active / "bin/python";
  }
  std::error_code ignored;
  for (fs::path at = OwnFolder(); at.has_relative_path(); at = at.parent_path()) {
    if (fs::exists(at / "pyvenv.cfg", ignored)) return at / "bin/python";
  }
  return "python3";
}

// Could this variable move Python's libraries, or stop it from starting?
bool MayAffectStart(const std::string& name) {
  if (name == "PYTHONPATH") {
    // `encodings` is all that Python must import from files, and an archive may hold one too.
    std::istringstream folders(GetEnv("PYTHONPATH"));
    std::error_code ignored;
    for (std::string folder; std::getline(folders, folder, ':');) {
      const fs::path package = fs::path(folder) / "encodings";
      if (fs::is_regular_file(folder, ignored) || fs::exists(package, ignored) ||
          fs::exists(package.native() + ".py", ignored)) {
        return true;
      }
    }
    return false;
  }
  return name.starts_with("PYTHON") && name != "PYTHONUNBUFFERED" &&
         name != "PYTHONDONTWRITEBYTECODE";
}

// Those variables, such as " with PYTHONHOME=/usr/lib".
std::string PythonSettings() {
  std::string settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!MayAffectStart({*entry, std::strcspn(*entry, "=")})) continue;
    settings += (settings.empty() ? " with " : " and ") + std::string(*entry);
  }
  return settings;
}

// The file that a shell would run for the command, or an empty path.
fs::path Which(const std::string& command) {
  if (command.find('/') != std::string::npos) return command;
  std::istringstream folders(GetEnv("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path file = fs::path(folder.empty() ? "." : folder) / command;
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return {};
}

// Recognises a binary PREFIX/bin/python3.N, or a link to one, whose libraries are in PREFIX/lib.
// Starting it to ask would take as long again as starting Python here.
std::optional<Installation> FindStandardInstallation(const std::string& interpreter) {
  const fs::path executable = Which(interpreter);
  std::error_code ignored;
  const fs::path binary = fs::canonical(executable, ignored);
  const std::string name = binary.filename();
  int minor = 0;
  if (std::sscanf(name.c_str(), "python3.%d", &minor) != 1 || minor < 11) return std::nullopt;
  const bool has_abi_flags = name != "python3." + std::to_string(minor);
  const bool is_script = std::ifstream(binary).get() == '#';
  const fs::path lib = binary.parent_path().parent_path() / "lib";
  if (has_abi_flags || is_script || !fs::exists(lib / name / "os.py", ignored)) return std::nullopt;
  // Debian has it in a folder that is named for the platform, as the C library's is.
  for (const fs::path& folder : {lib, lib / FolderOf(&access).filename()}) {
    const fs::path library = folder / ("lib" + name + ".so.1.0");
    if (fs::exists(library, ignored)) return Installation{executable, library};
  }
  return std::nullopt;
}

// As one word of a shell's command.
std::string Quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

std::string Probe(const std::string& interpreter) {
  const auto cannot_run = [] { return std::string("cannot be run: ") + std::strerror(errno); };
  const fs::path executable = Which(interpreter);
  if (access(executable.c_str(), X_OK) != 0) return cannot_run();
  const std::string command =
      "exec " + Quoted(executable.native()) + " -S -c " + Quoted(kProbe) + " 2>/dev/null";
  FILE* output = popen(command.c_str(), "re");
  if (output == nullptr) return cannot_run();
  std::string reply;
  std::array<char, 1024> buffer{};
  while (true) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(fileno(output), buffer.data(), buffer.size()));
    if (size <= 0) break;
    reply.append(buffer.data(), size);
  }
  pclose(output);
  return reply.empty() ? "does not start as Python 3 would" + PythonSettings() : reply;
}

Installation FindPython() {
  const std::string interpreter = ChooseInterpreter();
  // Only a probe can show what a setting does.
  if (PythonSettings().empty()) {
    if (const auto standard = FindStandardInstallation(interpreter)) return *standard;
  }
  const std::string reply = Probe(interpreter);
  const size_t split = reply.find('\0');
  if (split == std::string::npos) {
    throw std::runtime_error("it needs Python, and `" + interpreter + "` " + reply + kAdvice);
  }
  return {reply.substr(0, split), reply.substr(split + 1)};
}

void* Open(const std::string& path, int scope) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_NODELETE | scope);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

template <class Signature>
Signature* Find(void* library, const char* name) {
  void* found = dlsym(library, name);
  if (found == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Signature*>(found);
}

void StartPython() {
  const auto [executable, library] = FindPython();
  // Extension modules look for Python's symbols in the process.
  void* python = Open(library, RTLD_GLOBAL);
  *Find<int>(python, "Py_UTF8Mode") = 1;
  // Its output must keep its order with the engine's.
  *Find<int>(python, "Py_UnbufferedStdioFlag") = 1;
  Find<void(const wchar_t*)>(python, "Py_SetProgramName")(
      Find<wchar_t*(const char*, size_t*)>(python, "Py_DecodeLocale")(executable.c_str(), nullptr));
  Find<void(int)>(python, "Py_InitializeEx")(/*signal handlers=*/0);
  Find<void*()>(python, "PyEval_SaveThread")();
}

void* Bridge() {
  static void* const bridge = [] {
    const auto running = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "Py_IsInitialized"));
    const bool own = running == nullptr || running() == 0;
    if (own) StartPython();
    void* library = Open(OwnFolder() / "metta-python-bridge.so", RTLD_LOCAL);
    if (own) Find<void()>(library, "mj_python_adopt")();
    return library;
  }();
  return bridge;
}

bool Install(const mj_api* api, mj_engine* engine, mj_module* module, void** data) {
  try {
    return Find<bool(const mj_api*, mj_module*, void**)>(Bridge(), "mj_python_install")(api, module,
                                                                                        data);
  } catch (const std::exception& error) {
    api->raise(engine, MJ_ORDINARY, MJ_NO_ANSWER, error.what());
    return false;
  }
}

void Uninstall(void* data) { Find<void(void*)>(Bridge(), "mj_python_uninstall")(data); }

}  // namespace

extern "C" MJ_EXPORT const mj_extension mj_plugin{MJ_THIS_ABI, .name = "python",
                                                  .version = MJ_VERSION, .install = Install,
                                                  .uninstall = Uninstall};
