// Saving a space to a file, and loading one back.
#include "seams/spaces/snapshots.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>

#include "frontend/frontend.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/capabilities.h"
#include "seams/install.h"
#include "seams/spaces/formats.h"
#include "seams/spaces/spaces.h"

namespace mj {
namespace {

std::string SystemFault(std::string_view verb) {
  return "cannot be " + std::string(verb) + ": " + std::generic_category().message(errno);
}

// Where a path's links lead, whether or not a file is there. They must not form a loop.
std::filesystem::path EndOfLinks(std::filesystem::path path) {
  std::error_code no_link;
  while (true) {
    const std::filesystem::path next = read_symlink(path, no_link);
    if (no_link) return path;
    path = path.parent_path() / next;
  }
}

}  // namespace

FormatFault WriteAtomically(const std::string& path, std::string_view bytes, bool compresses) {
  // The new file must not take the place of a link or a device, or of a file that is read-only.
  std::error_code absent;
  const std::filesystem::file_status before = std::filesystem::status(path, absent);
  if (absent && absent != std::errc::no_such_file_or_directory)
    return "cannot be written: " + absent.message();
  if (!absent && !is_regular_file(before)) return "cannot be written: it is not a regular file";
  if (!absent && access(path.c_str(), W_OK) != 0) return SystemFault("written");
  const std::string target = EndOfLinks(path);
  const std::string draft = absl::StrCat(target, ".", getpid(), ".", gettid(), ".part");
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (file < 0) return SystemFault("written");
  const absl::Cleanup tidy = [&] {
    close(file);
    unlink(draft.c_str());
  };
  if (!absent) std::filesystem::permissions(draft, before.permissions(), absent);

  gzFile stream = gzdopen(dup(file), compresses ? "wb" : "wbT");
  if (stream == nullptr) return SystemFault("written");
  const bool complete = gzfwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size();
  if (gzclose(stream) != Z_OK || !complete || fsync(file) != 0 ||
      std::rename(draft.c_str(), target.c_str()) != 0) {
    return SystemFault("written");
  }
  const std::filesystem::path folder = std::filesystem::path(target).parent_path() / ".";
  if (const int entry = open(folder.c_str(), O_RDONLY | O_CLOEXEC); entry >= 0) {
    fsync(entry);
    close(entry);
  }
  return std::nullopt;
}

FormatFault ReadWhole(const std::string& path, size_t most, std::string& bytes) {
  gzFile stream = gzopen(path.c_str(), "rbe");
  if (stream == nullptr) return SystemFault("read");
  const absl::Cleanup close_stream = [stream] { gzclose(stream); };
  std::string block(size_t{1} << 16, '\0');
  while (const size_t count = gzfread(block.data(), 1, block.size(), stream)) {
    bytes.append(block, 0, count);
    if (bytes.size() > most) return "is larger than the memory limit";
  }
  int status = Z_OK;
  gzerror(stream, &status);
  if (status == Z_ERRNO) return SystemFault("read");
  return status == Z_OK ? std::nullopt
                        : FormatFault("is damaged: its compressed data is cut or changed");
}

namespace {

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

Term Save(Machine& m, Space& space, const std::string& path) {
  const Term atoms = m.runtime.Get<Spaces>().Stored(m, space, m.NewVariable());
  if (atoms == kLeave) return kLeave;
  const bool binary = path.ends_with(".space") || path.ends_with(".space.gz");
  std::string bytes;
  FormatFault fault = binary ? WriteBinary(m, atoms, bytes) : WriteText(m, atoms, bytes);
  if (!fault) fault = WriteAtomically(path, bytes, path.ends_with(".gz"));
  return fault ? RaiseFault(m, path, *fault) : kTrue;
}

Term Restore(Machine& m, Space& space, const std::string& path) {
  std::string bytes;
  Term atoms = kNil;
  FormatFault fault = ReadWhole(path, m.runtime.options.limits.memory_bytes, bytes);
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
  for (const auto& [name, run] :
       {std::pair{"save-space!", &OnFile<Save>}, {"load-space!", OnFile<Restore>}}) {
    runtime.program.AddBuiltin({name, 2, run, Type::kBool, Effect::kIo, {}, {}, Capability::kFile});
  }
}

}  // namespace mj
