#include "frontend/loaded.h"

#include <filesystem>

namespace mj {

LoadedFiles::Key LoadedFiles::KeyOf(const Space& space, const std::string& path, bool stopped) {
  std::error_code failure;
  const std::filesystem::path real = std::filesystem::canonical(path, failure);
  return {&space, failure ? path : real.string(), stopped};
}

bool LoadedFiles::Add(Key key) {
  if (!known_.insert(key).second) return false;
  in_order_.push_back(std::move(key));
  return true;
}

std::vector<std::string> LoadedFiles::FilesOf(const Space& space) const {
  std::vector<std::string> files;
  for (const auto& [owner, path, stopped] : in_order_) {
    if (owner == &space && !stopped) files.push_back(path);
  }
  return files;
}

void LoadedFiles::ForgetSince(size_t mark) {
  for (; in_order_.size() > mark; in_order_.pop_back()) known_.erase(in_order_.back());
}

}  // namespace mj
