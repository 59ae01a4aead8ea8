// A control file, metta-extensions/NAME.metta, lists the names and the import suffixes that mean
// its extension, and what that needs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/machine/machine.h"

namespace mj::abi {

using Words = std::vector<std::string>;

struct Control {
  std::filesystem::path folder;  // The one that holds metta-extensions/.
  std::string title;
  std::string remedy;
  Words entry;
  Words suffixes;
  Words needs_extensions;
  Words needs_platform;
  Words functions;
  std::string fault;                   // Of the file itself.
  std::optional<std::string> why_not;  // Once first use has tried it. Empty if it loaded.
};

// A fault of the file is kept in the result, for when the extension is wanted.
Control ReadControl(Machine& m, const std::filesystem::path& path);

}  // namespace mj::abi
