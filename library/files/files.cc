// lib_file. Files are UTF-8 text, and a path is taken from the working directory.
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8cpp/utf8/core.h>

#include <filesystem>

#include "library/files/install.h"
#include "runtime/base/whole_files.h"
#include "runtime/builtins/natives.h"
#include "runtime/execution/collector.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

namespace fs = std::filesystem;

Outcome RaiseFault(Machine& m, const std::string& path, const std::string& fault) {
  return m.Raise(Formal(m, "file_error", {m.String(path), m.String(fault)}),
                 "failed: `" + path + "` " + fault);
}

Outcome RaiseSystemFault(Machine& m, const std::string& path, const std::string& verb,
                         int cause = errno) {
  return RaiseFault(m, path, SystemFault(verb, cause));
}

Outcome CheckedText(Machine& m, const std::string& path, std::string_view bytes) {
  const auto* fault = utf8::find_invalid(bytes.begin(), bytes.end());
  if (fault == bytes.end()) return m.String(bytes);
  return RaiseFault(
      m, path, absl::StrCat("is not UTF-8 at line ", std::count(bytes.begin(), fault, '\n') + 1));
}

Outcome TextOfFile(Machine& m, const SystemText& path) {
  std::string bytes;
  if (const FileFault fault = ReadWhole(path.text, m.runtime.options.limits.memory_bytes, bytes)) {
    return RaiseFault(m, path.text, *fault);
  }
  const size_t mark = utf8::starts_with_bom(bytes.begin(), bytes.end()) ? 3 : 0;
  return CheckedText(m, path.text, std::string_view(bytes).substr(mark));
}

Outcome Lines(Machine& m, const SystemText& path) {
  const Outcome whole = TextOfFile(m, path);
  if (whole == kUnwind) return kUnwind;
  const absl::string_view text(StringValue(*whole).data(), StringValue(*whole).size());
  if (!CheckListSize(m, std::ranges::count(text, '\n'))) return kUnwind;
  std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (absl::string_view& line : lines) absl::ConsumeSuffix(&line, "\r");
  return StringList(m, lines);
}

Outcome SpaceOfLines(Machine& m, const SystemText& path) {
  const Outcome lines = Lines(m, path);
  Space* space = lines != kUnwind ? FreshSpace(m, "file-space!") : nullptr;
  if (space == nullptr) return kUnwind;
  int64_t number = 0;
  ForEachElement(*lines, [&](Term line) { space->Add(Formal(m, "line", {Int(++number), line})); });
  return space->name();
}

// Null with errno set.
std::FILE* OpenStream(const std::string& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) return nullptr;
  // If the process's own output goes to this file, two positions in it would overwrite each other.
  for (const int standard : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat own{};
    struct stat other{};
    if ((flags & O_ACCMODE) == O_WRONLY && (flags & O_APPEND) != 0 &&
        fstat(descriptor, &own) == 0 && fstat(standard, &other) == 0 && S_ISREG(own.st_mode) &&
        own.st_dev == other.st_dev && own.st_ino == other.st_ino) {
      dup3(standard, descriptor, O_CLOEXEC);
    }
  }
  const int direction = flags & O_ACCMODE;
  return fdopen(descriptor, direction == O_RDONLY ? "r" : direction == O_RDWR ? "r+" : "w");
}

// The value that `file-open!` answers. The collector closes one that the program has dropped.
class OpenFile final : public Handle {
 public:
  OpenFile(Machine& m, std::string name, int flags)
      : Handle(Word(m, "FileHandle"), BUFSIZ),
        path(std::move(name)),
        compresses((flags & O_APPEND) != 0 &&
                   ((flags & O_TRUNC) != 0 ? path.ends_with(".gz") : AppendsCompressed(path))),
        stream(OpenStream(path, flags)) {
    if (stream != nullptr) ++open_count;
  }
  ~OpenFile() override { Close(); }

  bool Close() {
    if (stream == nullptr) return true;
    --open_count;
    return std::fclose(std::exchange(stream, nullptr)) == 0;
  }

  std::string Print() const override { return absl::StrCat("<FileHandle ", serial, ">"); }

  // In all engines, since they share the process's descriptors.
  static inline std::atomic<size_t> open_count = 0;

  const std::string path;
  const bool compresses;
  std::FILE* stream;  // Null once it is closed.
};

