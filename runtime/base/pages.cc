#include "runtime/base/pages.h"

#include <sys/mman.h>
#include <sys/resource.h>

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

bool HasAddressLimit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

void OutOfMemory() {
  std::fflush(stdout);
  std::fputs("metta-jit: error: the system has no more memory\n", stderr);
  std::_Exit(1);
}

void* MapChunks(size_t bytes, bool huge_pages) {
  void* mapped = mmap(nullptr, bytes + kChunkBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) OutOfMemory();
  const auto address = std::bit_cast<size_t>(mapped);
  const size_t skipped = RoundToChunks(address) - address;
  char* aligned = static_cast<char*>(mapped) + skipped;
  if (skipped != 0) munmap(mapped, skipped);
  munmap(aligned + bytes, kChunkBytes - skipped);
  madvise(aligned, bytes, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return aligned;
}

void UnmapChunks(void* at, size_t bytes) { munmap(at, bytes); }

void* GrowBlock(void* at, size_t old_bytes, size_t new_bytes) {
  if (!IsMapped(new_bytes)) {
    char* grown = static_cast<char*>(std::realloc(at, new_bytes));
    if (grown == nullptr) OutOfMemory();
    std::memset(grown + old_bytes, 0, new_bytes - old_bytes);
    return grown;
  }
  if (IsMapped(old_bytes) && HasAddressLimit()) {
    // The way below needs the addresses of the new block twice over.
    void* grown = mremap(at, RoundToChunks(old_bytes), RoundToChunks(new_bytes), MREMAP_MAYMOVE);
    if (grown == MAP_FAILED) OutOfMemory();
    return grown;
  }
  void* grown = MapChunks(RoundToChunks(new_bytes));
  if (IsMapped(old_bytes)) {
    // Moving onto an aligned mapping keeps the huge pages whole.
    grown = mremap(at, RoundToChunks(old_bytes), RoundToChunks(new_bytes),
                   MREMAP_MAYMOVE | MREMAP_FIXED, grown);
    if (grown == MAP_FAILED) OutOfMemory();
  } else if (at != nullptr) {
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
