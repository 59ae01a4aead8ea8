#include "runtime/execution/collector.h"

#include <absl/strings/str_cat.h>

#include <chrono>

#include "runtime/machine/cursor.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

// Fresh pages are dear, so some are kept.
constexpr size_t kMostSpareChunks = 32;
constexpr size_t kLeastFullBytes = size_t{24} << 20;

// Cheney's algorithm. A first word tagged as a status is a forwarding address.
template <bool kFull>
class Evacuation {
 public:
  Evacuation(Heap& heap, Marker& marker)
      : heap_(heap), marker_(marker), top_(heap.old_top), limit_(heap.old_limit) {
    if (heap_.old.chunks.empty()) OpenChunk(0);
    scan_chunk_ = heap_.old.chunks.size() - 1;
    scan_ = top_;
  }

  // A list's cells are moved one after another, so that an expression stays in one place.
  [[gnu::always_inline]] void Visit(Term& start) {
    for (Term* place = &start;;) {
      const Term t = *place;
      if (!IsOnHeap(t)) {
        if constexpr (kFull) marker_.Mark(t);
        return;
      }
      if (!HeapChunk::Of(t).moves) return;
      if (IsFlat(t)) {
        *place = MoveFlat(t);
        return;
      }
      Term* from = Words(t);
      const Term first = from[0];
      const uint64_t tags = Bits(t) & tag::kMask;
      if (IsStatus(first)) {
        *place = Tagged(AddressIn(first), tags);
        return;
      }
      const size_t words = IsCons(t) ? 2 : IsBox(t) ? BoxWords(from) : IsConstrained(t) ? 4 : 2;
      if (top_ + words > limit_) OpenChunk(words);
      Term* to = top_;
      top_ += words;
      std::memcpy(to, from, 2 * sizeof(Term));
      if (words > 2) std::memcpy(to + 2, from + 2, (words - 2) * sizeof(Term));
      from[0] = Tagged(to, tag::kStatus);
      *place = Tagged(to, tags);
      if (!IsCons(t)) return;
      if (IsOnHeap(first)) __builtin_prefetch(AddressIn(first), 1);
      place = to + 1;
    }
  }

  // Visits what the moved terms point at. Returns the bytes moved.
  size_t Finish() {
    size_t words = 0;
    while (true) {
      const bool last = scan_chunk_ + 1 == heap_.old.chunks.size();
      if (scan_ != (last ? top_ : heap_.old.chunks[scan_chunk_]->top)) {
        const size_t size = Scan(scan_);
        scan_ += size;
        words += size;
      } else if (last) {
        break;
      } else {
        scan_ = heap_.old.chunks[++scan_chunk_]->begin();
      }
    }
    heap_.old_top = top_;
    heap_.old_limit = limit_;
    return words * sizeof(Term);
  }

  size_t frames = 0;

 private:
  // A tail is moved without the elements before it, so that it does not keep them alive. The
  // forwarding address says how many have been moved.
  Term MoveFlat(Term flat) {
    const std::span<Term> from = FlatWords(flat);
    const uint64_t tags = Bits(flat) & ~tag::kAddressMask;
    Term last = from[0];
    if (IsStatus(last)) {
      if (Bits(last) >> tag::kIndexShift >= from.size() - 1) return Tagged(AddressIn(last), tags);
      last = *AddressIn(last);
    }
    const size_t words = EvenWords(from.size());
    if (top_ + words > limit_) OpenChunk(words);
    Term* to = std::exchange(top_, top_ + words);
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < words; i += 2) std::memcpy(to + i, from.data() + i, 2 * sizeof(Term));
    to[0] = last;
    if (words != from.size()) to[words - 1] = kNil;
    from[0] = Tagged(to, (tags & ~tag::kMask) | tag::kStatus);
    return Tagged(to, tags);
  }

  static size_t BoxWords(const Term* box) {
    const Term t = Tagged(box, tag::kBox);
    if (IsStandIn(t)) return kStandInWords;
    switch (BoxKind(t)) {
      case Box::kFrame:
        return ResumePointOf(t)->words;
      case Box::kCursor:
        return Cursor::WordsFor(Payload(t));
      case Box::kBigInt:
      case Box::kString:
        return WordsForBytes(LeafBytes(t).size());
      default:
        return 2;
    }
  }

  size_t Scan(Term* at) {
    if (!IsSlot(at[0])) {
      // Cells, variables and flat expressions are terms throughout.
      Visit(at[0]);
      Visit(at[1]);
      return 2;
    }
    const size_t words = BoxWords(at);
    size_t first_term = IsStandIn(Tagged(at, tag::kBox)) ? 2 : words;
    switch (HeaderKind(at[0])) {
      case Box::kFrame:
        ++frames;
        if constexpr (kFull) marker_.Mark(ResumePointOf(Tagged(at, tag::kBox))->body);
        first_term = 1;
        break;
      case Box::kPartial:
        if constexpr (kFull) marker_.Mark(PartialName(Tagged(at, tag::kBox)));
        [[fallthrough]];
      case Box::kCell:
        first_term = 1;
        break;
      case Box::kCursor:
        if constexpr (kFull) marker_.Mark(reinterpret_cast<Cursor*>(at)->source);
        first_term = Cursor::kFirstTerm;
        break;
      case Box::kString:
        if constexpr (kFull) marker_.MarkSpelled(StringValue(Tagged(at, tag::kBox)));
        break;
      default:
        break;
    }
    for (size_t i = first_term; i < words; ++i) Visit(at[i]);
    return words;
  }

  void OpenChunk(size_t words) {
    HeapChunk& chunk = heap_.old.Open(top_, words, /*moves=*/false, heap_.spare);
    top_ = chunk.begin();
    limit_ = chunk.bytes == kChunkBytes ? chunk.end() : top_ + words;
  }

  Heap& heap_;
  Marker& marker_;
  Term* top_;
  Term* limit_;
  size_t scan_chunk_ = 0;
  Term* scan_ = nullptr;
};

