// Extensions that load on first use, and what extensions take over of loading a source.
//
// The control files are read when a symbol that is no function is first compiled.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <filesystem>

#include "seams/abi/control_file.h"
#include "seams/abi/host.h"

namespace mj::abi {

namespace fs = std::filesystem;

namespace {

fs::path WholePath(const std::string& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}

}  // namespace

class ExtensionLoader final : public Extension, public Autoloader {
 public:
  struct Claim {
    std::string suffix;
    mj_module* module;
    void* data;
    bool (*import)(mj_engine*, void*, mj_term, const char*);
  };

  State StateOf(Machine& m, Term name) override {
    Scan(m);
    const auto found = listed_.find(name);
    if (found == listed_.end() || FindModule(m, found->second) != nullptr) return State::kOrdinary;
    const std::optional<std::string>& why_not = controls_.at(found->second).why_not;
    return !why_not ? State::kNotTried : why_not->empty() ? State::kOrdinary : State::kMissing;
  }

  void Load(Machine& m, Term name) override {
    const std::string extension = listed_.at(name);
    Control& control = controls_.at(extension);
    // Its `install` may compile the name, which is no second use.
    control.why_not = "";
    // Loading is not the doing of the code that is being compiled. Its calls need their grants.
    const Space* confined_to = std::exchange(m.runtime.confined_to, nullptr);
    control.why_not = WhyMissing(m, extension);
    m.runtime.confined_to = confined_to;
    ForgetError(m);
  }

  // (NAME)
  Outcome RaiseMissing(Machine& m, const Term* args) {
    const std::string& extension = listed_.at(args[0]);
    return RaiseRequired(m, args[0], extension, *controls_.at(extension).why_not);
  }

  Outcome Import(Machine& m, Space& space, const std::string& path) {
    const auto ends_it = [&](const std::string& suffix) { return path.ends_with(suffix); };
    const auto claimed = [&] { return std::ranges::find_if(claims, ends_it, &Claim::suffix); };
    if (claimed() == claims.end() && !path.ends_with(".metta")) {
      Scan(m);
      for (const auto& [name, control] : controls_) {
        if (std::ranges::none_of(control.suffixes, ends_it)) continue;
        if (!PermitsNativeCode(m)) return kUnwind;
        const std::string why = WhyMissing(m, name);
        if (!why.empty()) return RaiseRequired(m, m.String(path), name, why);
        break;
      }
    }
    if (claimed() == claims.end()) return kNone;
    if (!PermitsNativeCode(m)) return kUnwind;
    const Claim claim = *claimed();
    const std::shared_ptr<mj_module> module = claim.module->shared_from_this();
    const Callback callback(m, /*may_run=*/true);
    return claim.import(EngineOf(m), claim.data, Bits(space.name()), WholePath(path).c_str())
               ? kTrue
               : Failed(m, "the extension `" + module->name + "`");
  }

  bool Knows(Machine& m, const std::string& name) {
    Scan(m);
    return controls_.contains(name) || !ShippedPlugin(name).empty();
  }

  std::string WhyMissing(Machine& m, const std::string& name) {
    if (FindModule(m, name) != nullptr) return "";
    if (!Knows(m, name)) return "it is neither loaded nor shipped";
    if (const auto first = std::ranges::find(loading_, name); first != loading_.end()) {
      return "it needs itself: " + absl::StrJoin(first, loading_.end(), " needs ") + " needs " +
             name;
    }
    loading_.push_back(name);
    const absl::Cleanup done = [this] { loading_.pop_back(); };
    const auto found = controls_.find(name);
    if (found == controls_.end()) return WhyUnloadable(m, name, ShippedPlugin(name), "mj_plugin");
    const Control& control = found->second;
    const std::string why = WhyUnusable(m, name, control);
    return why.empty() || control.remedy.empty() ? why : why + "; " + control.remedy;
  }

  std::vector<Claim> claims;

 private:
  // Reads the control files of the folders that have not been looked in. The engine's come first,
  // so that a user's folder can take a name from them.
  void Scan(Machine& m) {
    if (!std::exchange(scanned_, true)) {
      ScanFolder(m, EngineFolder());
      const char* path = std::getenv("METTA_PATH");
      for (const absl::string_view folder :
           absl::StrSplit(path != nullptr ? path : "", ':', absl::SkipEmpty())) {
        ScanFolder(m, std::string(folder));
      }
    }
    const Words& folders = m.runtime.options.library_paths;
    while (scanned_paths_ < folders.size()) ScanFolder(m, folders[scanned_paths_++]);
  }

  void ScanFolder(Machine& m, const fs::path& folder) {
    std::error_code failure;
    std::vector<fs::path> files;
    for (fs::directory_iterator at(folder / "metta-extensions", failure), end;
         !failure && at != end; at.increment(failure)) {
      if (at->path().extension() == ".metta") files.push_back(at->path());
    }
    std::ranges::sort(files);
    for (const fs::path& file : files) {
      const std::string name = file.stem();
      if (controls_.contains(name)) continue;
      const Control& control = controls_[name] = ReadControl(m, file);
      for (const std::string& function : control.functions)
        listed_.insert_or_assign(Word(m, function), name);
    }
  }

