// Extensions that load on first use, and what extensions take over of loading a source.
//
// A control file, metta-extensions/NAME.metta, lists the names and the import suffixes that mean
// its extension. The files are read when a symbol that is no function is first compiled.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <filesystem>

#include "frontend/frontend.h"
#include "frontend/guests.h"
#include "frontend/reader.h"
#include "runtime/builtins/builtins.h"
#include "seams/abi/host.h"
#include "seams/spaces/snapshots.h"

namespace mj::abi {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

struct Control {
  fs::path folder;  // The one that holds metta-extensions/.
  std::string title;
  std::string remedy;
  Words entry;
  Words suffixes;
  Words needs_extensions;
  Words needs_platform;
  Words functions;
  std::string fault;                   // Of the file itself.
  std::optional<std::string> why_not;  // Once first use has tried it. Empty if it loaded.

  // Returns false if it is none of the facts.
  bool Take(const Words& fact) {
    const std::string& head = fact[0];
    const auto append = [&](Words& to, int from) {
      return to.insert(to.end(), fact.begin() + from, fact.end()), true;
    };
    if (head == "functions") return append(functions, 1);
    if (head == "imports") return append(suffixes, 1);
    if (head == "title" && fact.size() == 2) return title = fact[1], true;
    if (head == "remedy" && fact.size() == 2) return remedy = fact[1], true;
    if (head == "entry") {
      return entry.empty() && (fact.size() == 2 || fact.size() == 3) && append(entry, 1);
    }
    if (head != "needs" || fact.size() < 3) return false;
    return (fact[1] == "extension" && append(needs_extensions, 2)) ||
           (fact[1] == "platform" && append(needs_platform, 2));
  }
};

Control ReadControl(Machine& m, const fs::path& path) {
  Control control{.folder = path.parent_path().parent_path()};
  const auto spoil = [&](const std::string& why) {
    if (control.fault.empty()) control.fault = "its control file `" + path.string() + "` " + why;
  };
  Source source(path);
  if (const std::error_code failure = source.Open()) spoil("cannot be read: " + failure.message());
  Reader reader(m, source.text());
  reader.StartFile();
  while (const std::optional<Reader::Form> form = reader.NextForm()) {
    const Terms parts = PartsOf(form->term);
    Words fact;
    for (const Term part : parts) {
      if (std::optional<std::string> word = TextOf(m.runtime.symbols, part)) fact.push_back(*word);
    }
    if (fact.empty() || fact.size() != parts.size() || !control.Take(fact)) {
      spoil(absl::StrCat("has the unknown fact ", Quoted(m, form->term), " on line ",
                         source.PositionOf(form->offset).line));
    }
  }
  if (const auto& error = reader.error()) {
    spoil(absl::StrCat("has a syntax error on line ", source.PositionOf(error->offset).line, ": ",
                       error->message));
  }
  if (control.entry.empty()) spoil("has no `entry`");
  return control;
}

class Loader final : public Extension, public Guests {
 public:
  struct Importer {
    std::string suffix;
    mj_module* module;
    void* data;
    bool (*import)(mj_engine*, void*, mj_term, const char*);
  };

  explicit Loader(Runtime&) {}
  static Loader& Of(Machine& m) { return m.runtime.Get<Loader>(); }

  Standing StandingOf(Machine& m, Term name) override {
    Scan(m);
    const auto found = listed_.find(name);
    if (found == listed_.end() || FindModule(m, found->second) != nullptr)
      return Standing::kOrdinary;
    const std::optional<std::string>& why_not = controls_.at(found->second).why_not;
    return !why_not           ? Standing::kAwaited
           : why_not->empty() ? Standing::kOrdinary
                              : Standing::kAbsent;
  }

