// The MeTTa files that are built into the engine: the prelude, the shipped libraries, and the
// equations behind some features. Each lies in its feature's folder, and is known by its stem.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mj {

class Runtime;

class ShippedFiles {
 public:
  struct File {
    std::string_view name;
    std::string_view text;
  };

  ShippedFiles(Runtime& runtime, std::span<const File> files) : runtime_(runtime), files_(files) {}

  std::optional<std::string_view> TextOf(std::string_view name) const;
  // Adds a file's equations to the builtins, unless that has been done.
  void LoadBuiltins(std::string_view name);

 private:
  Runtime& runtime_;
  std::span<const File> files_;
  std::vector<std::string> loaded_;
};

}  // namespace mj
