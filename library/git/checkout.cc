#include "library/git/checkout.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <re2/re2.h>
#include <sys/file.h>
#include <unistd.h>

#include "runtime/base/process.h"
#include "runtime/base/whole_files.h"

namespace mj {
namespace {

namespace fs = std::filesystem;
using Fault = Checkout::Fault;

// Notes that are kept in a checkout's git folder.
constexpr const char* kOriginNote = "metta-origin";    // The URL that git-import! cloned.
constexpr const char* kUnbuiltNote = "metta-unbuilt";  // Its script has yet to run to the end.
constexpr const char* kBuiltNote = "metta-built";      // What the script changed in tracked files.

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// Empty if it cannot be read.
std::string ContentOf(const fs::path& file) {
  std::string text;
  return ReadWhole(file, SIZE_MAX, text) ? "" : text;
}

// In a submodule or a linked work tree, `.git` is a file that names the git folder.
fs::path NotePath(const fs::path& checkout, const char* note) {
  constexpr std::string_view kPointer = "gitdir: ";
  std::string pointer = ContentOf(checkout / ".git");
  absl::StripTrailingAsciiWhitespace(&pointer);
  return checkout / (pointer.starts_with(kPointer) ? pointer.substr(kPointer.size()) : ".git") /
         note;
}

Fault WriteNote(const fs::path& checkout, const char* note, std::string_view text) {
  const fs::path path = NotePath(checkout, note);
  const FileFault fault = ReplaceWhole(path, text);
  return fault ? Fault("failed: `" + path.string() + "` " + *fault) : std::nullopt;
}

std::string WithoutSuffixes(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  if (url.ends_with(".git")) url.resize(url.size() - std::string_view(".git").size());
  while (url.ends_with('/')) url.pop_back();
  return url;
}

// As in git, it is a path unless a colon comes before any slash.
bool IsPath(const std::string& url) { return url.find(':') >= url.find('/'); }

// The same for every way to write a repository's address: by https or ssh, as a path or a file URL.
std::string Identity(std::string url) {
  constexpr std::string_view kFileScheme = "file://";
  if (url.starts_with(kFileScheme)) url.erase(0, kFileScheme.size());
  std::error_code ignored;
  if (IsPath(url))
    return WithoutSuffixes(fs::weakly_canonical(fs::absolute(url, ignored), ignored));
  std::string host;
  std::string path;
  static const LazyRE2 kRemote = {R"((?:\w[\w+.-]*://)?(?:[^/]*@)?([^/:]+)[:/]+(.*))"};
  if (!RE2::FullMatch(url, *kRemote, &host, &path)) return url;
  return absl::AsciiStrToLower(host) + "/" + WithoutSuffixes(path);
}

// A URL to keep and to show: it holds no password, and means the same in any working directory.
std::string Lasting(std::string url) {
  std::error_code ignored;
  if (IsPath(url)) return fs::absolute(url, ignored);
  static const LazyRE2 kCredentials = {R"(^(https?://)[^/]*@)"};
  RE2::Replace(&url, *kCredentials, R"(\1)");
  return url;
}

ProcessResult Git(const fs::path& where, std::vector<std::string> words) {
  words.insert(words.begin(), {"git", "-c", "protocol.ext.allow=never"});
  return RunProcess(where, std::move(words), {"LC_ALL=C"});
}

// Untracked files, such as those that a script makes, are no edits. Git refuses to overwrite one.
ProcessResult Edits(const fs::path& checkout) {
  return Git(checkout, {"diff-index", "--patch", "--binary", "HEAD", "--"});
}

}  // namespace

std::string RepositoryName(const std::string& url) {
  const std::string stem = WithoutSuffixes(url);
  return stem.substr(stem.find_last_of("/:") + 1);
}

Fault Checkout::Prepare() const {
  const fs::path parent = folder_.parent_path();
  std::error_code failure;
  fs::create_directories(parent, failure);
  if (failure) return "failed: `" + parent.string() + "` " + SystemFault("made", failure.value());
  // Programs that start together, as tests do, take turns.
  const int lock = open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const absl::Cleanup unlock = [lock] { close(lock); };
  TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));

  const bool is_new = !Exists(folder_);
  if (Fault fault = is_new ? Clone() : Reuse()) return fault;
  Fault fault = Build();
  if (fault && is_new) fs::remove_all(folder_, failure);
  return fault;
}

