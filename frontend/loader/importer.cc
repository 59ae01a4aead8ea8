#include "frontend/loader/importer.h"

#include <absl/strings/str_split.h>

#include <filesystem>

#include "frontend/reader/shipped.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/capabilities.h"
#include "runtime/machine/errors.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

namespace fs = std::filesystem;

// What `(library NAME)` answers for a shipped library.
constexpr std::string_view kShippedFolder = "<library>/";

std::string WithoutExtension(std::string name) {
  if (name.ends_with(".metta")) name.resize(name.size() - std::string_view(".metta").size());
  return name;
}

std::optional<fs::path> FindIn(const fs::path& folder, const std::string& name) {
  std::error_code ignored;
  for (const fs::path& path : {folder / (WithoutExtension(name) + ".metta"), folder / name}) {
    if (fs::is_regular_file(path, ignored)) return path;
  }
  return std::nullopt;
}

Outcome RaiseMissing(Machine& m, const std::string& name, std::string message) {
  return m.Raise(Formal(m, "existence_error", {m.runtime.symbols.Intern("file"), m.String(name)}),
                 std::move(message));
}

bool IsPettaCheckout(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "src/metta.pl", ignored);
}

// The library that a path such as ../lib/lib_he would be in PeTTa's tree, or "".
std::string LibraryNamedBy(const fs::path& path) {
  const std::string name = WithoutExtension(path.filename());
  return path.parent_path().filename() == "lib" && name.starts_with("lib_") ? name : "";
}

}  // namespace

Importer::Importer(Runtime& runtime, Sources& sources, Loader& loader, const ShippedFiles& shipped)
    : runtime_(runtime), sources_(sources), loader_(loader), shipped_(shipped) {
  runtime.program.AddBuiltin({.spelling = "library",
                              .arity = 1,
                              .run = Method<&Importer::Library>(*this),
                              .result = Type::kSymbol,
                              .effect = Effect::kIo,
                              .needs = Capability::kFile});
  runtime.program.AddBuiltin({.spelling = "library",
                              .arity = 2,
                              .run = Method<&Importer::AliasedLibrary>(*this),
                              .result = Type::kSymbol,
                              .effect = Effect::kIo,
                              .needs = Capability::kFile});
  runtime.program.AddBuiltin({.spelling = "import!",
                              .arity = 2,
                              .run = Method<&Importer::ImportFile>(*this),
                              .result = Type::kBool,
                              .effect = Effect::kIo,
                              .only_answer = kTrue,
                              .needs = Capability::kFile});
}

std::vector<fs::path> Importer::NearbyFolders() const {
  const std::vector<uint32_t>& loading = loader_.loading();
  if (loading.empty()) return {""};
  const auto folder_of = [this](uint32_t source) {
    return fs::path(sources_[source].name()).parent_path();
  };
  return {folder_of(loading.back()), folder_of(loading.front()), ""};
}

Importer::Found Importer::FindNearby(const std::string& name) const {
  for (const fs::path& folder : NearbyFolders()) {
    if (Found path = FindIn(folder, name)) return path;
  }
  return std::nullopt;
}

Importer::Found Importer::FindFolder(const std::string& name) const {
  std::error_code ignored;
  for (const fs::path& folder : NearbyFolders()) {
    if (fs::is_directory(folder / name, ignored)) return fs::absolute(folder / name, ignored);
  }
  return std::nullopt;
}

Importer::Found Importer::Shipped(const std::string& name) const {
  const bool is_library = name.starts_with("lib_") || WithoutExtension(name).ends_with("_lib");
  if (!is_library || !shipped_.TextOf(WithoutExtension(name))) return std::nullopt;
  return std::string(kShippedFolder) + WithoutExtension(name) + ".metta";
}

// The shipped library that a file is PeTTa's own version of.
Importer::Found Importer::ShippedTwinOf(const fs::path& file) const {
  std::error_code ignored;
  const fs::path real = fs::canonical(file, ignored);
  const std::optional<fs::path> twin = Shipped(LibraryNamedBy(real));
  return twin && IsPettaCheckout(real.parent_path().parent_path()) ? twin : std::nullopt;
}

Importer::Found Importer::FindLibrary(const std::string& name) const {
  if (std::optional<fs::path> shipped = Shipped(name)) return shipped;
  const std::vector<std::string>& given = runtime_.options.library_paths;
  std::vector<fs::path> folders(given.begin(), given.end());
  if (const char* path = std::getenv("METTA_PATH")) {
    for (const absl::string_view folder : absl::StrSplit(path, ':', absl::SkipEmpty())) {
      folders.emplace_back(std::string(folder));
    }
  }
  for (const auto& [alias, folder] : library_aliases) folders.emplace_back(folder);
  const fs::path entry = loader_.loading().empty() ? "" : sources_[loader_.loading()[0]].name();
  std::error_code ignored;
  for (const fs::path& inside : {fs::path("."), entry.parent_path() / "."}) {
    for (fs::path at = fs::canonical(inside, ignored); at.has_relative_path();
         at = at.parent_path()) {
      if (IsPettaCheckout(at)) folders.push_back(at / "lib");
    }
  }
  for (const fs::path& folder : folders) {
    for (const Found& found :
         {FindIn(folder, name), FindIn(folder / name, name), FindIn(folder / name, "lib")}) {
      if (found) return fs::absolute(*found, ignored);
    }
  }
  return std::nullopt;
}

