// What a compiled library holds besides machine code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mj::aot {

// A library holds no absolute path. This gives a checksum in place of one, which is enough to know
// it again, and leaves anything else as it is. Format 1 has the paths themselves.
std::string PathKey(std::string_view path);

// The strings belong to whoever made or loaded it.
struct Bundle {
  struct File {
    std::string_view path;    // From the library's folder.
    std::string_view origin;  // The key of where it lay when it was compiled.
    std::string_view text;
  };
  struct Import {
    size_t importer;
    size_t file;
    std::string_view name;     // The key of what `import!` was given.
    std::string_view library;  // NAME, if that was the answer of (library NAME).
  };

  static Bundle Decode(std::string_view image);
  std::string Encode() const;

  std::vector<File> files;  // The library's own comes first.
  std::vector<Import> imports;
  std::string_view catalogue;  // See jit/aot/catalogue.h.
};

}  // namespace mj::aot
