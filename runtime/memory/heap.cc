#include "runtime/memory/heap.h"

namespace mj {

HeapChunk& Generation::Open(Term* top, size_t words, bool moves, std::vector<HeapChunk*>& spare) {
  if (!chunks.empty()) chunks.back()->top = top;
  const size_t needed = sizeof(HeapChunk) + words * sizeof(Term);
  const size_t bytes = (needed + kChunkBytes - 1) & ~(kChunkBytes - 1);
  HeapChunk* chunk = nullptr;
  // A test build leaves poisoned chunks unused for a while, so that stale pointers into them show.
  constexpr size_t kQuarantined = kAssertionsOn ? 16 : 0;
  if (bytes == kChunkBytes && spare.size() > kQuarantined) {
    const auto taken = kAssertionsOn ? spare.begin() : spare.end() - 1;
    chunk = *taken;
    spare.erase(taken);
  } else {
    // Clearing a huge page would be much of the time of a short program, or of a thread.
    chunk = static_cast<HeapChunk*>(MapChunks(bytes, /*huge_pages=*/!chunks.empty()));
  }
  *chunk = {.bytes = bytes, .top = chunk->begin(), .moves = moves};
  chunks.push_back(chunk);
  return *chunk;
}

void Generation::Release(std::vector<HeapChunk*>& spare, size_t most_spare) {
  // In reverse, so that the chunks are used again in the same order.
  for (; !chunks.empty(); chunks.pop_back()) {
    HeapChunk* chunk = chunks.back();
    if (chunk->bytes == kChunkBytes && spare.size() < most_spare) {
      spare.push_back(chunk);
    } else {
      UnmapChunks(chunk, chunk->bytes);
    }
  }
}

Heap::~Heap() {
  young.Release(spare, 0);
  old.Release(spare, 0);
  for (HeapChunk* chunk : spare) UnmapChunks(chunk, kChunkBytes);
}

}  // namespace mj
