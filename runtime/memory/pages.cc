#include "runtime/memory/pages.h"

#include <sys/mman.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace mj {
namespace {

constexpr size_t RoundToChunks(size_t bytes) {
  return (bytes + kChunkBytes - 1) & ~(kChunkBytes - 1);
}

constexpr bool IsMapped(size_t bytes) { return bytes >= kChunkBytes / 2; }

// Null if the system refuses.
void* TryToMapChunks(size_t bytes, bool huge_pages) {
  void* mapped = mmap(nullptr, bytes + kChunkBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto address = std::bit_cast<size_t>(mapped);
  const size_t skipped = RoundToChunks(address) - address;
  char* aligned = static_cast<char*>(mapped) + skipped;
  if (skipped != 0) munmap(mapped, skipped);
  munmap(aligned + bytes, kChunkBytes - skipped);
  madvise(aligned, bytes, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return aligned;
}

}  // namespace

void OutOfMemory() {
  std::fflush(stdout);
  std::fputs("metta-jit: error: the system has no more memory\n", stderr);
  std::_Exit(1);
}

void* MapChunks(size_t bytes, bool huge_pages) {
  void* chunks = TryToMapChunks(bytes, huge_pages);
  if (chunks == nullptr) OutOfMemory();
  return chunks;
}

void UnmapChunks(void* at, size_t bytes) { munmap(at, bytes); }

void* GrowBlock(void* at, size_t old_bytes, size_t new_bytes) {
  if (!IsMapped(new_bytes)) {
    char* grown = static_cast<char*>(std::realloc(at, new_bytes));
    if (grown == nullptr) OutOfMemory();
    std::memset(grown + old_bytes, 0, new_bytes - old_bytes);
    return grown;
  }
  if (IsMapped(old_bytes)) {
    // Moving onto an aligned mapping keeps the huge pages whole, if `ulimit -v` has room for both.
    void* aligned = TryToMapChunks(RoundToChunks(new_bytes), /*huge_pages=*/true);
    void* grown = mremap(at, RoundToChunks(old_bytes), RoundToChunks(new_bytes),
                         MREMAP_MAYMOVE | (aligned != nullptr ? MREMAP_FIXED : 0), aligned);
    if (grown == MAP_FAILED) OutOfMemory();
    return grown;
  }
  void* grown = MapChunks(RoundToChunks(new_bytes));
  if (at != nullptr) {
    std::memcpy(grown, at, old_bytes);
    std::free(at);
  }
  return grown;
}

void FreeBlock(void* at, size_t bytes) {
  if (IsMapped(bytes)) {
    UnmapChunks(at, RoundToChunks(bytes));
  } else {
    std::free(at);
  }
}

}  // namespace mj