  std::string WhyUnusable(Machine& m, const std::string& name, const Control& control) {
    if (!control.fault.empty()) return control.fault;
    for (const std::string& needed : control.needs_platform) {
      if (const std::string why = WhyPlatformLacks(needed); !why.empty()) return "it " + why;
    }
    for (const std::string& needed : control.needs_extensions) {
      if (const std::string why = WhyMissing(m, needed); !why.empty()) {
        return "it needs the extension `" + needed + "`, which cannot be loaded: " + why;
      }
    }
    for (const fs::path& folder : {control.folder, fs::path(EngineFolder())}) {
      std::error_code ignored;
      if (!fs::exists(folder / control.entry[0], ignored)) continue;
      return WhyUnloadable(m, name, folder / control.entry[0],
                           control.entry.size() == 2 ? control.entry[1] : "mj_plugin");
    }
    return "`" + control.entry[0] + "` is not installed";
  }

  static std::string WhyUnloadable(Machine& m, const std::string& name, const std::string& path,
                                   const std::string& entry) {
    const mj_module* module = LoadModule(m, path, entry);
    // The formal is (metta_extension_refused WHAT WHY).
    if (module == nullptr) return std::string(StringValue(PartsOf(m.value).back()));
    return module->name == name ? "" : "its descriptor is named `" + module->name + "`";
  }

  Outcome RaiseRequired(Machine& m, Term user, const std::string& name, const std::string& why) {
    const std::string& title = controls_.at(name).title;
    return Refuse(m, "metta_extension_required", {user, Word(m, name)},
                  Quoted(m, user) + " needs the extension `" + name + "`" +
                      (title.empty() ? "" : " (" + title + ")") +
                      ", which cannot be loaded: " + why);
  }

  std::map<std::string, Control> controls_;
  absl::flat_hash_map<Term, std::string> listed_;  // The extension of each function's name.
  Words loading_;
  bool scanned_ = false;
  size_t scanned_paths_ = 0;
};

namespace {

bool ClaimImport(mj_module* module, const char* suffix, void* data,
                 bool (*import)(mj_engine*, void*, mj_term, const char*)) {
  if (!MayDefine(*module, "claim_import")) return false;
  Machine& m = module->machine();
  std::vector<ExtensionLoader::Claim>& claims = Host::Of(m).extension_loader->claims;
  const std::string own = suffix;
  const auto overlaps = [&](const std::string& other) {
    return own.ends_with(other) || other.ends_with(own);
  };
  const auto rival = std::ranges::find_if(claims, overlaps, &ExtensionLoader::Claim::suffix);
  const bool engines = std::ranges::any_of(Words{".metta", ".so", ".gz"}, overlaps);
  if (engines || rival != claims.end()) {
    Refuse(m, "permission_error", {Word(m, "claim_import"), Word(m, module->name), m.String(own)},
           "`" + module->name + "` cannot take the imports of `" + own +
               "`: " + (engines ? "the engine" : "the extension `" + rival->module->name + "`") +
               " has them");
    return FailDefinition(*module);
  }
  claims.push_back({own, module, data, import});
  module->undo.emplace_back([&claims, own](Machine&) {
    std::erase_if(claims, [&](const ExtensionLoader::Claim& one) { return one.suffix == own; });
  });
  return true;
}

bool DefineImporter(mj_module* module, void* data,
                    mj_term (*import)(mj_engine*, void*, mj_term, const char*)) {
  if (!MayDefine(*module, "define_importer")) return false;
  auto& formats = Host::Of(module->machine()).frontend.importer.other_formats;
  const HandlerId id =
      formats.Add([=](Machine& m, Space& space, const std::string& path) -> Outcome {
        const Callback callback(m, /*may_run=*/true);
        const Outcome taken =
            In(import(EngineOf(m), data, Bits(space.name()), WholePath(path).c_str()));
        return taken == kUnwind ? Failed(m, "an importer") : taken == kFail ? kNone : kTrue;
      });
  module->undo.emplace_back([&formats, id](Machine&) { formats.Remove(id); });
  return true;
}

bool DefineRewriter(mj_module* module, void* data,
                    mj_term (*rewrite)(mj_engine*, void*, mj_term, bool)) {
  if (!MayDefine(*module, "define_rewriter")) return false;
  auto& rewriters = Host::Of(module->machine()).frontend.loader.rewriters;
  const HandlerId id = rewriters.Add([data, rewrite](Machine& m, Term form, bool runs) {
    const Root held(m, form);
    const Callback callback(m, /*may_run=*/true);
    const Outcome other = In(rewrite(EngineOf(m), data, Bits(form), runs));
    if (other == kUnwind) return Failed(m, "a rewriter");
    return IsStatus(other) ? *held : IsCyclic(m, *other) ? RaiseCyclic(m) : other;
  });
  module->undo.emplace_back([&rewriters, id](Machine&) { rewriters.Remove(id); });
  return true;
}

}  // namespace

std::string WhyMissing(Machine& m, const std::string& name) {
  return Host::Of(m).extension_loader->WhyMissing(m, name);
}

bool IsKnownExtension(Machine& m, const std::string& name) {
  return Host::Of(m).extension_loader->Knows(m, name);
}

void InstallAutoloading(Host& host) {
  Frontend& frontend = host.frontend;
  Program& program = frontend.runtime.program;
  auto& loader = frontend.runtime.Add<ExtensionLoader>();
  loader.raise_missing = &program.AddBuiltin({.spelling = "__absent",
                                              .arity = 1,
                                              .run = Method<&ExtensionLoader::RaiseMissing>(loader),
                                              .effect = Effect::kIo});

  host.extension_loader = &loader;
  frontend.translation.hooks.autoloader = &loader;
  frontend.importer.other_formats.Add(std::bind_front(&ExtensionLoader::Import, &loader));
}

void AddSourceCalls(mj_api& api) {
  api.claim_import = ClaimImport;
  api.define_importer = DefineImporter;
  api.define_rewriter = DefineRewriter;
}

}  // namespace mj::abi
