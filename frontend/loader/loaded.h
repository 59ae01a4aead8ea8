// The files that each space has been given, so that none loads twice.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <tuple>
#include <vector>

#include "runtime/spaces/space.h"

namespace mj {

class LoadedFiles {
 public:
  // Returns false if the space had it already.
  bool Note(const Space& space, const std::string& path) { return Add(KeyOf(space, path, false)); }
  // An error has left the space with only the first forms of the file.
  void NoteStopped(const Space& space, const std::string& path) { Add(KeyOf(space, path, true)); }
  bool HasStopped(const Space& space, const std::string& path) const {
    return known_.contains(KeyOf(space, path, true));
  }
  // What Note() has been given for the space.
  std::vector<std::string> FilesOf(const Space& space) const;

  // For taking back what has been noted since.
  size_t Mark() const { return noted_; }
  void ForgetSince(size_t mark);
  // Forgets the spaces that are about to be freed.
  void ForgetUnmarked();

 private:
  using Key = std::tuple<const Space*, std::string, bool>;
  static Key KeyOf(const Space& space, const std::string& path, bool stopped);
  bool Add(Key key);

  absl::flat_hash_map<Key, size_t> known_;  // With the mark that came before each.
  size_t noted_ = 0;
};

}  // namespace mj
