// `import!` and `library`: finding the file that a name means.
#include <absl/strings/str_split.h>

#include <filesystem>

#include "frontend/frontend.h"
#include "frontend/guests.h"
#include "frontend/import_hooks.h"
#include "frontend/library.h"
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

Term RaiseMissing(Machine& m, const std::string& name, std::string message) {
  return m.Raise(Formal(m, "existence_error", {m.runtime.symbols.Intern("file"), m.String(name)}),
                 std::move(message));
}

std::optional<fs::path> Shipped(const std::string& name) {
  if (!name.starts_with("lib_") || !ShippedText(WithoutExtension(name))) return std::nullopt;
  return std::string(kShippedFolder) + WithoutExtension(name) + ".metta";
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

// The shipped library that a file is PeTTa's own version of.
std::optional<fs::path> ShippedTwinOf(const fs::path& file) {
  std::error_code ignored;
  const fs::path real = fs::canonical(file, ignored);
  const std::optional<fs::path> twin = Shipped(LibraryNamedBy(real));
  return twin && IsPettaCheckout(real.parent_path().parent_path()) ? twin : std::nullopt;
}

bool NeedsPettasInsides(const fs::path& file) {
  constexpr std::array<std::string_view, 5> kNames{"lib_datetime", "lib_import", "lib_memo",
                                                   "lib_spaces", "lib_tabling"};
  return std::ranges::count(kNames, file.stem().string()) != 0;
}

std::optional<fs::path> FindLibrary(Frontend& frontend, const std::string& name) {
  if (std::optional<fs::path> shipped = Shipped(name)) return shipped;
  const std::vector<std::string>& given = frontend.runtime.options.library_paths;
  std::vector<fs::path> folders(given.begin(), given.end());
  if (const char* path = std::getenv("METTA_PATH")) {
    for (const absl::string_view folder : absl::StrSplit(path, ':', absl::SkipEmpty())) {
      folders.emplace_back(std::string(folder));
    }
  }
  for (const auto& [alias, folder] : frontend.library_aliases) folders.emplace_back(folder);
  const fs::path entry =
      frontend.loading().empty() ? "" : frontend.sources[frontend.loading()[0]].name();
  std::error_code ignored;
  for (const fs::path& inside : {fs::path("."), entry.parent_path() / "."}) {
    for (fs::path at = fs::canonical(inside, ignored); at.has_relative_path();
         at = at.parent_path()) {
      if (IsPettaCheckout(at)) folders.push_back(at / "lib");
    }
  }
  for (const fs::path& folder : folders) {
    if (const auto found = FindIn(folder, name)) return fs::absolute(*found, ignored);
  }
  return std::nullopt;
}

Term Library(Machine& m, const Term* args) {
  Symbols& symbols = m.runtime.symbols;
  const std::optional<std::string> name = PathArgument(m, args[0]);
  if (!name) return kLeave;
  if (const auto found = FindLibrary(Frontend::Of(m), *name)) {
    return symbols.Intern(found->string());
  }
  const Term known = m.runtime.Get<ImportHooks>().Library(m, *name);
  if (known != kNone) return known;
  if (const auto find = Frontend::Of(m).shipped_plugin) {
    if (const std::string path = find(*name); !path.empty()) return symbols.Intern(path);
  }
  return RaiseMissing(
      m, *name,
      "finds no `" + *name + "` among the shipped libraries, the -L folders or METTA_PATH");
}

// (library ALIAS FILE)
Term AliasedLibrary(Machine& m, const Term* args) {
  const std::optional<std::string> alias = TextOf(m.runtime.symbols, args[0]);
  if (!alias) return RaiseTypeError(m, "symbol", args[0]);
  const std::optional<std::string> name = PathArgument(m, args[1]);
  if (!name) return kLeave;
  for (const auto& [known, folder] : Frontend::Of(m).library_aliases) {
    const std::optional<fs::path> found = known == *alias ? FindIn(folder, *name) : std::nullopt;
    if (found) return m.runtime.symbols.Intern(found->string());
  }
  return RaiseMissing(m, *name, "finds no `" + *name + "` in a folder known as `" + *alias + "`");
}

Term ImportFile(Machine& m, const Term* args) {
  const Space* known = m.runtime.program.FindSpace(Deref(args[0]));
  if (known == nullptr && !IsName(Deref(args[0]))) return RaiseTypeError(m, "space", args[0]);
  if (known != m.runtime.confined_to && !Permits(m, Capability::kProcess, "import!")) return kLeave;
  const std::optional<std::string> name = PathArgument(m, args[1]);
  if (!name) return kLeave;
  if (!m.at_rest) return m.Defer();
  return Frontend::Of(m).Import(m, m.runtime.program.SpaceNamed(Deref(args[0])), *name);
}

}  // namespace

