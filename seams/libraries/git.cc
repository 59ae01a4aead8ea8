// (git-import! URL [SCRIPT [FOLDER [COMMIT]]]): makes sure of a checkout, for `library` to look in.
#include <absl/strings/ascii.h>

#include "frontend/frontend.h"
#include "runtime/builtins/capabilities.h"
#include "seams/libraries/checkout.h"
#include "seams/libraries/natives.h"

namespace mj {
namespace {

namespace fs = std::filesystem;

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
  if (const auto fault = Checkout(url.text, script.text, folder, commit).Prepare()) {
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
