// `import!` and `library`: finding the file that a name means, and loading it once.
#pragma once

#include <filesystem>

#include "frontend/loader/loader.h"
#include "frontend/reader/shipped.h"

namespace mj {

class Importer {
 public:
  using Found = std::optional<std::filesystem::path>;
  struct Request {
    Space& space;
    uint32_t importer;  // The source that is being loaded, or zero.
    const std::string& name;
    const Found& found;
  };

  // Adds the builtins.
  Importer(Runtime& runtime, Sources& sources, Loader& loader, const ShippedFiles& shipped);

  // The absolute path of a folder that is looked for as an imported file is.
  Found FindFolder(const std::string& name) const;

  std::vector<std::pair<std::string, std::string>> library_aliases;  // Each with its folder.

  // The libraries whose files in PeTTa's tree call into its engine, so that ours load in their
  // place.
  std::vector<std::string_view> always_shipped;

  // In these, the first handler that does not answer kNone has given the builtin's answer.
  // Sees every import, and may supply a file that is not on the disk.
  Handlers<Outcome(Machine&, const Request&)> on_import;
  // Takes a file that is not MeTTa text.
  Handlers<Outcome(Machine&, Space&, const std::string& path)> other_formats;
  // Finds a library that is neither shipped nor in a folder of the path.
  Handlers<Outcome(Machine&, const std::string& name)> other_libraries;

 private:
  std::vector<std::filesystem::path> NearbyFolders() const;
  Outcome Library(Machine& m, const Term* args);
  Outcome AliasedLibrary(Machine& m, const Term* args);
  Outcome ImportFile(Machine& m, const Term* args);

  Outcome Import(Machine& m, Space& space, const std::string& name);
  Outcome ImportFound(Machine& m, Space& space, const std::string& name, Found path);
  // The file of that name beside the source that is being loaded, beside the entry file, or in the
  // working directory.
  Found FindNearby(const std::string& name) const;
  Found Shipped(const std::string& name) const;
  Found ShippedTwinOf(const std::filesystem::path& file) const;
  Found FindLibrary(const std::string& name) const;

  Runtime& runtime_;
  Sources& sources_;
  Loader& loader_;
  const ShippedFiles& shipped_;
};

}  // namespace mj
