// The bytes of an image, checked once and then read as they are wanted.
//
// It reads and does not map, so that a file which is cut short is an error and no signal. Processes
// share its pages all the same, in the system's cache.
#pragma once

#include <cstdio>
#include <memory>

#include "library/persistence/image.h"

namespace mj::image {

class File {
 public:
  // Null unless it is a regular file that starts as an image does.
  static std::unique_ptr<File> Open(const std::string& path);
  // The same for one that had to be unpacked. It takes the bytes only if they are an image.
  static std::unique_ptr<File> Of(std::string& bytes);

  // Checks the checksum and the sizes. Later calls do so again only if the file has been touched.
  FormatFault Check();

  // Would a save have to write into it, since no other file can take its place?
  bool IsIrreplaceable() const;

  size_t Count(Section section, size_t element_bytes = sizeof(uint32_t)) const {
    return sizes_[section] / element_bytes;
  }
  // Gives nothing for what is outside the section, and the next Check() then fails.
  template <class T = uint32_t>
  FlatArray<T> Read(Section section, size_t first, size_t count) {
    const size_t all = Count(section, sizeof(T));
    if (!Require(first <= all && count <= all - first)) return {};
    FlatArray<T> values(count);
    ReadThroughBlocks(offsets_[section] + first * sizeof(T), values.begin(), values.bytes());
    return values;
  }
  template <class T = uint32_t>
  FlatArray<T> ReadAll(Section section) {
    return Read<T>(section, 0, Count(section, sizeof(T)));
  }
  template <class T = uint32_t>
  T ReadOne(Section section, size_t index) {
    const FlatArray<T> one = Read<T>(section, index, 1);
    return one.size() != 0 ? one[0] : T{};
  }
  // A right checksum does not prove that this program wrote the file, so readers check what they
  // use.
  bool Require(bool holds) {
    is_sound_ &= holds;
    return is_sound_;
  }
  size_t reads() const { return reads_; }

 private:
  struct Block {
    static constexpr size_t kBytes = 256;
    size_t place;  // Its number plus one, or zero.
    std::array<char, kBytes> bytes;
  };

  void ReadAt(size_t offset, void* into, size_t size);
  void ReadThroughBlocks(size_t offset, void* into, size_t size);
  uint64_t HashOfFirst(size_t size);

  std::unique_ptr<FILE, decltype(&fclose)> stream_{nullptr, fclose};
  std::string unpacked_;
  FlatArray<Block> blocks_;  // The latest that were read.
  std::optional<uint64_t> checksum_;
  std::array<int64_t, 3> checked_as_{};  // Its size and the time of its last change.
  Sizes sizes_{};
  Sizes offsets_{};
  bool is_sound_ = true;
  size_t reads_ = 0;
};

}  // namespace mj::image
