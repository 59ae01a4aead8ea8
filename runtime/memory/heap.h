// A machine's heap: two generations of chunks.
//
// New terms are bumped into the young generation. Allocation never collects: when the young
// budget is spent it carries on and asks for a collection at the next safepoint.
#pragma once

#include <vector>

#include "runtime/base/pages.h"
#include "runtime/terms/term.h"

namespace mj {

struct alignas(16) HeapChunk {
  static HeapChunk& Of(Term t) {
    return *std::bit_cast<HeapChunk*>(Bits(t) & tag::kAddressMask & ~(kChunkBytes - 1));
  }
  Term* begin() { return reinterpret_cast<Term*>(this + 1); }
  Term* end() { return reinterpret_cast<Term*>(this) + bytes / sizeof(Term); }

  size_t bytes;
  Term* top;   // The end of what was allocated, once another chunk has followed.
  bool moves;  // The next collection moves its terms: it is young, or that collection is full.
};

// A run of chunks that is allocated from in order.
class Generation {
 public:
  // Closes the current chunk at `top`, and opens one with room for `words`.
  HeapChunk& Open(Term* top, size_t words, bool moves, std::vector<HeapChunk*>& spare);
  // Hands over every chunk, keeping at most `most_spare` for reuse.
  void Release(std::vector<HeapChunk*>& spare, size_t most_spare);

  std::vector<HeapChunk*> chunks;
};

struct Heap {
  Heap() = default;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  static constexpr size_t kSlackWords = 256;
  static constexpr size_t kLeastYoungBytes = size_t{1} << 20;
  static constexpr size_t kMostYoungBytes = size_t{32} << 20;

  Generation young;
  Generation old;
  std::vector<HeapChunk*> spare;
  Term* old_top = nullptr;
  Term* old_limit = nullptr;

  size_t young_budget = kLeastYoungBytes;
  size_t young_bytes = 0;  // Handed out since the last collection.
  size_t old_bytes = 0;
  size_t shared_bytes = 0;  // Runtime::SharedBytes(), when it last had the lock to look.
  size_t full_at = 0;       // The total size at which the next collection is a full one.
  bool wants_collection = false;
  std::vector<Term> written_cells;  // Old cells that may point at young terms.
};

}  // namespace mj