// Drops the trail entries above `from` that no choice point will undo: those of variables newer
// than the choice point below them. Without this a loop that binds would grow without end.
void TidyTrail(Machine& m, uint64_t from) {
  const auto height = [](Term choice) -> uint64_t {
    return IntValue(Words(choice)[frame::kTrail]);
  };
  std::vector<Term>& above = m.scratch;
  above.clear();
  Term below = m.choice;
  for (; below != kNil && height(below) > from; below = Words(below)[frame::kPrevious]) {
    above.push_back(below);
  }
  uint64_t kept = from;
  for (uint64_t read = from;; above.pop_back()) {
    const int64_t serial = below == kNil ? 0 : IntValue(Words(below)[frame::kSerial]);
    for (const uint64_t end = above.empty() ? m.trail_height : height(above.back()); read < end;
         ++read) {
      const Term variable = m.trail[read];
      if (VariableSerial(variable) < serial) {
        m.trail[kept++] = variable;
      } else if (IsConstrained(variable)) {
        RelationsOf(variable) = kNil;  // It is bound for good, so it will wake none of them again.
      }
    }
    if (above.empty()) break;
    below = above.back();
    Words(below)[frame::kTrail] = Int(static_cast<int64_t>(kept));
  }
  m.trail_height = kept;
}

struct Survivors {
  size_t bytes;
  size_t frames;
};

template <bool kFull>
Survivors Evacuate(Machine& m, Marker& marker) {
  m.memos.Forget(kFull);
  m.indexed_list = kNone;
  Evacuation<kFull> evacuation(m.heap, marker);
  const uint64_t from = kFull ? 0 : m.trail_collected;
  std::vector<Term> bound_old;
  if constexpr (!kFull) {
    for (uint64_t i = from; i < m.trail_height; ++i) {
      if (!HeapChunk::Of(m.trail[i]).moves) bound_old.push_back(m.trail[i]);
    }
  }
  TidyTrail(m, from);
  for (const Term variable : bound_old) evacuation.Visit(Words(variable)[0]);
  if constexpr (!kFull) {
    for (const Term cell : m.heap.written_cells) evacuation.Visit(Words(cell)[1]);
  }
  m.heap.written_cells.clear();
  for (uint64_t i = from; i < m.trail_height; ++i) evacuation.Visit(m.trail[i]);
  m.trail_collected = m.trail_height;

  for (Term* root :
       {&m.continuation, &m.choice, &m.value, &m.caught, &m.constraints, &m.annotations})
    evacuation.Visit(*root);
  for (uint32_t i = 0; i < m.live_args; ++i) evacuation.Visit(m.args[i]);
  for (Term& root : m.roots) evacuation.Visit(root);
  for (Machine::Iteration& iteration : m.iterations) evacuation.Visit(iteration.cursor);
  // A machine can lack the lock only while every state cell is stored.
  if (&m == &m.runtime.machine && (kFull || m.locked)) {
    for (Term& cell : m.runtime.states.Cells(/*only_new=*/!kFull)) evacuation.Visit(cell);
    m.runtime.states.NoteCollected();
  }
  const size_t bytes = evacuation.Finish();
  return {bytes, evacuation.frames};
}

// A stale pointer should fail at once, not when its memory happens to be reused.
void PoisonInTests(const Machine& m, Generation& generation, Term* top) {
  if (!(kAssertionsOn || m.runtime.options.gc_stress) || generation.chunks.empty()) return;
  generation.chunks.back()->top = top;
  for (HeapChunk* chunk : generation.chunks) std::fill(chunk->begin(), chunk->top, kPoison);
}