void AddImportBuiltins(Program& program) {
  for (Builtin builtin : {Builtin{"library", 1, Library, Type::kSymbol, Effect::kIo},
                          Builtin{"library", 2, AliasedLibrary, Type::kSymbol, Effect::kIo},
                          AlwaysTrue({"import!", 2, ImportFile, Type::kBool, Effect::kIo})}) {
    builtin.needs = Capability::kFile;
    program.AddBuiltin(builtin);
  }
}

Term Frontend::Import(Machine& m, Space& space, const std::string& name) {
  std::optional<fs::path> path;
  if (name.starts_with(kShippedFolder)) path = Shipped(name.substr(kShippedFolder.size()));
  for (size_t i = 0; i < 2 && !path && !loading_.empty(); ++i) {
    const uint32_t beside = i == 0 ? loading_.back() : loading_.front();
    path = FindIn(fs::path(sources[beside].name()).parent_path(), name);
  }
  if (!path) path = FindIn({}, name);
  if (!path && !LibraryNamedBy(name).empty()) path = FindLibrary(*this, LibraryNamedBy(name));
  if (path && loaded.HasStopped(space, *path)) {
    return m.Raise(
        Formal(m, "permission_error", {runtime.symbols.Intern("import"), m.String(name)}),
        "cannot load `" + name + "` again: an error stopped it earlier, and " +
            Quoted(runtime.symbols, space.name()) + " has its first forms already");
  }
  const size_t mark = loaded.Mark();
  const uint64_t forms = forms_loaded_;
  const Term outcome = ImportFound(m, space, name, path);
  if (outcome != kLeave) return outcome;
  if (forms_loaded_ == forms) {
    loaded.ForgetSince(mark);
  } else if (path && loaded.Mark() != mark) {
    loaded.NoteStopped(space, *path);
  }
  return kLeave;
}

Term Frontend::ImportFound(Machine& m, Space& space, const std::string& name,
                           std::optional<fs::path> path) {
  const std::optional<fs::path> twin = path ? ShippedTwinOf(*path) : std::nullopt;
  if (twin && NeedsPettasInsides(*twin)) path = twin;
  const ImportHooks::Request request{space, loading_.empty() ? 0 : loading_.back(), name, path};
  if (const Term done = runtime.Get<ImportHooks>().Import(m, request); done != kNone) return done;
  if (!path) {
    return RaiseMissing(
        m, name,
        "finds no file `" + name +
            "` beside this file, beside the entry file or in the working directory");
  }
  const std::optional<std::string_view> shipped = path->string().starts_with(kShippedFolder)
                                                      ? ShippedText(path->stem().string())
                                                      : std::nullopt;
  if (path->extension() == ".so" && load_plugin != nullptr) return load_plugin(m, *path);
  const Term taken = guests != nullptr && !shipped ? guests->Import(m, space, *path) : kNone;
  if (taken != kNone) return taken;
  // A space has one version of a library, so that its answers are not doubled.
  if (!loaded.Note(space, twin.value_or(*path))) return kTrue;

  const uint32_t number = sources.Add(*path);
  if (shipped) {
    sources[number].SetText(std::string(*shipped));
  } else if (const std::error_code failure = sources[number].Open()) {
    return RaiseMissing(m, name, "cannot read `" + path->string() + "`: " + failure.message());
  }
  // A file's `!` forms are code of its space, and so have that space's grants.
  const Confinement confinement(m.runtime, space);
  return Run({.source = number, .scope = {&space, shipped.has_value()}}) ? kTrue : m.RaiseAgain();
}

}  // namespace mj
