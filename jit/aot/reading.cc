#include "jit/aot/reading.h"

#include "runtime/builtins/builtins.h"
#include "runtime/execution/nested_query.h"

namespace mj::aot {
namespace {

namespace fs = std::filesystem;

fs::path OriginOf(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

// The way from the library's folder to a file.
std::string PathFrom(const std::string& folder, const fs::path& file) {
  if (file.string().starts_with(folder) && file.is_absolute() == folder.starts_with('/'))
    return file.string().substr(folder.size());
  const fs::path from = OriginOf(folder + ".");
  const fs::path to = OriginOf(file.parent_path() / ".");
  // A way that leads through the root would spell out the absolute path.
  const bool related = std::mismatch(from.begin(), from.end(), to.begin(), to.end()).first !=
                       std::next(from.begin());
  return (related ? to.lexically_relative(from) : fs::path(PathKey(to.string()))) / file.filename();
}

// Does the form change how later text is found, read or lowered?
bool Declares(Machine& m, const Terms& parts) {
  constexpr std::array<std::string_view, 6> kDeclaring{
      "git-import!",     "add-translator-rule!", "remove-translator-rule!",
      "register-token!", "unregister-token!",    "add-pattern-modifier!"};
  const std::string_view head = WordOf(m, parts[0]);
  if (head != "add-atom") return std::ranges::count(kDeclaring, head) != 0;
  Terms declaration;
  return parts.size() == 3 && parts[1] == sym::kSelf &&
         (Program::IsEquation(parts[2]) || IsForm(parts[2], sym::kColon, 3, declaration));
}

// Other files, such as plugins, are imported from the disk when the library is.
bool IsText(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && path.extension() == ".metta";
}

}  // namespace

std::error_code Reading::Start(Machine& m, const std::string& path) {
  frontend_.loader.admits_form = std::bind_front(&Reading::Admits, this, std::ref(m));
  frontend_.importer.on_import.Add(std::bind_front(&Reading::NoteImport, this));
  folder_ = fs::path(path).remove_filename();
  return AddFile(path);
}

bool Reading::Admits(Machine& m, Scope scope, Term form, Location where) {
  const Terms parts = PartsOf(form);
  library_.clear();
  if (parts.size() == 3 && WordOf(m, parts[0]) == "import!") {
    if (Terms call; IsForm(parts[2], sym::kLibrary, 2, call))
      library_ = TextOf(runtime_.symbols, call[1]).value_or("");
    return true;
  }
  if (scope.library) return true;
  const bool declares = !parts.empty() && Declares(m, parts);
  Function& function = FormFunction(runtime_, scope, form, where);
  if (!declares) forms.push_back(&function);
  // It may fail for want of a form that was not run. That costs speed only, as it runs at load too.
  if (declares) FirstAnswer(m, function, {});
  return false;
}

Term Reading::NoteImport(Machine&, const Importer::Request& request) {
  if (!request.found || !IsText(*request.found) || request.importer == 0) return kNone;
  const size_t importer = IndexOf(frontend_.sources[request.importer].name());
  if (importer == bundle.files.size()) return kNone;
  const size_t file = IndexOf(*request.found);
  // The import itself reports a file that cannot be read.
  if (file == bundle.files.size() && AddFile(*request.found)) return kNone;
  bundle.imports.push_back({importer, file, strings_.emplace_back(PathKey(request.name)),
                            strings_.emplace_back(std::exchange(library_, {}))});
  return kNone;
}

size_t Reading::IndexOf(const fs::path& path) const {
  return std::ranges::find(origins_, OriginOf(path)) - origins_.begin();
}

std::string Reading::PathInLibrary(const std::string& source) const {
  const size_t file = IndexOf(source);
  return file < bundle.files.size() ? fs::path(bundle.files[file].path)
                                    : fs::path(source).filename();
}

std::error_code Reading::AddFile(const fs::path& path) {
  Source source(path);
  if (const std::error_code failure = source.Open()) return failure;
  const fs::path& origin = origins_.emplace_back(OriginOf(path));
  bundle.files.push_back({strings_.emplace_back(PathFrom(folder_, path)),
                          strings_.emplace_back(PathKey(origin.string())),
                          strings_.emplace_back(source.text())});
  return {};
}

void Reading::Trace(Marker& marker) const {
  for (const Function* form : forms) marker.Mark(form);
}

}  // namespace mj::aot
