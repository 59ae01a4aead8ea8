#include "runtime/machine/allocator.h"

#include <algorithm>

namespace mj {

Term* Allocator::AllocateSlowly(size_t words) {
  if (heap.young_bytes >= heap.young_budget) {
    heap.wants_collection = true;
    RequestStop();
  }
  HeapChunk* chunk = heap.young.chunks.empty() ? nullptr : heap.young.chunks.back();
  const size_t room = words + Heap::kSlackWords + 2;
  // Only the first kChunkBytes of a larger chunk can be found from a term's address.
  if (chunk == nullptr || chunk->bytes != kChunkBytes || heap_top + room > chunk->end()) {
    chunk = &heap.young.Open(heap_top, room, /*moves=*/true, heap.spare);
    heap_top = heap_limit = chunk->begin();
  }
  Term* at = heap_top;
  heap_top += words;
  const size_t allowance = heap.young_budget - std::min(heap.young_budget, heap.young_bytes);
  const size_t ahead = allowance == 0 ? 4096 : allowance / sizeof(Term);
  Term* limit = chunk->bytes != kChunkBytes
                    ? heap_top
                    : std::min(chunk->end() - Heap::kSlackWords, heap_top + ahead);
  heap.young_bytes += (limit - heap_limit) * sizeof(Term);
  heap_limit = limit;
  return at;
}

Term Allocator::List(std::span<const Term> items, Term tail) {
  if (tail == kNil && MayBeFlat(items.size())) {
    return Flat(items.size(), [items](size_t i) { return items[i]; });
  }
  // Long lists are made in pieces, since no cell may lie beyond the start of a chunk.
  constexpr size_t kMostAtOnce = 1024;
  while (!items.empty()) {
    const size_t count = std::min(items.size(), kMostAtOnce);
    Term* cells = Allocate(2 * count);
    for (size_t i = count; i-- > 0;) {
      const Term head = items[items.size() - count + i];
      cells[2 * i] = head;
      cells[2 * i + 1] = tail;
      tail = Tagged(cells + 2 * i, tag::kCons | ((Bits(head) | Bits(tail)) & tag::kOpen));
    }
    items = items.first(items.size() - count);
  }
  return tail;
}

Term Allocator::String(std::string_view text) {
  Term* at = Allocate(WordsForBytes(sizeof(Term) + text.size()));
  at[0] = Header(Box::kString, text.size());
  std::copy(text.begin(), text.end(), reinterpret_cast<char*>(at + 1));
  return Tagged(at, tag::kBox);
}

}  // namespace mj
