// (git-import! URL [SCRIPT [FOLDER [COMMIT]]]): makes sure of a checkout, for `library` to look in.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "frontend/frontend.h"
#include "runtime/builtins/capabilities.h"
#include "seams/libraries/natives.h"
#include "seams/libraries/process.h"

namespace mj {
namespace {

namespace fs = std::filesystem;

// What went wrong, as the rest of a sentence that starts with the operation.
using Fault = std::optional<std::string>;

std::string WithoutSuffixes(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  if (url.ends_with(".git")) url.resize(url.size() - std::string_view(".git").size());
  while (url.ends_with('/')) url.pop_back();
  return url;
}

std::string RepositoryName(const std::string& url) {
  const std::string stem = WithoutSuffixes(url);
  return stem.substr(stem.find_last_of("/:") + 1);
}

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// Whatever a program gives stands after `--`, or is checked to be a commit's hexadecimal name.
class Checkout {
 public:
  Checkout(std::string url, std::string script, fs::path folder, std::string commit)
      : url_(std::move(url)),
        script_(std::move(script)),
        folder_(std::move(folder)),
        commit_(std::move(commit)) {}

  Fault Prepare() const {
    const fs::path parent = folder_.parent_path();
    std::error_code failure;
    fs::create_directories(parent, failure);
    if (failure) return "cannot make `" + parent.string() + "`: " + failure.message();
    // Programs that start together, as tests do, take turns.
    const int lock = open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const absl::Cleanup unlock = [lock] { close(lock); };
    TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));

    const bool is_new = !Exists(folder_);
    if (Fault fault = is_new ? Clone() : MoveToCommit()) return fault;
    Fault fault = Build();
    if (fault && is_new) fs::remove_all(folder_, failure);
    return fault;
  }

 private:
  static Outcome Git(const fs::path& where, std::vector<std::string> words) {
    words.insert(words.begin(), {"git", "-c", "protocol.ext.allow=never"});
    return RunProcess(where, std::move(words));
  }

  // This file stands from before the checkout changes until its script has run to the end.
  static fs::path UnbuiltMark(const fs::path& checkout) { return checkout / ".git/metta-unbuilt"; }
  void MarkUnbuilt(const fs::path& checkout) const {
    if (!script_.empty()) std::ofstream(UnbuiltMark(checkout)).flush();
  }

  // The folder appears whole or not at all.
  Fault Clone() const {
    const fs::path draft = folder_.parent_path() / ("." + folder_.filename().string() + ".part");
    std::error_code failure;
    fs::remove_all(draft, failure);
    const absl::Cleanup tidy = [&] { fs::remove_all(draft, failure); };
    const Outcome cloned = Git(
        ".",
        {"clone", "--quiet", commit_.empty() ? "--depth=1" : "--no-checkout", "--", url_, draft});
    if (!cloned.succeeded) return "cannot clone `" + url_ + "`: " + cloned.output;
    if (Fault fault = commit_.empty() ? Fault() : CheckOut(draft)) return fault;
    MarkUnbuilt(draft);
    fs::rename(draft, folder_, failure);
    return failure ? Fault("cannot make `" + folder_.string() + "`: " + failure.message())
                   : Fault();
  }

  Fault CheckOut(const fs::path& checkout) const {
    const auto has_commit = [&] {
      return Git(checkout, {"cat-file", "-e", commit_ + "^{commit}"}).succeeded;
    };
    Outcome last;
    // Some servers give only what a branch or a tag leads to.
    if (!has_commit()) last = Git(checkout, {"fetch", "--quiet", "origin", commit_});
    if (!has_commit()) Git(checkout, {"fetch", "--quiet", "--tags", "origin"});
    if (!has_commit()) return "finds no commit " + commit_ + " in `" + url_ + "`: " + last.output;
    MarkUnbuilt(checkout);
    last = Git(checkout, {"checkout", "--quiet", "--detach", commit_, "--"});
    return last.succeeded ? Fault() : "cannot check out " + commit_ + ": " + last.output;
  }

