// lib_file. Files are UTF-8 text, and a path is taken from the working directory.
#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8cpp/utf8/core.h>

#include <filesystem>

#include "seams/libraries/natives.h"
#include "seams/spaces/formats.h"

namespace mj {
namespace {

namespace fs = std::filesystem;

Term RaiseFault(Machine& m, const std::string& path, const std::string& fault) {
  return m.Raise(Formal(m, "file_error", {m.String(path), m.String(fault)}),
                 "failed: `" + path + "` " + fault);
}

Term RaiseSystemFault(Machine& m, const std::string& path, const std::string& verb,
                      std::error_code cause = {errno, std::generic_category()}) {
  return RaiseFault(m, path, "cannot be " + verb + ": " + cause.message());
}

Term CheckedText(Machine& m, const std::string& path, std::string_view bytes) {
  const auto* fault = utf8::find_invalid(bytes.begin(), bytes.end());
  if (fault == bytes.end()) return m.String(bytes);
  return RaiseFault(
      m, path, absl::StrCat("is not UTF-8 at line ", std::count(bytes.begin(), fault, '\n') + 1));
}

Term ReadFile(Machine& m, const SystemText& path) {
  std::string bytes;
  if (const FormatFault fault =
          ReadWhole(path.text, m.runtime.options.limits.memory_bytes, bytes)) {
    return RaiseFault(m, path.text, *fault);
  }
  const size_t mark = utf8::starts_with_bom(bytes.begin(), bytes.end()) ? 3 : 0;
  return CheckedText(m, path.text, std::string_view(bytes).substr(mark));
}

Term Lines(Machine& m, const SystemText& path) {
  const Term whole = ReadFile(m, path);
  if (whole == kLeave) return kLeave;
  const absl::string_view text(StringValue(whole).data(), StringValue(whole).size());
  std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (absl::string_view& line : lines) absl::ConsumeSuffix(&line, "\r");
  return StringList(m, lines);
}

Term SpaceOfLines(Machine& m, const SystemText& path) {
  const Term lines = Lines(m, path);
  Space* space = lines != kLeave ? FreshSpace(m, "file-space!") : nullptr;
  if (space == nullptr) return kLeave;
  int64_t number = 0;
  ForEachElement(lines, [&](Term line) { space->Add(Formal(m, "line", {Int(++number), line})); });
  return space->name();
}

struct OpenFile {
  std::string path;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream{nullptr, std::fclose};
};

// Nothing stays in a buffer, so a file that is never closed loses nothing.
Term Write(Machine& m, OpenFile* file, std::string_view text) {
  std::FILE* stream = file->stream.get();
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
  return written ? kTrue : RaiseSystemFault(m, file->path, "written");
}

Term Append(Machine& m, const SystemText& path, std::string_view text) {
  OpenFile file{path.text};
  file.stream.reset(std::fopen(path.text.c_str(), "ae"));
  if (file.stream == nullptr) return RaiseSystemFault(m, path.text, "written");
  // The file may be the program's own output.
  std::fflush(m.runtime.options.output);
  return Write(m, &file, text);
}

Term WriteFile(Machine& m, const SystemText& path, std::string_view text) {
  std::error_code failure;
  const fs::file_status before = fs::status(path.text, failure);
  // A device or a pipe is written to as it is.
  if (fs::exists(before) && (!fs::is_regular_file(before) || path.text.starts_with("/dev/")))
    return Append(m, path, text);
  const FormatFault fault = WriteAtomically(path.text, text, /*compresses=*/false);
  return fault ? RaiseFault(m, path.text, *fault) : kTrue;
}

Term Delete(Machine& m, const SystemText& path) {
  const bool gone = unlink(path.text.c_str()) == 0 || errno == ENOENT;
  return gone ? kTrue : RaiseSystemFault(m, path.text, "deleted");
}

Term MakeFolder(Machine& m, const SystemText& path) {
  std::error_code failure;
  fs::create_directories(path.text, failure);
  return failure ? RaiseSystemFault(m, path.text, "made", failure) : kTrue;
}

Term ListFolder(Machine& m, const SystemText& path) {
  std::error_code failure;
  std::vector<std::string> names;
  for (fs::directory_iterator at(path.text, failure), end; at != end; at.increment(failure)) {
    const std::string& name = names.emplace_back(at->path().filename());
    if (!utf8::is_valid(name.begin(), name.end())) {
      return RaiseFault(m, path.text, "holds a name that is not UTF-8");
    }
  }
  std::ranges::sort(names);
  return failure ? RaiseSystemFault(m, path.text, "listed", failure) : StringList(m, names);
}

// A number is never used twice, so a stale one cannot reach another file.
struct OpenFiles final : Extension {
  explicit OpenFiles(Runtime&) {}
  absl::flat_hash_map<Term, OpenFile> by_number;
  int64_t opened = 0;
};

Term Open(Machine& m, const SystemText& path, std::string_view letters) {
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
  const int descriptor = open(path.text.c_str(), direction | flags | O_CLOEXEC, 0666);
  if (descriptor < 0) return RaiseSystemFault(m, path.text, "opened");
  OpenFile file{path.text};
  file.stream.reset(fdopen(descriptor, !writes ? "r" : has('r') ? "r+" : "w"));
  OpenFiles& files = m.runtime.Get<OpenFiles>();
  return files.by_number.emplace(Int(++files.opened), std::move(file)).first->first;
}

struct Opened {
  OpenFile* file = nullptr;
};

bool ReadArgument(Machine& m, Term given, int, Opened& out) {
  auto& files = m.runtime.Get<OpenFiles>().by_number;
  const auto found = files.find(given);
  if (found == files.end()) {
    m.Raise(Formal(m, "existence_error", {Word(m, "stream"), given}),
            "needs an open file, not " + Quoted(m, given));
    return false;
  }
  out.file = &found->second;
  std::clearerr(out.file->stream.get());
  return true;
}

Term ReadCharacters(Machine& m, Opened opened, int64_t count) {
  std::FILE* stream = opened.file->stream.get();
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
    if (!CheckTextSize(m, static_cast<double>(bytes.size()))) return kLeave;
  }
  if (std::ferror(stream) != 0) return RaiseSystemFault(m, opened.file->path, "read");
  return CheckedText(m, opened.file->path, bytes);
}

Term ReadRest(Machine& m, Opened opened) { return ReadCharacters(m, opened, kMaxInt); }

Term WriteOpened(Machine& m, Opened opened, std::string_view text) {
  // C wants a seek between reading and writing. A pipe refuses it, and does not need it.
  std::fseek(opened.file->stream.get(), 0, SEEK_CUR);
  return Write(m, opened.file, text);
}

Term Seek(Machine& m, Opened opened, int64_t offset) {
  const bool moved = std::fseek(opened.file->stream.get(), offset, SEEK_SET) == 0;
  return moved ? kTrue : RaiseSystemFault(m, opened.file->path, "positioned");
}

Term Size(Machine& m, Opened opened) {
  struct stat status{};
  const bool known = fstat(fileno(opened.file->stream.get()), &status) == 0;
  return known ? Int(status.st_size) : RaiseSystemFault(m, opened.file->path, "measured");
}

Term Close(Machine& m, Term number) {
  Opened opened;
  if (!ReadArgument(m, number, 1, opened)) return kLeave;
  const bool closed = std::fclose(opened.file->stream.release()) == 0;
  const Term result = closed ? kTrue : RaiseSystemFault(m, opened.file->path, "closed");
  m.runtime.Get<OpenFiles>().by_number.erase(number);
  return result;
}

template <auto kFunction>
void AddFileNative(Runtime& runtime, std::string_view spelling) {
  AddNative<kFunction>(runtime, spelling, Effect::kIo, Capability::kFile);
}

}  // namespace

void AddFileNatives(Runtime& runtime) {
  AddFileNative<ReadFile>(runtime, "__read-file!");
  AddFileNative<Lines>(runtime, "__file-lines!");
  AddFileNative<SpaceOfLines>(runtime, "__file-space!");
  AddFileNative<WriteFile>(runtime, "__write-file!");
  AddFileNative<Append>(runtime, "__append-file!");
  AddFileNative<Delete>(runtime, "__delete-file!");
  AddFileNative<MakeFolder>(runtime, "__make-dir!");
  AddFileNative<ListFolder>(runtime, "__list-dir!");
  AddFileNative<Open>(runtime, "__file-open!");
  AddFileNative<ReadCharacters>(runtime, "__file-read-exact!");
  AddFileNative<ReadRest>(runtime, "__file-read-to-string!");
  AddFileNative<WriteOpened>(runtime, "__file-write!");
  AddFileNative<Seek>(runtime, "__file-seek!");
  AddFileNative<Size>(runtime, "__file-get-size!");
  AddFileNative<Close>(runtime, "__file-close!");
}

}  // namespace mj
