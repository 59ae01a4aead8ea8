// Loading, checking and unloading extensions.
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "runtime/base/whole_files.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/capabilities.h"
#include "seams/abi/host.h"

void mj_module::TakeBack(const std::string& definition) {
  const auto others = [&](const Undo& one) { return one.definition != definition; };
  const auto own = std::stable_partition(undo.begin(), undo.end(), others);
  const std::vector steps(own, undo.end());
  undo.erase(own, undo.end());
  for (size_t i = steps.size(); i-- > 0;) steps[i].run(machine());
}

mj_module::~mj_module() {
  if (installed && descriptor.uninstall != nullptr) descriptor.uninstall(data);
  if (library != nullptr) dlclose(library);
}

namespace mj::abi {
namespace {

namespace fs = std::filesystem;

struct Facility {
  std::string_view name;
  std::string_view absence;  // What its absence costs. Empty if it is present.
};
constexpr std::array<Facility, 6> kPlatform{{
    {"concurrency", ""},
    {"deadlines", ""},
    {"subprocess", "no builtin starts a program"},
    {"regex", ""},
    {"compressed-sources", ""},
    {"fast-cache", ""},
}};

std::vector<std::string> Names(const char* list) {
  return absl::StrSplit(list != nullptr ? list : "", ' ', absl::SkipEmpty());
}

mj_module* Reject(Machine& m, const std::string& what, const std::string& why) {
  Refuse(m, "metta_extension_refused", {m.String(what), m.String(why)},
         "cannot load `" + what + "`: " + why);
  return nullptr;
}

void DropClaims(Machine& m, const mj_module& module) {
  Claims& claims = Host::Of(m).router.claims;
  for (const Claim& claim : std::vector(claims.all())) {
    if (claim.owner == module.name) claims.Remove(m, claim.names, claim.owner);
  }
}

void TakeBack(mj_module& module) {
  Machine& m = module.machine();
  module.unloaded = true;
  const auto undo = std::exchange(module.undo, {});
  for (size_t i = undo.size(); i-- > 0;) undo[i].run(module.machine());
  DropClaims(m, module);
  std::erase_if(Host::Of(m).modules, [&](const auto& one) { return one.get() == &module; });
}

// Their definitions stay, since a watcher would take the undoing for the program's own writes.
void CloseModules(Machine& m) {
  EndCursors(m);
  m.AbandonIterations();
  // The newest first, since it may need an older one.
  const std::vector modules(Host::Of(m).modules.rbegin(), Host::Of(m).modules.rend());
  for (const auto& module : modules) DropClaims(m, *module);
  for (const auto& module : modules) {
    module->unloaded = true;
    if (std::exchange(module->installed, false) && module->descriptor.uninstall != nullptr) {
      module->descriptor.uninstall(module->data);
    }
  }
}

// Empty if the extension can be installed. Loads those that it needs.
std::string WhyUnfit(Machine& m, const mj_extension& extension) {
  constexpr uint32_t kFirstMinor = 1;
  if (extension.abi_major != MJ_ABI_MAJOR || extension.abi_minor < kFirstMinor ||
      extension.abi_minor > MJ_ABI_MINOR) {
    return absl::StrCat("it was built for ABI ", extension.abi_major, ".", extension.abi_minor,
                        ", and this engine has ", MJ_ABI_MAJOR, ".", MJ_ABI_MINOR);
  }
  if (extension.size < sizeof(mj_extension)) return "its descriptor is too short for its ABI";
  if (extension.name == nullptr || *extension.name == '\0' || extension.install == nullptr) {
    return "its descriptor needs a name and an install function";
  }
  if (FindModule(m, extension.name) != nullptr) {
    return absl::StrCat("another extension is loaded as `", extension.name, "`");
  }
  for (const std::string& name : Names(extension.needs_platform)) {
    if (const std::string why = WhyPlatformLacks(name); !why.empty()) return "it " + why;
  }
  for (const std::string& name : Names(extension.needs_extensions)) {
    if (FindModule(m, name) == nullptr && !IsKnownExtension(m, name)) {
      return "it needs the extension `" + name + "`; import that first";
    }
    if (const std::string why = WhyMissing(m, name); !why.empty()) {
      return "it needs the extension `" + name + "`, which cannot be loaded: " + why;
    }
  }
  return "";
}

mj_module* Install(const std::shared_ptr<mj_module>& module, const mj_extension& extension,
                   const std::string& what) {
  Machine& m = module->machine();
  if (const std::string why = WhyUnfit(m, extension); !why.empty()) return Reject(m, what, why);
  if (extension.abi_minor < kFirstMinorThatFreesSymbols) m.runtime.symbols.KeepAll();
  module->descriptor = extension;
  module->name = extension.name;
  Host::Of(m).modules.push_back(module);
  {
    const Callback callback(m, /*may_run=*/true);
    module->installed =
        extension.install(&Host::Of(m).api, EngineOf(m), module.get(), &module->data);
  }
  if (module->installed && module->fault.empty() && !module->unloaded) return module.get();
  const std::string why = !module->fault.empty()     ? module->fault
                          : !m.error.message.empty() ? m.error.message
                                                     : "its install function failed";
  TakeBack(*module);
  return Reject(m, what, why);
}

// Null if the name is missing, or is that of a function.
const mj_extension* DescriptorIn(void* library, const std::string& entry) {
  void* found = dlsym(library, entry.c_str());
  Dl_info info;
  void* symbol = nullptr;
  const bool is_code = found != nullptr && dladdr1(found, &info, &symbol, RTLD_DL_SYMENT) != 0 &&
                       symbol != nullptr &&
                       ELF64_ST_TYPE(static_cast<Elf64_Sym*>(symbol)->st_info) == STT_FUNC;
  return is_code ? nullptr : static_cast<const mj_extension*>(found);
}

bool IsForSwiProlog(const std::string& path) {
  std::string bytes;
  ReadFile(path, bytes);
  return absl::StrContains(bytes, "PL_register_") && !absl::StrContains(bytes, "mj_plugin");
}

mj_module* Load(Machine& m, const std::string& path, const std::string& entry) {
  return PermitsNativeCode(m) ? LoadModule(m, path, entry) : nullptr;
}

Outcome Unload(Machine& m, const std::string& name) {
  mj_module* module = FindModule(m, name);
  if (module == nullptr) {
    return Refuse(m, "existence_error", {Word(m, "extension"), Word(m, name)},
                  "no extension is loaded as `" + name + "`");
  }
  for (const auto& other : Host::Of(m).modules) {
    if (std::ranges::count(Names(other->descriptor.needs_extensions), name) == 0) continue;
    return Refuse(m, "permission_error", {Word(m, "unload"), Word(m, name), Word(m, other->name)},
                  "cannot unload `" + name + "`, which `" + other->name + "` needs");
  }
  TakeBack(*module->shared_from_this());
  return kTrue;
}

Outcome LoadExtension(Machine& m, const Term* args) {
  const std::optional<std::string> path = TextOf(m.runtime.symbols, args[0]);
  const std::optional<std::string> entry = TextOf(m.runtime.symbols, args[1]);
  if (!path || !entry) return RaiseBadArgument(m, path ? 2 : 1, "String", args[path ? 1 : 0]);
  if (!m.at_safepoint) return m.Defer();
  return Load(m, *path, *entry) != nullptr ? kTrue : kUnwind;
}

template <Outcome (*kRun)(Machine&, const std::string&)>
Outcome OnName(Machine& m, const Term* args) {
  const std::optional<std::string> name = TextOf(m.runtime.symbols, args[0]);
  if (!name) return RaiseBadArgument(m, 1, "Symbol", args[0]);
  return m.at_safepoint ? kRun(m, *name) : m.Defer();
}

Outcome RequireExtension(Machine& m, const std::string& name) {
  if (FindModule(m, name) != nullptr ||
      std::ranges::count(Host::Of(m).features.built_in, name) != 0)
    return kNil;
  if (!IsKnownExtension(m, name)) {
    return m.Raise(
        Formal(m, "existence_error", {Word(m, "extension"), Word(m, name)}),
        "finds no extension `" + name + "` loaded or shipped; import its .so file first");
  }
  if (!PermitsNativeCode(m)) return kUnwind;
  const std::string why = WhyMissing(m, name);
  return why.empty() ? kNil : (Reject(m, name, why), kUnwind);
}

Outcome TestExtension(Machine& m, const std::string& name) {
  if (RequireExtension(m, name) == kUnwind) return kUnwind;
  mj_module* found = FindModule(m, name);
  if (found == nullptr || found->descriptor.self_test == nullptr) {
    return m.Raise(Formal(m, "existence_error", {Word(m, "self_test"), Word(m, name)}),
                   "finds no self-test in `" + name + "`");
  }
  const std::shared_ptr<mj_module> module = found->shared_from_this();
  const Callback callback(m, /*may_run=*/true);
  return module->descriptor.self_test(EngineOf(m), module->data) ? kTrue
                                                                 : Failed(m, "the self-test");
}

Outcome RequirePlatform(Machine& m, const std::string& name) {
  const std::string why = WhyPlatformLacks(name);
  return why.empty() ? kNil : m.Raise(Formal(m, "metta_platform_required", {Word(m, name)}), why);
}

Outcome Platform(Machine& m, const Term*) {
  Terms rows;
  for (const auto& [name, absence] : kPlatform) {
    rows.push_back(m.List({Word(m, name), Bool(absence.empty())}));
  }
  return m.List(rows);
}

Outcome Loaded(Machine& m, const Term*) {
  Terms rows;
  for (const auto& module : Host::Of(m).modules) {
    const char* version = module->descriptor.version;
    rows.push_back(m.List({Word(m, module->name), m.String(version != nullptr ? version : "")}));
  }
  return m.List(rows);
}

}  // namespace

mj_module* FindModule(Machine& m, std::string_view name) {
  for (const auto& module : Host::Of(m).modules) {
    if (module->name == name) return module.get();
  }
  return nullptr;
}

std::string WhyPlatformLacks(std::string_view name) {
  const auto* found = std::ranges::find(kPlatform, name, &Facility::name);
  if (found != kPlatform.end() && found->absence.empty()) return "";
  return "needs the platform capability `" + std::string(name) + "`, which " +
         (found == kPlatform.end() ? "is unknown" : "is absent: " + std::string(found->absence));
}

bool PermitsNativeCode(Machine& m) {
  return std::ranges::all_of(
      std::array{Capability::kFile, Capability::kProcess, Capability::kNetwork},
      [&m](Capability needed) { return Permits(m, needed, "import!"); });
}

mj_module* LoadModule(Machine& m, const std::string& path, const std::string& entry) {
  std::error_code ignored;
  const auto module = std::make_shared<mj_module>(m);
  module->library = dlopen(fs::absolute(path, ignored).c_str(), RTLD_NOW | RTLD_LOCAL);
  const std::string fault =
      module->library == nullptr ? dlerror() : "it exports no descriptor `" + entry + "`";
  const mj_extension* extension =
      module->library != nullptr ? DescriptorIn(module->library, entry) : nullptr;
  if (extension == nullptr) {
    return Reject(
        m, path,
        IsForSwiProlog(path)
            ? "it is built for SWI-Prolog; load it with use_foreign_library/2 in a Prolog "
              "file, and publish its names with `import_prolog_functions_from_file`"
            : fault);
  }
  for (const auto& loaded : Host::Of(m).modules) {
    if (loaded->library == module->library && extension->abi_major == MJ_ABI_MAJOR &&
        loaded->descriptor.name == extension->name) {
      return loaded.get();
    }
  }
  return Install(module, *extension, path);
}

// It is that of the program or the library that holds the engine.
const std::string& EngineFolder() {
  static const std::string kFolder = [] {
    Dl_info info;
    void* map = nullptr;
    if (dladdr1(reinterpret_cast<void*>(&EngineFolder), &info, &map, RTLD_DL_LINKMAP) == 0) {
      return std::string();
    }
    const char* library = static_cast<link_map*>(map)->l_name;
    std::error_code ignored;
    return fs::canonical(*library != '\0' ? library : "/proc/self/exe", ignored)
        .parent_path()
        .string();
  }();
  return kFolder;
}

std::string ShippedPlugin(const std::string& name) {
  const fs::path path = fs::path(EngineFolder()) / ("metta-" + name + ".so");
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) ? path.string() : "";
}

