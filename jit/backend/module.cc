#include "jit/backend/module.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "jit/backend/fork.h"
#include "jit/backend/plan.h"

namespace mj::jit {
namespace {

// The module lies beside whichever file holds this code: the command, or a library.
std::filesystem::path ModulePath() {
  Dl_info info{};
  void* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&ModulePath), &info, &map, RTLD_DL_LINKMAP);
  const char* library = static_cast<link_map*>(map)->l_name;
  std::error_code ignored;
  return std::filesystem::canonical(*library != '\0' ? library : "/proc/self/exe", ignored)
      .replace_filename("libmetta-jit-llvm.so");
}

}  // namespace

bool IsModuleInstalled() {
  std::error_code ignored;
  return std::filesystem::exists(ModulePath(), ignored);
}

std::unique_ptr<Backend> LoadBackend(const BackendOptions& options, std::string& fault) {
  void* module = dlopen(ModulePath().c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* factory = module != nullptr ? dlsym(module, kBackendFactory) : nullptr;
  if (factory == nullptr) {
    fault = dlerror();
    return nullptr;
  }
  return std::unique_ptr<Backend>(reinterpret_cast<BackendFactory>(factory)(&options, &fault));
}

std::string Assembly(Runtime& runtime, Version& version) {
  const auto no_fork = DelayFork();
  std::string fault;
  const std::unique_ptr<Backend> backend = LoadBackend({&RuntimeHelpers()}, fault);
  if (backend == nullptr) return fault + "\n";
  Native native(version);
  return backend->Assembly(MakePlan(runtime, native));
}

}  // namespace mj::jit