void ReleaseYoung(Machine& m) {
  Heap& heap = m.heap;
  PoisonInTests(m, heap.young, m.heap_top);
  heap.young.Release(heap.spare, kMostSpareChunks);
  m.heap_top = m.heap_limit = m.args;  // No room, as at the start.
  heap.young_bytes = 0;
}

// A nursery that most terms outlive only adds copying, and a small one stays in the cache.
void ResizeYoung(Heap& heap, size_t survived) {
  if (survived > heap.young_budget / 8) {
    heap.young_budget = std::min(Heap::kMostYoungBytes, heap.young_budget * 2);
  } else if (survived < heap.young_budget / 128) {
    heap.young_budget = std::max(Heap::kLeastYoungBytes, heap.young_budget / 2);
  }
}

bool CheckLimits(Machine& m, size_t bytes, size_t frames) {
  const Limits& limits = m.runtime.options.limits;
  if (frames <= limits.frames && bytes <= limits.memory_bytes) return true;
  const bool recursion = frames > limits.frames || frames * 64 > bytes;
  const Term formal = m.List({m.runtime.symbols.Intern("resource_error"),
                              m.runtime.symbols.Intern(recursion ? "recursion" : "memory")});
  m.Raise(formal,
          recursion ? absl::StrCat("recursion is too deep: ", frames, " calls are waiting")
                    : absl::StrCat("the program needs more than its limit of ",
                                   limits.memory_bytes >> 20, " MB of memory"),
          Error::Kind::kBare);
  return false;
}

// Returns how many frames it has.
size_t CollectWhole(Machine& m, Marker& marker) {
  Heap& heap = m.heap;
  Generation condemned = std::exchange(heap.old, {});
  Term* const condemned_top = heap.old_top;
  for (HeapChunk* chunk : condemned.chunks) chunk->moves = true;
  m.error.Trace(marker);
  if (m.pending_version != nullptr) marker.Mark(m.pending_version->function);
  const Survivors survivors = Evacuate<true>(m, marker);
  ReleaseYoung(m);
  PoisonInTests(m, condemned, condemned_top);
  condemned.Release(heap.spare, m.queries != 0 || &m == &m.runtime.machine ? kMostSpareChunks : 0);
  heap.old_bytes = survivors.bytes;
  return survivors.frames;
}

bool CollectAll(Machine& m) {
  m.Exclude();
  Runtime& runtime = m.runtime;
  runtime.store.ForgetAddresses();
  Marker marker = runtime.IsPinned() ? Marker() : Marker(runtime.symbols);
  size_t frames = 0;
  size_t heaps = 0;
  for (Machine* each : runtime.machines) {
    frames += CollectWhole(*each, marker);
    heaps += each->heap.old_bytes;
  }
  if (marker.enabled()) runtime.Sweep(marker);

  const size_t live = heaps + runtime.SharedBytes();
  const Options& options = runtime.options;
  const size_t growth = options.gc_stress ? live / 8 : std::max(kLeastFullBytes, live * 3 / 2);
  // Past the limit is found soon after it happens, and with room left to copy.
  const size_t next = std::min(live + growth, options.limits.memory_bytes / 8 * 9);
  for (Machine* each : runtime.machines) {
    Heap& heap = each->heap;
    heap.shared_bytes = runtime.SharedBytes();
    heap.full_at = std::max<size_t>(1, next - std::min(next, heaps - heap.old_bytes));
  }
  ++runtime.stats.full_collections;
  return CheckLimits(m, live, frames);
}

}  // namespace

bool Collect(Machine& m) {
  MJ_ASSERT(m.at_safepoint, "the collector runs only when no body is on the native stack");
  const auto start = std::chrono::steady_clock::now();
  Heap& heap = m.heap;
  Runtime& runtime = m.runtime;
  heap.wants_collection = false;
  m.AbandonIterations();
  if (m.locked) {
    runtime.store.ForgetAddresses();
    heap.shared_bytes = runtime.SharedBytes();
  }
  if (heap.full_at == 0) heap.full_at = runtime.options.gc_stress ? 1 : kLeastFullBytes;
  bool fine = true;
  if (heap.old_bytes + heap.shared_bytes >= heap.full_at) {
    fine = CollectAll(m);
  } else {
    Marker unused;
    const size_t survived = Evacuate<false>(m, unused).bytes;
    heap.old_bytes += survived;
    if (!runtime.options.gc_stress) ResizeYoung(heap, survived);
    ReleaseYoung(m);
    ++runtime.stats.minor_collections;
  }
  if (m.locked) runtime.stats.collector_time += std::chrono::steady_clock::now() - start;
  return fine;
}

}  // namespace mj