  void Summon(Machine& m, Term name) override {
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
  Term RaiseAbsent(Machine& m, const Term* args) {
    const std::string& extension = listed_.at(args[0]);
    return RaiseRequired(m, args[0], extension, *controls_.at(extension).why_not);
  }

  Term Import(Machine& m, Space& space, const std::string& path) override {
    if (path.ends_with(".gz")) return ImportCompressed(m, space, path);
    const auto ends_it = [&](const std::string& suffix) { return path.ends_with(suffix); };
    const auto claimed = [&] {
      return std::ranges::find_if(importers, ends_it, &Importer::suffix);
    };
    if (claimed() == importers.end() && !path.ends_with(".metta")) {
      Scan(m);
      for (const auto& [name, control] : controls_) {
        if (std::ranges::none_of(control.suffixes, ends_it)) continue;
        if (!PermitsNativeCode(m)) return kLeave;
        const std::string why = WhyMissing(m, name);
        if (!why.empty()) return RaiseRequired(m, m.String(path), name, why);
        break;
      }
    }
    if (claimed() == importers.end()) return kNone;
    if (!PermitsNativeCode(m)) return kLeave;
    const Importer importer = *claimed();
    const std::shared_ptr<mj_module> module = importer.module->shared_from_this();
    std::error_code ignored;
    const fs::path whole = fs::absolute(path, ignored).lexically_normal();
    const Callback callback(m, /*may_run=*/true);
    return importer.import(EngineOf(m), importer.data, Bits(space.name()), whole.c_str())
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

  std::vector<Importer> importers;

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

  Term RaiseRequired(Machine& m, Term user, const std::string& name, const std::string& why) {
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

bool ClaimImport(mj_module* module, const char* suffix, void* data,
                 bool (*import)(mj_engine*, void*, mj_term, const char*)) {
  if (!MayDefine(*module, "claim_import")) return false;
  Machine& m = module->machine();
  std::vector<Loader::Importer>& importers = Loader::Of(m).importers;
  const std::string own = suffix;
  const auto overlaps = [&](const std::string& other) {
    return own.ends_with(other) || other.ends_with(own);
  };
  const auto rival = std::ranges::find_if(importers, overlaps, &Loader::Importer::suffix);
  const bool engines = std::ranges::any_of(Words{".metta", ".so", ".gz"}, overlaps);
  if (engines || rival != importers.end()) {
    Refuse(m, "permission_error", {Word(m, "claim_import"), Word(m, module->name), m.String(own)},
           "`" + module->name + "` cannot take the imports of `" + own +
               "`: " + (engines ? "the engine" : "the extension `" + rival->module->name + "`") +
               " has them");
    return Spoil(*module);
  }
  importers.push_back({own, module, data, import});
  module->undo.emplace_back([&importers, own](Machine&) {
    std::erase_if(importers, [&](const Loader::Importer& one) { return one.suffix == own; });
  });
  return true;
}

bool DefineRewriter(mj_module* module, void* data,
                    mj_term (*rewrite)(mj_engine*, void*, mj_term, bool)) {
  if (!MayDefine(*module, "define_rewriter")) return false;
  auto& rewriters = Loader::Of(module->machine()).rewriters;
  const HandlerId id = rewriters.Add([data, rewrite](Machine& m, Term form, bool runs) {
    const Root held(m, form);
    const Callback callback(m, /*may_run=*/true);
    const Term other = In(rewrite(EngineOf(m), data, Bits(form), runs));
    if (other == kLeave) return Failed(m, "a rewriter");
    return IsStatus(other) ? *held : IsCyclic(m, other) ? RaiseCyclic(m) : other;
  });
  module->undo.emplace_back([&rewriters, id](Machine&) { rewriters.Remove(id); });
  return true;
}

}  // namespace

std::string WhyMissing(Machine& m, const std::string& name) {
  return Loader::Of(m).WhyMissing(m, name);
}

bool IsKnownExtension(Machine& m, const std::string& name) { return Loader::Of(m).Knows(m, name); }

void InstallAutoloading(Runtime& runtime) {
  Frontend::Of(runtime.machine).guests = &runtime.Get<Loader>();
  runtime.program.AddBuiltin(
      {"__absent", 1, Method<Loader, &Loader::RaiseAbsent, 1>, Type::kAny, Effect::kIo});
}

void AddSourceCalls(mj_api& api) {
  api.claim_import = ClaimImport;
  api.define_rewriter = DefineRewriter;
}

}  // namespace mj::abi