  Fault MoveToCommit() const {
    const std::string shown = "`" + folder_.string() + "`";
    std::error_code ignored;
    if (!fs::is_directory(folder_, ignored)) return "finds a file in the place of " + shown;
    if (commit_.empty()) return std::nullopt;
    // Git itself would go on to a repository further up.
    if (!Exists(folder_ / ".git")) return "cannot pin " + shown + ", which is not a git checkout";
    const Outcome head = Git(folder_, {"--git-dir=.git", "rev-parse", "HEAD"});
    if (!head.succeeded) return "cannot read " + shown + ": " + head.output;
    if (head.output == commit_) return std::nullopt;
    const std::string origin = Git(folder_, {"config", "remote.origin.url"}).output;
    if (WithoutSuffixes(origin) != WithoutSuffixes(url_) &&
        !fs::equivalent(origin, url_, ignored)) {
      return "will not change " + shown + ", which is a checkout of `" + origin + "`";
    }
    // Untracked files, such as those that the script made, stay. Git refuses to overwrite one.
    const Outcome changes = Git(folder_, {"status", "--porcelain", "--untracked-files=no"});
    if (!changes.succeeded || !changes.output.empty()) {
      return "will not move " + shown +
             " to another commit, since it has changes: " + changes.output;
    }
    return CheckOut(folder_);
  }

  Fault Build() const {
    if (script_.empty() || !Exists(UnbuiltMark(folder_))) return std::nullopt;
    const Outcome built = RunProcess(folder_, {"sh", "--", script_});
    if (!built.succeeded) return "ran `" + script_ + "`, which failed: " + built.output;
    unlink(UnbuiltMark(folder_).c_str());
    return std::nullopt;
  }

  const std::string url_;
  const std::string script_;
  const fs::path folder_;
  const std::string commit_;
};

constexpr const char* kUsualFolder = "./repos";

Term Import(Machine& m, const SystemText& url, const SystemText& script, const SystemText& parent,
            const std::string& commit) {
  if (!script.text.empty() && !Permits(m, Capability::kProcess, "git-import!")) return kLeave;
  if (parent.text != kUsualFolder && !Permits(m, Capability::kFile, "git-import!")) return kLeave;
  const std::string name = RepositoryName(url.text);
  if (name.empty() || name == "." || name == ".." || url.text.starts_with('-')) {
    return RaiseDomainError(m, "git_url", m.String(url.text),
                            "needs the address of a repository, not `" + url.text + "`");
  }
  std::error_code ignored;
  const fs::path folder = fs::absolute(fs::path(parent.text) / name, ignored).lexically_normal();
  if (const Fault fault = Checkout(url.text, script.text, folder, commit).Prepare()) {
    return m.Raise(Formal(m, "git_error", {m.String(url.text), m.String(*fault)}), *fault);
  }
  auto& aliases = Frontend::Of(m).library_aliases;
  const std::pair alias(name, folder.string());
  std::erase(aliases, alias);
  aliases.insert(aliases.begin(), alias);
  return kTrue;
}

Term ImportPinned(Machine& m, const SystemText& url, const SystemText& script,
                  const SystemText& parent, std::string_view given) {
  constexpr size_t kDigits = 40;
  const std::string commit = absl::AsciiStrToLower(std::string(given));
  if (commit.size() != kDigits || !std::ranges::all_of(commit, absl::ascii_isxdigit)) {
    return RaiseDomainError(m, "full_git_commit_sha", m.String(given),
                            "needs all 40 hexadecimal digits of a commit, not `" + commit + "`");
  }
  return Import(m, url, script, parent, commit);
}

Term ImportInto(Machine& m, const SystemText& url, const SystemText& script,
                const SystemText& parent) {
  return Import(m, url, script, parent, "");
}
Term ImportAndBuild(Machine& m, const SystemText& url, const SystemText& script) {
  return ImportInto(m, url, script, {kUsualFolder});
}
Term ImportPlainly(Machine& m, const SystemText& url) { return ImportAndBuild(m, url, {}); }

}  // namespace

void AddGitImport(Runtime& runtime) {
  AddNative<ImportPlainly>(runtime, "git-import!", Effect::kIo, Capability::kNetwork);
  AddNative<ImportAndBuild>(runtime, "git-import!", Effect::kIo, Capability::kNetwork);
  AddNative<ImportInto>(runtime, "git-import!", Effect::kIo, Capability::kNetwork);
  AddNative<ImportPinned>(runtime, "git-import!", Effect::kIo, Capability::kNetwork);
}

}  // namespace mj