// The folder appears whole or not at all.
Fault Checkout::Clone() const {
  const fs::path draft = folder_.parent_path() / ("." + folder_.filename().string() + ".part");
  std::error_code failure;
  fs::remove_all(draft, failure);
  const absl::Cleanup tidy = [&] { fs::remove_all(draft, failure); };
  const auto clone = [&](const char* how) {
    return Git(".", {"clone", "--quiet", "--origin=origin", how, "--", url_, draft});
  };
  ProcessResult cloned = clone(commit_.empty() ? "--depth=1" : "--no-checkout");
  // A plain web server can only give the whole history.
  if (!cloned.succeeded && cloned.errors.find("not support shallow") != std::string::npos) {
    cloned = clone("--single-branch");
  }
  if (!cloned.succeeded) return "cannot clone `" + url_ + "`: " + cloned.Summary();
  if (Fault fault = commit_.empty() ? Fault() : CheckOut(draft, "origin")) return fault;
  if (Fault fault = WriteNote(draft, kOriginNote, Lasting(url_))) return fault;
  if (Fault fault = script_.empty() ? Fault() : WriteNote(draft, kUnbuiltNote, "")) return fault;
  fs::rename(draft, folder_, failure);
  return failure ? Fault("failed: " + Shown() + " " + SystemFault("made", failure.value()))
                 : Fault();
}

Fault Checkout::Reuse() const {
  std::error_code ignored;
  if (!fs::is_directory(folder_, ignored)) return "finds a file in the place of " + Shown();
  // A folder without the note is one that the user has put there.
  const std::string origin = ContentOf(NotePath(folder_, kOriginNote));
  if (!origin.empty() && Identity(origin) != Identity(url_)) {
    return "will not use " + Shown() + ", which is a checkout of `" + origin + "`, for `" +
           Lasting(url_) + "`; delete it, or give another folder";
  }
  return commit_.empty() ? Fault() : Pin();
}

Fault Checkout::Pin() const {
  // Git itself would go on to a repository further up.
  if (!Exists(folder_ / ".git")) return "cannot pin " + Shown() + ", which is not a git checkout";
  const ProcessResult head = Git(folder_, {"--git-dir=.git", "rev-parse", "HEAD"});
  const ProcessResult edits = head.succeeded ? Edits(folder_) : head;
  if (!edits.succeeded) return "cannot read " + Shown() + ": " + edits.Summary();
  const bool stays = head.output == commit_;
  if (edits.output.empty()) return stays ? Fault() : Move();
  if (stays && edits.output == ContentOf(NotePath(folder_, kBuiltNote))) return std::nullopt;
  return "will not use " + Shown() + " as commit " + commit_ + ", since it has changes: " +
         Git(folder_, {"status", "--porcelain", "--untracked-files=no"}).Summary();
}

Fault Checkout::Move() const {
  std::string remote;
  std::string other_url;
  const ProcessResult remotes = Git(folder_, {"remote"});
  for (const absl::string_view name : absl::StrSplit(remotes.output, '\n', absl::SkipEmpty())) {
    other_url = Git(folder_, {"config", "remote." + std::string(name) + ".url"}).output;
    if (Identity(other_url) == Identity(url_)) remote = std::string(name);
  }
  if (remote.empty()) {
    return "will not move " + Shown() + ", which is a checkout of `" + Lasting(other_url) +
           "`, to a commit of `" + Lasting(url_) + "`";
  }
  if (Git(folder_, {"for-each-ref", "--count=1", "--contains=HEAD"}).output.empty()) {
    return "will not move " + Shown() + ", since no branch holds the commits that it is at; keep " +
           "them with `git branch NAME` there";
  }
  return CheckOut(folder_, remote);
}

Fault Checkout::CheckOut(const fs::path& checkout, const std::string& remote) const {
  const auto has_commit = [&] {
    return Git(checkout, {"cat-file", "-e", commit_ + "^{commit}"}).succeeded;
  };
  ProcessResult last;
  // Some servers give only what a branch or a tag leads to.
  if (!has_commit()) last = Git(checkout, {"fetch", "--quiet", "--", remote, commit_});
  if (!has_commit()) Git(checkout, {"fetch", "--quiet", "--tags", "--", remote});
  if (!has_commit()) return "finds no commit " + commit_ + " in `" + url_ + "`: " + last.Summary();
  if (Fault fault = script_.empty() ? Fault() : WriteNote(checkout, kUnbuiltNote, "")) return fault;
  // A commit that was fetched by its name would otherwise look like the user's own.
  Git(checkout, {"update-ref", "refs/metta/" + commit_, commit_});
  last = Git(checkout, {"checkout", "--quiet", "--detach", commit_, "--"});
  return last.succeeded ? Fault() : "cannot check out " + commit_ + ": " + last.Summary();
}

Fault Checkout::Build() const {
  const fs::path unbuilt = NotePath(folder_, kUnbuiltNote);
  if (script_.empty() || !Exists(unbuilt)) return std::nullopt;
  const ProcessResult built = RunProcess(folder_, {"sh", "--", script_});
  if (Fault fault = WriteNote(folder_, kBuiltNote, Edits(folder_).output)) return fault;
  if (!built.succeeded) return "ran `" + script_ + "`, which failed: " + built.Summary();
  unlink(unbuilt.c_str());
  return std::nullopt;
}

}  // namespace mj