// Nothing stays in a buffer, so a file that is never closed loses nothing.
Outcome Write(Machine& m, OpenFile& file, std::string_view text) {
  // The file may be the program's own output.
  std::fflush(m.runtime.options.output);
  // C wants a seek between reading and writing. A pipe refuses it, and does not need it.
  std::fseek(file.stream, 0, SEEK_CUR);
  const int descriptor = fileno(file.stream);
  const off_t size = file.compresses ? lseek(descriptor, 0, SEEK_END) : 0;
  const std::string packed = file.compresses ? Compressed(text) : "";
  const std::string_view bytes = file.compresses ? packed : text;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file.stream) == bytes.size() &&
      std::fflush(file.stream) == 0) {
    return kTrue;
  }
  const int cause = errno;
  // Half a member would make the whole file unreadable.
  if (file.compresses) std::ignore = ftruncate(descriptor, size);
  return RaiseSystemFault(m, file.path, "written", cause);
}

Outcome Append(Machine& m, const SystemText& path, std::string_view text) {
  OpenFile file(m, path.text, O_WRONLY | O_CREAT | O_APPEND);
  return file.stream != nullptr ? Write(m, file, text) : RaiseSystemFault(m, path.text, "written");
}

Outcome WriteFile(Machine& m, const SystemText& path, std::string_view text) {
  if (IsSpecialFile(path.text)) return Append(m, path, text);
  const FileFault fault = ReplaceWhole(path.text, text);
  return fault ? RaiseFault(m, path.text, *fault) : kTrue;
}

Outcome Delete(Machine& m, const SystemText& path) {
  const bool gone = unlink(path.text.c_str()) == 0 || errno == ENOENT;
  return gone ? kTrue : RaiseSystemFault(m, path.text, "deleted");
}

Outcome MakeFolder(Machine& m, const SystemText& path) {
  std::error_code failure;
  fs::create_directories(path.text, failure);
  return failure ? RaiseSystemFault(m, path.text, "made", failure.value()) : kTrue;
}

Outcome ListFolder(Machine& m, const SystemText& path) {
  std::error_code failure;
  std::vector<std::string> names;
  for (fs::directory_iterator at(path.text, failure), end; at != end; at.increment(failure)) {
    const std::string& name = names.emplace_back(at->path().filename());
    if (!utf8::is_valid(name.begin(), name.end())) {
      return RaiseFault(m, path.text, "holds a name that is not UTF-8");
    }
  }
  std::ranges::sort(names);
  return failure ? RaiseSystemFault(m, path.text, "listed", failure.value()) : StringList(m, names);
}

// Dropped files take little memory, so they must bring on collections of their own.
class OpenFiles final : public Extension {
 public:
  // Those that were dropped never hold more than a quarter of the descriptors that were free.
  bool AreTooMany() const {
    constexpr size_t kMostUsed = 4096;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const size_t free = limit.rlim_cur - std::min<size_t>(limit.rlim_cur, in_use_);
    return OpenFile::open_count > in_use_ + std::min(free, kMostUsed) / 4;
  }
  // The machine is at a safepoint. Returns false after raising.
  bool CloseDropped(Machine& m) {
    m.heap.full_at = 1;
    const bool fine = Collect(m);
    in_use_ = OpenFile::open_count;
    return fine;
  }
  Term Adopt(Machine& m, std::unique_ptr<OpenFile> file) {
    in_use_ = std::min<size_t>(in_use_, OpenFile::open_count);
    file->serial = ++opened_;
    return m.runtime.store.Adopt(std::move(file));
  }

 private:
  size_t in_use_ = 0;  // As the last collection found.
  uint64_t opened_ = 0;
};

Outcome Open(OpenFiles& files, Machine& m, const SystemText& path, std::string_view letters) {
  const auto has = [letters](char letter) {
    return letters.find(letter) != std::string_view::npos;
  };
  const bool writes = has('w') || has('a');
  if (letters.find_first_not_of("rwcat") != std::string_view::npos ||
      (!writes && (!has('r') || has('c') || has('t')))) {
    return RaiseDomainError(m, "file_mode", m.String(letters),
                            "needs the letter r, w or a, and takes c and t only with w or a");
  }
  const int direction = !writes ? O_RDONLY : has('r') ? O_RDWR : O_WRONLY;
  const int flags = (has('c') ? O_CREAT : 0) | (has('a') ? O_APPEND : 0) | (has('t') ? O_TRUNC : 0);

  if (files.AreTooMany()) {
    if (!m.at_safepoint) return m.Defer();
    if (!files.CloseDropped(m)) return kUnwind;
  }
  auto file = std::make_unique<OpenFile>(m, path.text, direction | flags);
  if (file->stream == nullptr) return RaiseSystemFault(m, path.text, "opened");
  return files.Adopt(m, std::move(file));
}

