// An engine with a folder of its own.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/extend/fixture.h"

namespace mj {

class Files : public ExtensionTest {
 protected:
  Files() { std::filesystem::create_directories(folder); }
  ~Files() override { std::filesystem::remove_all(folder); }

  std::string Write(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }
  std::string Read(const std::string& name) const {
    std::ifstream file(folder / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  std::string Call(const std::string& start, const std::string& name) {
    return Run("!(" + start + " \"" + (folder / name).string() + "\")");
  }

  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / absl::StrCat("metta-jit-", getpid());
};

}  // namespace mj
