#include "seams/aot/libraries.h"

#include <absl/cleanup/cleanup.h>

#include <deque>

#include "frontend/frontend.h"
#include "frontend/import_hooks.h"
#include "jit/aot/binder.h"
#include "runtime/builtins/capabilities.h"
#include "seams/aot/bundle.h"
#include "seams/aot/shared_object.h"
#include "seams/install.h"
#include "seams/support.h"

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

class Libraries final : public Extension {
 public:
  explicit Libraries(Runtime& runtime) : runtime_(runtime) {}

  bool RunAsProgram(Machine& m, const Space& space, const std::string& path, Runner run) {
    const Opened* library = Open(m, path);
    if (library == nullptr) return false;
    Frontend::Of(m).loaded.Note(space, path);
    NoteLoaded(m, space, {library, 0});
    return Run(m, {library, 0}, run);
  }

  Term Import(Machine& m, const ImportHooks::Request& request) {
    if (!loading_.empty() && loading_.back().first == request.importer) {
      const auto [library, file] = loading_.back().second;
      for (const Bundle::Import& import : library->bundle.imports) {
        if (import.importer == file && import.name == request.name)
          return Load(m, request.space, {library, import.file});
      }
    }
    // Any other shared object may be a plugin.
    if (!request.found || request.found->extension() != ".so" ||
        KindOfFile(*request.found) == FileKind::kOtherElf) {
      return kNone;
    }
    const Opened* library = Open(m, *request.found);
    if (library == nullptr) return kLeave;
    // Like a source, it is not loaded again for having changed.
    if (!Frontend::Of(m).loaded.Note(request.space, *request.found)) return kTrue;
    return Load(m, request.space, {library, 0});
  }

  // What (library NAME) answered when the file that is being loaded was compiled.
  Term Library(Machine& m, const std::string& name) const {
    if (loading_.empty()) return kNone;
    const auto [library, file] = loading_.back().second;
    for (const Bundle::Import& import : library->bundle.imports) {
      if (import.importer == file && !name.empty() && import.library == name)
        return Word(m, import.name);
    }
    return kNone;
  }

 private:
  struct Opened {
    fs::path folder;
    SharedObject object;
    Bundle bundle;
  };
  struct Member {
    const Bundle::File& operator*() const { return library->bundle.files[file]; }
    // It stands where it would if the library were the source that it was made from.
    fs::path Path() const { return library->folder / (**this).path; }

    const Opened* library;
    size_t file;
  };

  const Opened* Open(Machine& m, const fs::path& path) {
    // Native code can do anything.
    for (const Capability needed :
         {Capability::kFile, Capability::kProcess, Capability::kNetwork}) {
      if (!Permits(m, needed, "import!")) return nullptr;
    }
    std::string fault;
    const std::optional<SharedObject> object = OpenSharedObject(path, fault);
    if (!object) {
      Refuse(m, "metta_extension_refused", {m.String(path.string()), m.String(fault)},
             "cannot load `" + path.string() + "`: " + fault);
      return nullptr;
    }
    for (const Opened& known : opened_) {
      if (known.object.functions == object->functions) return &known;
    }
    const Opened& library =
        opened_.emplace_back(Opened{path.parent_path(), *object, Bundle::Decode(object->image)});
    runtime_.Get<Binder>().Add({library.bundle.catalogue, object->functions, object->memory});
    return &library;
  }

  // A space has a file once, whether it comes from the disk or from any number of libraries. Two
  // are the same if they have one text and one place, now or when they were compiled.
  static bool NoteLoaded(Machine& m, const Space& space, Member member) {
    Frontend& frontend = Frontend::Of(m);
    const std::string_view text = (*member).text;
    const std::string edition = absl::StrCat(" of text ", std::hash<std::string_view>{}(text));
    std::error_code ignored;
    std::vector<fs::path> places{
        fs::weakly_canonical(fs::absolute(member.Path(), ignored), ignored)};
    if (places[0] != (*member).origin) places.emplace_back((*member).origin);
    bool is_new = true;
    for (const fs::path& place : places) {
      is_new &= frontend.loaded.Note(space, place.string() + edition);
      if (HasText(place, text)) is_new &= frontend.loaded.Note(space, place);
    }
    return is_new;
  }

  bool Run(Machine& m, Member member, Runner run) {
    Sources& sources = Frontend::Of(m).sources;
    const uint32_t source = sources.Add(member.Path());
    sources[source].SetText(std::string((*member).text));
    loading_.emplace_back(source, member);
    const absl::Cleanup done = [this, source] {
      std::erase_if(loading_, [source](const auto& one) { return one.first == source; });
    };
    return run(source);
  }

  Term Load(Machine& m, Space& space, Member member) {
    if (!NoteLoaded(m, space, member)) return kTrue;
    const Confinement confinement(runtime_, space);
    const auto run = [&](uint32_t source) { return Frontend::Of(m).Run({source, {&space}}); };
    return Run(m, member, run) ? kTrue : m.RaiseAgain();
  }

  Runtime& runtime_;
  std::deque<Opened> opened_;
  std::vector<std::pair<uint32_t, Member>> loading_;  // Each with its source; the innermost last.
};

}  // namespace

bool IsCompiledLibrary(const std::string& path) { return KindOfFile(path) != FileKind::kNotElf; }

bool RunAsProgram(Machine& m, const Space& space, const std::string& path, Runner run) {
  return m.runtime.Get<Libraries>().RunAsProgram(m, space, path, run);
}

std::string Statistics(Runtime& runtime) { return runtime.Get<Binder>().Report(); }

}  // namespace aot

void InstallCompiledLibraries(Runtime& runtime) {
  auto& libraries = runtime.Get<aot::Libraries>();
  ImportHooks& hooks = runtime.Get<ImportHooks>();
  hooks.import.Add(std::bind_front(&aot::Libraries::Import, &libraries));
  hooks.library.Add(std::bind_front(&aot::Libraries::Library, &libraries));
}

}  // namespace mj