struct Opened {
  OpenFile* file = nullptr;
};

bool ReadArgument(Machine& m, Term given, int, Opened& out) {
  out.file = IsHandle(given) ? dynamic_cast<OpenFile*>(&Handle::Of(given)) : nullptr;
  if (out.file == nullptr || out.file->stream == nullptr) {
    m.Raise(Formal(m, "existence_error", {Word(m, "stream"), given}),
            "needs an open file, not " + Quoted(m, given));
    return false;
  }
  std::clearerr(out.file->stream);
  return true;
}

Outcome ReadCharacters(Machine& m, Opened opened, int64_t count) {
  std::FILE* stream = opened.file->stream;
  std::string bytes;
  for (int missing = 0; count > 0 || missing > 0;) {
    const int byte = getc_unlocked(stream);
    if (byte == EOF) break;
    if (missing > 0) {
      --missing;
    } else {
      --count;
      missing = std::max(std::countl_one(static_cast<uint8_t>(byte)) - 1, 0);
    }
    bytes += static_cast<char>(byte);
    if (!CheckTextSize(m, static_cast<double>(bytes.size()))) return kUnwind;
  }
  if (std::ferror(stream) != 0) return RaiseSystemFault(m, opened.file->path, "read");
  return CheckedText(m, opened.file->path, bytes);
}

Outcome ReadRest(Machine& m, Opened opened) { return ReadCharacters(m, opened, kMaxInt); }

Outcome WriteOpened(Machine& m, Opened opened, std::string_view text) {
  return Write(m, *opened.file, text);
}

Outcome Seek(Machine& m, Opened opened, int64_t offset) {
  const bool moved = std::fseek(opened.file->stream, offset, SEEK_SET) == 0;
  return moved ? kTrue : RaiseSystemFault(m, opened.file->path, "positioned");
}

Outcome Size(Machine& m, Opened opened) {
  struct stat status{};
  const bool known = fstat(fileno(opened.file->stream), &status) == 0;
  return known ? Int(status.st_size) : RaiseSystemFault(m, opened.file->path, "measured");
}

Outcome Close(Machine& m, Opened opened) {
  return opened.file->Close() ? kTrue : RaiseSystemFault(m, opened.file->path, "closed");
}

Builtin FileRow(std::string_view spelling) {
  return {.spelling = spelling, .effect = Effect::kIo, .needs = Capability::kFile};
}

Outcome DirExists(Machine&, SystemText path) {
  std::error_code ignored;
  return Bool(std::filesystem::is_directory(path.text, ignored));
}

}  // namespace

void InstallFiles(Seams& seams) {
  Program& program = seams.program;

  AddNative<TextOfFile>(program, FileRow("__read-file!"));
  AddNative<Lines>(program, FileRow("__file-lines!"));
  AddNative<SpaceOfLines>(program, FileRow("__file-space!"));
  AddNative<WriteFile>(program, FileRow("__write-file!"));
  AddNative<Append>(program, FileRow("__append-file!"));
  AddNative<Delete>(program, FileRow("__delete-file!"));
  AddNative<MakeFolder>(program, FileRow("__make-dir!"));
  AddNative<ListFolder>(program, FileRow("__list-dir!"));
  AddNative<Open>(program, seams.runtime.Add<OpenFiles>(), FileRow("__file-open!"));
  AddNative<ReadCharacters>(program, FileRow("__file-read-exact!"));
  AddNative<ReadRest>(program, FileRow("__file-read-to-string!"));
  AddNative<WriteOpened>(program, FileRow("__file-write!"));
  AddNative<Seek>(program, FileRow("__file-seek!"));
  AddNative<Size>(program, FileRow("__file-get-size!"));
  AddNative<Close>(program, FileRow("__file-close!"));
  AddNative<DirExists>(seams.program, {.spelling = "__dir-exists",
                                       .result = Type::kBool,
                                       .effect = Effect::kIo,
                                       .needs = Capability::kFile});
}

}  // namespace mj
