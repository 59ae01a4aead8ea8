// Saving a space to a file, and loading one back.

#include "library/persistence/formats.h"
#include "library/persistence/install.h"
#include "runtime/base/whole_files.h"
#include "runtime/builtins/bounded_text.h"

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

Outcome RaiseFault(Machine& m, const std::string& path, const std::string& fault) {
  return Refuse(m, "metta_space_file", {m.String(path), m.String(fault)},
                "`" + path + "` " + fault);
}

bool CheckFitsAsText(Machine& m, Term atoms) {
  const size_t most = MostTextBytes(m);
  size_t size = 0;
  ForEachElement(atoms, [&](Term atom) { size += size <= most ? LeastTextSize(atom, most) : 0; });
  if (size > most) RaiseOverLimit(m, "the text of this space");
  return size <= most;
}

Outcome SaveAs(Router& router, Machine& m, Space& space, const std::string& path, Format format) {
  const Outcome atoms = router.reader.Stored(m, space, m.NewVariable());
  if (atoms == kUnwind) return kUnwind;
  if (format == Format::kText && !CheckFitsAsText(m, *atoms)) return kUnwind;
  std::string bytes;
  FormatFault fault = (format == Format::kText ? WriteText : WriteBinary)(m, *atoms, bytes);
  if (!fault) fault = ReplaceWhole(path, bytes);
  return fault ? RaiseFault(m, path, *fault) : kTrue;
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

Outcome Restore(Router& router, Machine& m, Space& space, const std::string& path) {
  std::string bytes;
  Term atoms = kNil;
  FormatFault fault = ReadWhole(path, m.runtime.options.limits.memory_bytes, bytes);
  if (!fault && bytes.empty() && FormatNamedBy(path) == Format::kBinary) {
    fault = "is cut short: it is empty";
  }
  if (!fault) fault = ReadAtoms(m, bytes, atoms);
  if (fault) return RaiseFault(m, path, *fault);
  // A hook may refuse an atom half way.
  return router.transactions.RunIfAble(m, space,
                                       [&] { return router.writer.AddAll(m, space, atoms); });
}

// `import!` of a source that gzip has compressed.
Outcome ImportCompressed(Loader& loader, Machine& m, Space& space, const std::string& path) {
  if (!path.ends_with(".gz")) return kNone;
  std::string text;
  if (const FormatFault fault = ReadWhole(path, m.runtime.options.limits.memory_bytes, text)) {
    return RaiseFault(m, path, *fault);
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
