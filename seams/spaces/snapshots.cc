// Saving a space to a file, and loading one back.
#include "seams/spaces/snapshots.h"

#include "frontend/frontend.h"
#include "runtime/builtins/bounded_text.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/capabilities.h"
#include "seams/install.h"
#include "seams/libraries/whole_files.h"
#include "seams/spaces/formats.h"
#include "seams/spaces/spaces.h"

namespace mj {
namespace {

enum class Format : uint8_t { kText, kBinary };

Format FormatNamedBy(const std::string& path) {
  return path.ends_with(".space") || path.ends_with(".space.gz") ? Format::kBinary : Format::kText;
}

template <Term (*kRun)(Machine&, Space&, const std::string&)>
Term OnFile(Machine& m, const Term* args) {
  if (!m.at_rest) return m.Defer();
  const std::optional<std::string> path = PathArgument(m, args[1]);
  if (!path) return kLeave;
  Space* space = SpaceArgument(m, args[0]);
  return space != nullptr ? kRun(m, *space, *path) : kLeave;
}

Term RaiseFault(Machine& m, const std::string& path, const std::string& fault) {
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

Term SaveAs(Machine& m, Space& space, const std::string& path, Format format) {
  const Term atoms = m.runtime.Get<Spaces>().Stored(m, space, m.NewVariable());
  if (atoms == kLeave) return kLeave;
  if (format == Format::kText && !CheckFitsAsText(m, atoms)) return kLeave;
  std::string bytes;
  FormatFault fault = (format == Format::kText ? WriteText : WriteBinary)(m, atoms, bytes);
  if (!fault) fault = ReplaceWhole(path, bytes);
  return fault ? RaiseFault(m, path, *fault) : kTrue;
}

Term Save(Machine& m, Space& space, const std::string& path) {
  return SaveAs(m, space, path, FormatNamedBy(path));
}

template <Format kFormat>
Term SaveIn(Machine& m, Space& space, const std::string& path) {
  return SaveAs(m, space, path, kFormat);
}

// (save-space! SPACE PATH FORMAT)
Term SaveInGivenFormat(Machine& m, const Term* args) {
  const std::string_view format = WordOf(m, Deref(args[2]));
  if (format == "metta") return OnFile<SaveIn<Format::kText>>(m, args);
  if (format == "fast") return OnFile<SaveIn<Format::kBinary>>(m, args);
  return RaiseBadArgument(m, 3, "SaveFormat", args[2]);
}

Term Restore(Machine& m, Space& space, const std::string& path) {
  std::string bytes;
  Term atoms = kNil;
  FormatFault fault = ReadWhole(path, m.runtime.options.limits.memory_bytes, bytes);
  if (!fault && bytes.empty() && FormatNamedBy(path) == Format::kBinary) {
    fault = "is cut short: it is empty";
  }
  if (!fault) fault = ReadAtoms(m, bytes, atoms);
  if (fault) return RaiseFault(m, path, *fault);
  Spaces& spaces = m.runtime.Get<Spaces>();
  // A hook may refuse an atom half way.
  return spaces.TransactIfAble(m, space, [&] { return spaces.AddAll(m, space, atoms); });
}

}  // namespace

Term ImportCompressed(Machine& m, Space& space, const std::string& path) {
  std::string text;
  if (const FormatFault fault = ReadWhole(path, m.runtime.options.limits.memory_bytes, text)) {
    return RaiseFault(m, path, *fault);
  }
  Frontend& frontend = Frontend::Of(m);
  if (!frontend.loaded.Note(space, path)) return kTrue;
  const uint32_t source = frontend.sources.Add(path);
  frontend.sources[source].SetText(std::move(text));
  const Confinement confinement(m.runtime, space);
  return frontend.Run({source, {&space}}) ? kTrue : m.RaiseAgain();
}

void InstallSnapshots(Runtime& runtime) {
  for (Builtin builtin : {Builtin{"save-space!", 2, OnFile<Save>, Type::kBool, Effect::kIo},
                          Builtin{"save-space!", 3, SaveInGivenFormat, Type::kBool, Effect::kIo},
                          Builtin{"load-space!", 2, OnFile<Restore>, Type::kBool, Effect::kIo}}) {
    builtin.needs = Capability::kFile;
    runtime.program.AddBuiltin(builtin);
  }
}

}  // namespace mj
