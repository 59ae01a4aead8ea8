#include "jit/aot/libraries.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_format.h>

#include <deque>

#include "frontend/driver/frontend.h"
#include "jit/aot/binder.h"
#include "jit/aot/bundle.h"
#include "jit/aot/shared_object.h"
#include "runtime/builtins/capabilities.h"
#include "runtime/execution/nested_query.h"

namespace mj {
namespace aot {
namespace {

namespace fs = std::filesystem;

bool HasText(const fs::path& path, std::string_view text) {
  std::error_code ignored;
  if (fs::file_size(path, ignored) != text.size()) return false;
  Source source(path);
  return !source.Open() && source.text() == text;
}

fs::path RealPath(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

// Stands among a space's loaded files for one text at one place.
std::string Edition(std::string_view place, std::string_view text) {
  return absl::StrCat(PathKey(place), " of text ", std::hash<std::string_view>{}(text));
}

// Is `name` what this import gives to `import!`? A library may now be found in any folder.
bool IsNamed(const Bundle::Import& import, const std::string& name) {
  if (import.library.empty()) return PathKey(import.name) == PathKey(name);
  const std::string tail = fs::path("/") / import.library;
  return name.starts_with('/') && (name.ends_with(tail) || name.ends_with(tail + ".metta"));
}

class Libraries final : public Extension {
 public:
  Libraries(Frontend& frontend, Binder& binder)
      : frontend_(frontend), runtime_(frontend.runtime), binder_(binder) {}

  Outcome RunAsProgram(Machine& m, const mj::Load& load, const std::string& path) {
    if (!IsCompiledLibrary(path)) return kNone;
    const Opened* library = Open(m, path);
    if (library == nullptr) return kUnwind;
    const Member own{library, 0};
    frontend_.loader.loaded.Note(*load.scope.space, path);
    NoteLoaded(*load.scope.space, own);
    return Run(load, own) ? kTrue : kUnwind;
  }

  Outcome Import(Machine& m, const Importer::Request& request) {
    if (const std::optional<Member> member = FindMember(request))
      return Load(m, request.space, *member);
    if (!request.found) return kNone;
    if (request.found->extension() != ".so") {
      // The import goes on, and finds that the space has the file.
      if (CameFromLibrary(request.space, *request.found))
        frontend_.loader.loaded.Note(request.space, *request.found);
      return kNone;
    }
    // Any other shared object may be a plugin.
    if (KindOfFile(*request.found) == FileKind::kOtherElf) return kNone;
    // Like a source, it is not loaded again for having changed.
    if (!frontend_.loader.loaded.Note(request.space, *request.found)) return kTrue;
    const Opened* library = Open(m, *request.found);
    return library != nullptr ? Load(m, request.space, {library, 0}) : kUnwind;
  }

  // An answer for (library NAME), if the compiled library that is being loaded holds that file.
  Term Library(Machine& m, const std::string& name) const {
    if (loading_.empty() || name.empty()) return kNone;
    const Member& importer = loading_.back().second;
    for (const Bundle::Import& import : importer.library->bundle.imports) {
      if (import.importer == importer.file && import.library == name)
        return Word(m, (RealPath(importer.library->folder / ".") / name).string());
    }
    return kNone;
  }

 private:
  struct Opened {
    fs::path folder;
    LibraryFile file;
    Bundle bundle;  // It points into the file's image.
  };
  struct Member {
    const Bundle::File& operator*() const { return library->bundle.files[file]; }

    const Opened* library;
    size_t file;
    // By default it stands where it would if the library were the source that it was made from.
    fs::path path = library->folder / (**this).path;
  };

  // The file that the import named when the library that is being loaded was compiled.
  std::optional<Member> FindMember(const Importer::Request& request) const {
    if (loading_.empty() || loading_.back().first != request.importer) return std::nullopt;
    const Member& importer = loading_.back().second;
    for (const Bundle::Import& import : importer.library->bundle.imports) {
      if (import.importer != importer.file || !IsNamed(import, request.name)) continue;
      Member member{importer.library, import.file};
      // One that is still on the disk stands there, beside the plugins and data that it may use.
      if (request.found && HasText(*request.found, (*member).text)) member.path = *request.found;
      return member;
    }
    return std::nullopt;
  }

  const Opened* Open(Machine& m, const fs::path& path) {
    // Native code can do anything.
    for (const Capability needed :
         {Capability::kFile, Capability::kProcess, Capability::kNetwork}) {
      if (!Permits(m, needed, "import!")) return nullptr;
    }
    std::string fault;
    std::optional<LibraryFile> file = ReadLibrary(path, fault);
    if (!file) {
      Refuse(m, "metta_extension_refused", {m.String(path.string()), m.String(fault)},
             "cannot load `" + path.string() + "`: " + fault);
      return nullptr;
    }
    for (const Opened& known : opened_) {
      if (known.file.note == file->note && known.folder == path.parent_path()) return &known;
    }
    Opened& library = opened_.emplace_back(Opened{path.parent_path(), std::move(*file)});
    library.bundle = Bundle::Decode(library.file.image);
    for (const Bundle::File& member : library.bundle.files) origins_.insert(PathKey(member.origin));
    if (const std::string reason = BindCode(path, library); !reason.empty()) {
      absl::FPrintF(runtime_.options.diagnostics,
                    "metta-jit: note: `%s` loads from the source inside it, without its native "
                    "code: %s\n",
                    path.string(), reason);
    }
    return &library;
  }

  // Returns why the library's native code cannot be used, or nothing.
  std::string BindCode(const fs::path& path, const Opened& library) {
    if (!library.file.why_unfit.empty()) return library.file.why_unfit + "; compile it again";
    std::string fault;
    const std::optional<SharedObject> object = OpenSharedObject(path, library.file, fault);
    if (!object) return fault;
    // perf finds the names of a process that is already running only through its mapped files.
    if (!runtime_.options.perf) DetachFromFile(*object);
    binder_.Add({library.bundle.catalogue, object->functions, object->memory});
    return {};
  }

  // A space has a file once, whether it comes from the disk or from any number of libraries. Two
  // are the same if they have one text and one place, now or when they were compiled. Returns
  // false if the space had it.
  bool NoteLoaded(const Space& space, const Member& member) {
    LoadedFiles& loaded = frontend_.loader.loaded;
    const std::string_view text = (*member).text;
    const std::string place = RealPath(member.path);
    const std::string origin = PathKey((*member).origin);
    bool is_new = std::ranges::none_of(loaded.FilesOf(space), [&](const std::string& file) {
      return PathKey(file) == origin && HasText(file, text);
    });
    is_new &= loaded.Note(space, Edition(origin, text));
    if (PathKey(place) != origin) is_new &= loaded.Note(space, Edition(place, text));
    if (HasText(place, text)) is_new &= loaded.Note(space, place);
    return is_new;
  }

  // Has a library given the space this file of the disk?
  bool CameFromLibrary(const Space& space, const fs::path& path) const {
    if (origins_.empty()) return false;
    const std::string place = RealPath(path);
    Source source(place);
    return origins_.contains(PathKey(place)) && !source.Open() &&
           std::ranges::count(frontend_.loader.loaded.FilesOf(space),
                              Edition(place, source.text())) != 0;
  }

  bool Run(const mj::Load& load, const Member& member) {
    Sources& sources = frontend_.sources;
    const uint32_t source = sources.Add(member.path);
    sources[source].SetText(std::string((*member).text));
    sources[source].is_bundled = true;
    loading_.emplace_back(source, member);
    const absl::Cleanup done = [this, source] {
      std::erase_if(loading_, [source](const auto& one) { return one.first == source; });
    };
    return frontend_.loader.Run(load, source);
  }

  Outcome Load(Machine& m, Space& space, const Member& member) {
    if (!NoteLoaded(space, member)) return kTrue;
    return Run({.scope = {&space}}, member) ? kTrue : m.RaiseAgain();
  }

  Frontend& frontend_;
  Runtime& runtime_;
  Binder& binder_;
  std::deque<Opened> opened_;
  absl::flat_hash_set<std::string> origins_;          // Of their files.
  std::vector<std::pair<uint32_t, Member>> loading_;  // Each with its source; the innermost last.
};

}  // namespace

bool IsCompiledLibrary(const std::string& path) { return KindOfFile(path) != FileKind::kNotElf; }

Binder& InstallCompiledLibraries(Frontend& frontend) {
  auto& binder = frontend.runtime.Add<Binder>(frontend.runtime);
  auto* libraries = &frontend.runtime.Add<Libraries>(frontend, binder);
  frontend.loader.other_formats.Add(std::bind_front(&Libraries::RunAsProgram, libraries));
  frontend.importer.on_import.Add(std::bind_front(&Libraries::Import, libraries));
  frontend.importer.other_libraries.Add(std::bind_front(&Libraries::Library, libraries));
  return binder;
}

}  // namespace aot

}  // namespace mj
