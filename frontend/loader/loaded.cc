#include "frontend/loader/loaded.h"

#include <filesystem>

namespace mj {

LoadedFiles::Key LoadedFiles::KeyOf(const Space& space, const std::string& path, bool stopped) {
  std::error_code failure;
  const std::filesystem::path real = std::filesystem::canonical(path, failure);
  return {&space, failure ? path : real.string(), stopped};
}

bool LoadedFiles::Add(Key key) {
  const bool added = known_.try_emplace(std::move(key), noted_).second;
  noted_ += added ? 1 : 0;
  return added;
}

std::vector<std::string> LoadedFiles::FilesOf(const Space& space) const {
  std::vector<std::string> files;
  for (const auto& [key, mark] : known_) {
    const auto& [owner, path, stopped] = key;
    if (owner == &space && !stopped) files.push_back(path);
  }
  return files;
}

void LoadedFiles::ForgetSince(size_t mark) {
  if (std::exchange(noted_, mark) == mark) return;
  absl::erase_if(known_, [mark](const auto& entry) { return entry.second >= mark; });
}

void LoadedFiles::ForgetUnmarked() {
  absl::erase_if(known_, [](const auto& entry) { return !std::get<0>(entry.first)->marked; });
}

}  // namespace mj
