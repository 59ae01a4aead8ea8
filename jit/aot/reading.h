// Loads a library as far as compiling it needs, and keeps the files that it is made of.
#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "frontend/driver/frontend.h"
#include "jit/aot/bundle.h"

namespace mj::aot {

class Reading final : public Extension {
 public:
  explicit Reading(Frontend& frontend) : frontend_(frontend), runtime_(frontend.runtime) {}

  // Call it before the file is loaded. Returns why the file cannot be read, or nothing.
  std::error_code Start(Machine& m, const std::string& path);
  // What the library calls a source that it holds. Any other keeps only its file name.
  std::string PathInLibrary(const std::string& source) const;
  void Trace(Marker& marker) const override;

  Bundle bundle;
  std::vector<Function*> forms;  // The `!` forms that have not been run.

 private:
  bool Admits(Machine& m, Scope scope, Term form, Location where);
  Term NoteImport(Machine& m, const Importer::Request& request);
  size_t IndexOf(const std::filesystem::path& path) const;
  std::error_code AddFile(const std::filesystem::path& path);

  Frontend& frontend_;
  Runtime& runtime_;
  std::string folder_;   // Of the library's own file, as it was spelled.
  std::string library_;  // NAME, while an import of (library NAME) is starting.
  std::vector<std::filesystem::path> origins_;  // Of each file.
  std::deque<std::string> strings_;
};

}  // namespace mj::aot
