// Memory straight from the kernel: aligned chunks for terms, and arrays that grow in place.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace mj {

constexpr size_t kChunkBytes = size_t{2} << 20;

// Zeroed memory aligned to kChunkBytes, of which `bytes` is a multiple.
void* MapChunks(size_t bytes, bool huge_pages = true);
void UnmapChunks(void* at, size_t bytes);

// Grows a block, keeping its contents and zeroing the rest. Large blocks move without a copy.
void* GrowBlock(void* at, size_t old_bytes, size_t new_bytes);
void FreeBlock(void* at, size_t bytes);

// The system refused memory where no error can be raised. Reports it and ends the process.
[[noreturn]] void OutOfMemory();

// A vector of plain values for tables of millions of rows, where doubling by copy would cost
// half as much memory again.
template <class T>
class FlatArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  FlatArray() = default;
  explicit FlatArray(size_t zeroed) { Extend(zeroed); }
  FlatArray(FlatArray&& other) noexcept { Swap(other); }
  FlatArray& operator=(FlatArray&& other) noexcept {
    Swap(other);
    return *this;
  }
  ~FlatArray() { FreeBlock(data_, capacity_ * sizeof(T)); }

  // Appends `count` zeroed values and returns the first.
  T* Extend(size_t count) {
    if (size_ + count > capacity_) [[unlikely]] {
      const size_t capacity = std::max({size_ + count, capacity_ * 2, size_t{8}});
      data_ = static_cast<T*>(GrowBlock(data_, capacity_ * sizeof(T), capacity * sizeof(T)));
      capacity_ = capacity;
    }
    size_ += count;
    return data_ + size_ - count;
  }

  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }

 private:
  void Swap(FlatArray& other) {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace mj
