// (git-import! URL [SCRIPT [FOLDER [COMMIT]]]): makes sure of a checkout, for `library` to look in.
#include <absl/strings/ascii.h>

#include "library/git/checkout.h"
#include "library/git/install.h"
#include "runtime/builtins/capabilities.h"
#include "runtime/builtins/natives.h"

namespace mj {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUsualFolder = "./repos";

Outcome Import(Importer& importer, Machine& m, const SystemText& url, const SystemText& script,
               const SystemText& parent, const std::string& commit) {
  if (!script.text.empty() && !Permits(m, Capability::kProcess, "git-import!")) return kUnwind;
  if (parent.text != kUsualFolder && !Permits(m, Capability::kFile, "git-import!")) return kUnwind;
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
  auto& aliases = importer.library_aliases;
  const std::pair alias(name, folder.string());
  std::erase(aliases, alias);
  aliases.insert(aliases.begin(), alias);
  return kTrue;
}

Outcome ImportPinned(Importer& importer, Machine& m, const SystemText& url,
                     const SystemText& script, const SystemText& parent, std::string_view given) {
  constexpr size_t kDigits = 40;
  const std::string commit = absl::AsciiStrToLower(std::string(given));
  if (commit.size() != kDigits || !std::ranges::all_of(commit, absl::ascii_isxdigit)) {
    return RaiseDomainError(m, "full_git_commit_sha", m.String(given),
                            "needs all 40 hexadecimal digits of a commit, not `" + commit + "`");
  }
  return Import(importer, m, url, script, parent, commit);
}

Outcome ImportInto(Importer& importer, Machine& m, const SystemText& url, const SystemText& script,
                   const SystemText& parent) {
  return Import(importer, m, url, script, parent, "");
}
Outcome ImportAndBuild(Importer& importer, Machine& m, const SystemText& url,
                       const SystemText& script) {
  return ImportInto(importer, m, url, script, {kUsualFolder});
}
Outcome ImportPlainly(Importer& importer, Machine& m, const SystemText& url) {
  return ImportAndBuild(importer, m, url, {});
}

}  // namespace

void InstallGit(Seams& seams) {
  Program& program = seams.program;
  const Builtin row{
      .spelling = "git-import!", .effect = Effect::kIo, .needs = Capability::kNetwork};

  AddNative<ImportPlainly>(program, seams.frontend.importer, row);
  AddNative<ImportAndBuild>(program, seams.frontend.importer, row);
  AddNative<ImportInto>(program, seams.frontend.importer, row);
  AddNative<ImportPinned>(program, seams.frontend.importer, row);
}

}  // namespace mj