Outcome Importer::Library(Machine& m, const Term* args) {
  Symbols& symbols = m.runtime.symbols;
  const std::optional<std::string> name = PathArgument(m, args[0]);
  if (!name) return kUnwind;
  if (const auto found = FindLibrary(*name)) {
    return symbols.Intern(found->string());
  }
  const Outcome known = other_libraries.Ask(kNone, m, *name);
  if (known != kNone) return known;

  return RaiseMissing(
      m, *name,
      "finds no `" + *name + "` among the shipped libraries, the -L folders or METTA_PATH");
}

// (library ALIAS FILE)
Outcome Importer::AliasedLibrary(Machine& m, const Term* args) {
  const std::optional<std::string> alias = TextOf(m.runtime.symbols, args[0]);
  if (!alias) return RaiseTypeError(m, "symbol", args[0]);
  const std::optional<std::string> name = PathArgument(m, args[1]);
  if (!name) return kUnwind;
  for (const auto& [known, folder] : library_aliases) {
    const std::optional<fs::path> found = known == *alias ? FindIn(folder, *name) : std::nullopt;
    if (found) return m.runtime.symbols.Intern(found->string());
  }
  return RaiseMissing(m, *name, "finds no `" + *name + "` in a folder known as `" + *alias + "`");
}

Outcome Importer::ImportFile(Machine& m, const Term* args) {
  const Space* known = m.runtime.program.FindSpace(Deref(args[0]));
  if (known == nullptr && !IsName(Deref(args[0]))) return RaiseTypeError(m, "space", args[0]);
  if (known != m.runtime.confined_to && !Permits(m, Capability::kProcess, "import!"))
    return kUnwind;
  const std::optional<std::string> name = PathArgument(m, args[1]);
  if (!name) return kUnwind;
  if (!m.at_safepoint) return m.Defer();
  if (known == nullptr && !CheckNotFreed(m, Deref(args[0]))) return kUnwind;
  return Import(m, m.runtime.program.SpaceNamed(Deref(args[0])), *name);
}

Outcome Importer::Import(Machine& m, Space& space, const std::string& name) {
  std::optional<fs::path> path;
  if (name.starts_with(kShippedFolder)) path = Shipped(name.substr(kShippedFolder.size()));
  if (!path) path = FindNearby(name);
  if (!path && !LibraryNamedBy(name).empty()) path = FindLibrary(LibraryNamedBy(name));
  if (path && loader_.loaded.HasStopped(space, *path)) {
    return m.Raise(
        Formal(m, "permission_error", {runtime_.symbols.Intern("import"), m.String(name)}),
        "cannot load `" + name + "` again: an error stopped it earlier, and " +
            Quoted(runtime_.symbols, space.name()) + " has its first forms already");
  }
  const size_t mark = loader_.loaded.Mark();
  const uint64_t forms = loader_.forms_loaded();
  const Outcome outcome = ImportFound(m, space, name, path);
  if (outcome != kUnwind) return outcome;
  if (loader_.forms_loaded() == forms) {
    loader_.loaded.ForgetSince(mark);
  } else if (path && loader_.loaded.Mark() != mark) {
    loader_.loaded.NoteStopped(space, *path);
  }
  return kUnwind;
}

Outcome Importer::ImportFound(Machine& m, Space& space, const std::string& name,
                              std::optional<fs::path> path) {
  const std::optional<fs::path> twin = path ? ShippedTwinOf(*path) : std::nullopt;
  if (twin && std::ranges::count(always_shipped, twin->stem().string()) != 0) path = twin;
  const Request request{space, loader_.loading().empty() ? 0 : loader_.loading().back(), name,
                        path};
  if (const Outcome done = on_import.Ask(kNone, m, request); done != kNone) return done;
  if (!path) {
    return RaiseMissing(
        m, name,
        "finds no file `" + name +
            "` beside this file, beside the entry file or in the working directory");
  }
  const std::optional<std::string_view> shipped = path->string().starts_with(kShippedFolder)
                                                      ? shipped_.TextOf(path->stem().string())
                                                      : std::nullopt;
  const Outcome taken = !shipped ? other_formats.Ask(kNone, m, space, path->string()) : kNone;
  if (taken != kNone) return taken;
  // A space has one version of a library, so that its answers are not doubled.
  if (!loader_.loaded.Note(space, twin.value_or(*path))) return kTrue;

  const uint32_t number = sources_.Add(*path);
  if (shipped) {
    sources_[number].SetText(std::string(*shipped));
  } else if (const std::error_code failure = sources_[number].Open()) {
    return RaiseMissing(m, name, "cannot read `" + path->string() + "`: " + failure.message());
  }
  return loader_.Run({.scope = {&space, shipped.has_value()}}, number) ? kTrue : m.RaiseAgain();
}

}  // namespace mj