bool FailDefinition(mj_module& module) {
  if (module.fault.empty()) module.fault = module.machine().error.message;
  return false;
}

bool MayDefine(mj_module& module, std::string_view call) {
  if (!module.unloaded) return MayRun(module.machine(), call);
  Refuse(module.machine(), "metta_plugin_error", {}, "`" + module.name + "` has been unloaded");
  return false;
}

void AddModuleCalls(mj_api& api) {
  api.load = [](mj_engine* e, const char* path, const char* entry) {
    Machine& m = MachineOf(e);
    return MayRun(m, "load") ? Load(m, path, entry != nullptr ? entry : "mj_plugin") : nullptr;
  };
  api.install = [](mj_engine* e, const mj_extension* extension) -> mj_module* {
    Machine& m = MachineOf(e);
    if (!MayRun(m, "install")) return nullptr;
    const bool named = extension->abi_major == MJ_ABI_MAJOR && extension->name != nullptr;
    return Install(std::make_shared<mj_module>(m), *extension,
                   named ? extension->name : "extension");
  };
  api.unload = [](mj_engine* e, const char* name) {
    return MayRun(MachineOf(e), "unload") && Unload(MachineOf(e), name) != kUnwind;
  };
}

void InstallPlugins(Host& host) {
  Runtime& runtime = host.frontend.runtime;
  Program& program = runtime.program;
  program.AddBuiltin({.spelling = "load-extension!",
                      .arity = 2,
                      .run = LoadExtension,
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "unload-extension!",
                      .arity = 1,
                      .run = OnName<Unload>,
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "test-extension!",
                      .arity = 1,
                      .run = OnName<TestExtension>,
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "require-extension!",
                      .arity = 1,
                      .run = OnName<RequireExtension>,
                      .effect = Effect::kIo,
                      .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "loaded-extensions",
                      .run = Loaded,
                      .result = Type::kExpression,
                      .effect = Effect::kIo});
  program.AddBuiltin(
      {.spelling = "platform-capabilities", .run = Platform, .result = Type::kExpression});
  program.AddBuiltin({.spelling = "require-platform!",
                      .arity = 1,
                      .run = OnName<RequirePlatform>,
                      .result = Type::kExpression,
                      .effect = Effect::kIo});
  program.AddBuiltin({.spelling = "__retire-stream",
                      .arity = 1,
                      .run = RetireStream,
                      .result = Type::kBool,
                      .answers = Answers::kAtMostOne});

  host.frontend.importer.other_libraries.Add([](Machine& m, const std::string& name) {
    const std::string path = ShippedPlugin(name);
    return path.empty() ? kNone : Word(m, path);
  });
  host.frontend.importer.other_formats.Add(
      [](Machine& m, Space&, const std::string& path) -> Outcome {
        if (fs::path(path).extension() != ".so") return kNone;
        return Load(m, path, "mj_plugin") != nullptr ? kTrue : kUnwind;
      });
  for (const auto install :
       {InstallAutoloading, InstallMatchers, InstallHandleNames, InstallMeters})
    install(host);
  host.ending.closing.Add([&runtime] {
    ReleaseHandles(runtime.machine);
    CloseModules(runtime.machine);
  });
}

}  // namespace mj::abi
