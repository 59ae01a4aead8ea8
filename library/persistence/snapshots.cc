// Saving a space to a file, and loading one back.

#include "library/persistence/image_reader.h"
#include "library/persistence/install.h"
#include "runtime/base/whole_files.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/reach.h"

namespace mj {
namespace {

enum class Format : uint8_t { kText, kBinary };

Format FormatNamedBy(const std::string& path) {
  return path.ends_with(".space") || path.ends_with(".space.gz") ? Format::kBinary : Format::kText;
}

template <Outcome (*kRun)(Router&, Machine&, Space&, const std::string&)>
Outcome OnFile(Router& router, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  const std::optional<std::string> path = PathArgument(m, args[1]);
  if (!path) return kUnwind;
  Space* space = SpaceArgument(m, args[0]);
  return space != nullptr ? kRun(router, m, *space, *path) : kUnwind;
}

bool CheckFitsAsText(Machine& m, Term atoms) {
  const size_t most = MostTextBytes(m);
  size_t size = 0;
  ForEachElement(atoms, [&](Term atom) { size += size <= most ? LeastTextSize(atom, most) : 0; });
  if (size > most) RaiseOverLimit(m, "the text of this space");
  return size <= most;
}

Outcome SaveAs(Router& router, Machine& m, Space& space, const std::string& path, Format format) {
  // A smaller space is read in a moment, and takes less room as a list of atoms.
  constexpr size_t kLeastAtomsOfImage = size_t{1} << 16;
  FormatFault fault;
  bool is_image = false;
  if (format == Format::kBinary && !space.foreign && space.size() >= kLeastAtomsOfImage) {
    if (!PermitsReading(m, &space, "match") || !space.ReadBacking(m)) return kUnwind;
    is_image = image::Save(m, space, path, fault);
  }
  if (!is_image) {
    const Outcome atoms = router.reader.Stored(m, space, m.NewVariable());
    if (atoms == kUnwind) return kUnwind;
    if (format == Format::kText && !CheckFitsAsText(m, *atoms)) return kUnwind;
    std::string bytes;
    fault = (format == Format::kText ? WriteText : WriteBinary)(m, *atoms, bytes);
    if (!fault) fault = ReplaceWhole(path, bytes);
  }
  return fault ? RaiseFileFault(m, path, *fault) : kTrue;
}

Outcome Save(Router& router, Machine& m, Space& space, const std::string& path) {
  return SaveAs(router, m, space, path, FormatNamedBy(path));
}

template <Format kFormat>
Outcome SaveIn(Router& router, Machine& m, Space& space, const std::string& path) {
  return SaveAs(router, m, space, path, kFormat);
}

// (save-space! SPACE PATH FORMAT)
Outcome SaveInGivenFormat(Router& router, Machine& m, const Term* args) {
  const std::string_view format = WordOf(m, Deref(args[2]));
  if (format == "metta") return OnFile<SaveIn<Format::kText>>(router, m, args);
  if (format == "fast") return OnFile<SaveIn<Format::kBinary>>(router, m, args);
  return RaiseBadArgument(m, 3, "SaveFormat", args[2]);
}

// A hook may refuse an atom half way.
Outcome AddWhole(Router& router, Machine& m, Space& space, Outcome atoms) {
  if (atoms == kUnwind) return kUnwind;
  return router.transactions.RunIfAble(m, space,
                                       [&] { return router.writer.AddAll(m, space, *atoms); });
}

// An empty space that nothing observes leaves the plain atoms in the file until they are wanted.
Outcome RestoreImage(Router& router, Machine& m, Space& space, const std::string& path,
                     std::unique_ptr<image::File> file) {
  if (const FormatFault fault = file->Check()) return RaiseFileFault(m, path, *fault);
  Program& program = m.runtime.program;
  const bool may_wait = !file->IsIrreplaceable() && space.size() == 0 && !space.foreign &&
                        !space.is_set && !program.RoutesWrites(space);
  auto reader = std::make_unique<image::Reader>(std::move(file), path, space.clock());
  if (!may_wait) return AddWhole(router, m, space, reader->Atoms(m));
  std::vector<uint64_t> born;
  const Outcome others = reader->Others(m, born);
  if (others == kUnwind) return kUnwind;
  const Root rest(m, *others);
  const Outcome added = router.transactions.RunIfAble(m, space, [&]() -> Outcome {
    for (const uint64_t time : born) {
      space.AdvanceClockTo(time - 1);
      if (program.Add(m, space, Head(std::exchange(*rest, Tail(*rest)))) == kUnwind) return kUnwind;
    }
    return kTrue;
  });
  if (added == kUnwind) return kUnwind;
  space.AdvanceClockTo(reader->end());
  program.SetBacking(m, space, std::move(reader));
  return kTrue;
}

Outcome Restore(Router& router, Machine& m, Space& space, const std::string& path) {
  if (auto file = image::File::Open(path))
    return RestoreImage(router, m, space, path, std::move(file));
  std::string bytes;
  FormatFault fault = ReadWhole(path, m.runtime.options.limits.memory_bytes, bytes);
  if (fault) return RaiseFileFault(m, path, *fault);
  if (auto file = image::File::Of(bytes))
    return RestoreImage(router, m, space, path, std::move(file));
  Term atoms = kNil;
  fault = bytes.empty() && FormatNamedBy(path) == Format::kBinary ? "is cut short: it is empty"
                                                                  : ReadAtoms(m, bytes, atoms);
  return fault ? RaiseFileFault(m, path, *fault) : AddWhole(router, m, space, atoms);
}

// `import!` of a source that gzip has compressed.
Outcome ImportCompressed(Loader& loader, Machine& m, Space& space, const std::string& path) {
  if (!path.ends_with(".gz")) return kNone;
  std::string text;
  if (const FormatFault fault = ReadWhole(path, m.runtime.options.limits.memory_bytes, text)) {
    return RaiseFileFault(m, path, *fault);
  }
  if (!loader.loaded.Note(space, path)) return kTrue;
  return loader.RunText({.scope = {&space}}, std::move(text), path) ? kTrue : m.RaiseAgain();
}

}  // namespace

void InstallPersistence(Seams& seams) {
  Program& program = seams.program;
  Router& router = seams.router;
  program.AddBuiltin({.spelling = "save-space!",
                      .arity = 2,
                      .run = Method<OnFile<Save>>(router),
                      .result = Type::kBool,
                      .effect = Effect::kIo,
                      .needs = Capability::kFile});
  program.AddBuiltin({.spelling = "save-space!",
                      .arity = 3,
                      .run = Method<SaveInGivenFormat>(router),
                      .result = Type::kBool,
                      .effect = Effect::kIo,
                      .needs = Capability::kFile});
  program.AddBuiltin({.spelling = "load-space!",
                      .arity = 2,
                      .run = Method<OnFile<Restore>>(router),
                      .result = Type::kBool,
                      .effect = Effect::kIo,
                      .needs = Capability::kFile});
  seams.frontend.importer.other_formats.Add(
      std::bind_front(ImportCompressed, std::ref(seams.frontend.loader)));
}

}  // namespace mj
