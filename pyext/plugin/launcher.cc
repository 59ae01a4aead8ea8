// The plugin `python`: finds the user's Python, loads it into this process, and then the bridge.
//
// It links against no Python, so that it can say what is missing. The interpreter itself is asked
// for its library, since only it knows where a virtual environment or a shim leads.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <stdexcept>
#include <string>

#include "seams/abi/metta.h"

namespace {

namespace fs = std::filesystem;

constexpr const char* kAdvice =
    ". Install Python 3.11 or newer with its shared library (on Debian or Ubuntu: apt install "
    "python3 libpython3-dev), or set METTA_PYTHON to such an interpreter";

// Writes the interpreter's path, a zero byte and its library's path; or else what is wrong. Any
// Python 3 can run it. It has the user's environment, since a setting that Python cannot start with
// would abort this process, but it imports nothing from the working directory.
constexpr const char* kProbe = R"(
import sys
sys.path[:] = filter(None, sys.path)
import os, sysconfig
get = sysconfig.get_config_var
if sys.version_info < (3, 11): sys.stdout.write("is version %d.%d" % sys.version_info[:2])
elif get("Py_GIL_DISABLED"): sys.stdout.write("is a free-threaded build")
else:
    name = "libpython%s.so.1.0" % get("LDVERSION")
    folders = [os.path.join(sys.base_prefix, "lib"), get("LIBDIR")]
    found = [path for path in (os.path.join(one, name) for one in folders) if os.path.exists(path)]
    os.write(1, os.fsencode(sys.executable + "\0" + found[0] if found else "has no " + name))
sys.stdout.flush()
os._exit(0)
)";

fs::path OwnFolder() {
  Dl_info info;
  dladdr(reinterpret_cast<void*>(&OwnFolder), &info);
  return fs::absolute(info.dli_fname).parent_path();
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string ChooseInterpreter() {
  if (const std::string chosen = Variable("METTA_PYTHON"); !chosen.empty()) return chosen;
  if (const fs::path active = Variable("VIRTUAL_ENV"); !active.empty()) {
    return active / "bin/python";
  }
  std::error_code ignored;
  for (fs::path at = OwnFolder(); at.has_relative_path(); at = at.parent_path()) {
    if (fs::exists(at / "pyvenv.cfg", ignored)) return at / "bin/python";
  }
  return "python3";
}

// Such as " with PYTHONHOME=/usr/lib".
std::string PythonSettings() {
  std::string settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("PYTHON")) continue;
    settings += (settings.empty() ? " with " : " and ") + std::string(*entry);
  }
  return settings;
}

std::string Probe(const std::string& interpreter) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::strerror(errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const std::array<const char*, 5> words{interpreter.c_str(), "-S", "-c", kProbe, nullptr};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &actions, nullptr,
                                   const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string reply;
  std::array<char, 1024> buffer{};
  for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(ends[0], &buffer, buffer.size()))) > 0;) {
    reply.append(buffer.data(), size);
  }
  close(ends[0]);
  if (failure != 0) return std::string("cannot be run: ") + std::strerror(failure);
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return reply.empty() ? "does not start as Python 3 would" + PythonSettings() : reply;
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
  const std::string interpreter = ChooseInterpreter();
  const std::string reply = Probe(interpreter);
  const size_t split = reply.find('\0');
  if (split == std::string::npos) {
    throw std::runtime_error("it needs Python, and `" + interpreter + "` " + reply + kAdvice);
  }
  // Extension modules look for Python's symbols in the process.
  void* python = Open(reply.substr(split + 1), RTLD_GLOBAL);
  *Find<int>(python, "Py_UTF8Mode") = 1;
  // Its output must keep its order with the engine's.
  *Find<int>(python, "Py_UnbufferedStdioFlag") = 1;
  Find<void(const wchar_t*)>(python, "Py_SetProgramName")(
      Find<wchar_t*(const char*, size_t*)>(python, "Py_DecodeLocale")(reply.c_str(), nullptr));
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
