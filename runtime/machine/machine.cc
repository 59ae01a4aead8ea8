#include "runtime/machine/machine.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "runtime/spaces/cursor.h"

namespace mj {
namespace {

// The frame may be resumed again, so its prefix is copied.
MJ_ENTRY Term Prepend(Machine& m, Entry*, Term frame, Term rest, Term, Term, Term, Term) {
  m.scratch.clear();
  for (Term at = Words(frame)[frame::kValues]; at != kNil; at = Tail(at))
    m.scratch.push_back(Head(at));
  return m.List(m.scratch, rest);
}

}  // namespace

void Error::Trace(Marker& marker) const {
  origin.Trace(marker);
  for (const Caller& caller : callers) {
    marker.Mark(caller.function);
    caller.origin.Trace(marker);
  }
}

Machine::Machine(Runtime& owner) : runtime(owner) {
  // No room yet. Asking for some adds to these pointers, which is undefined for null ones.
  heap_top = heap_limit = register_top = register_limit = args;
  prefix_site_.code = Prepend;
  prefix_site_.words = EvenWords(frame::kValues + 1);
  dropped_site_.code = Backtrack;
  dropped_site_.kind = Site::Kind::kAlternative;
  dropped_site_.words = EvenWords(frame::kSaved);
  GrowTrail();
}

Machine::~Machine() { FreeBlock(trail, trail_size_ * sizeof(Term)); }

Term* Machine::AllocateSlowly(size_t words) {
  if (heap.young_bytes >= heap.young_budget) {
    heap.wants_collection = true;
    Pause();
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

Term Machine::List(std::span<const Term> items, Term tail) {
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

Term Machine::String(std::string_view text) {
  Term* at = Allocate(WordsForBytes(sizeof(Term) + text.size()));
  at[0] = Header(Box::kString, text.size());
  std::copy(text.begin(), text.end(), reinterpret_cast<char*>(at + 1));
  return Tagged(at, tag::kBox);
}

void Machine::PushRow(Term& stack, Term row, int64_t owner) {
  const Term mark = NewVariable();
  // As old as the stack, so that the collector keeps it on the trail for as long as it matters.
  Words(mark)[1] = Int(owner);
  Bind(mark, kTrue);
  stack = Cons(Cons(mark, row), LiveRows(stack));
}

Term Machine::LiveRows(Term& stack) {
  while (stack != kNil && IsVariable(Deref(Head(Head(stack))))) stack = Tail(stack);
  return stack;
}

void Machine::GrowTrail() {
  if (trail_height == trail_size_) {
    const uint64_t size = std::max<uint64_t>(1024, trail_size_ * 2);
    trail = static_cast<Term*>(GrowBlock(trail, trail_size_ * sizeof(Term), size * sizeof(Term)));
    trail_size_ = size;
  }
  trail_capacity = constraints == kNil && !occurs_check ? trail_size_ : 0;
}

Term Machine::DropChoice(Term dropped, Term base) {
  if (choice == dropped) return Cut(Words(dropped)[frame::kPrevious], base);
  Words(dropped)[0] = FrameHeader(&dropped_site_);
  Words(dropped)[frame::kSaved] = kNil;
  return base;
}

void Machine::BeginIteration(Iterator& iterator, Term cursor) {
  // Looking costs a walk of the choice points, so it is done each time the list has doubled.
  if (iterations.size() >= 4 && std::has_single_bit(iterations.size())) AbandonIterations();
  iterations.push_back({&iterator, cursor});
}

void Machine::EndIteration(Iterator& iterator) {
  const auto found =
      std::ranges::find(iterations.rbegin(), iterations.rend(), &iterator, &Iteration::iterator);
  iterations.erase(std::next(found).base());
  iterator.Abandon();
}

void Machine::AbandonIterations() {
  if (iterations.empty()) return;
  Lock();
  absl::flat_hash_set<Term> held;
  for (Term at = choice; at != kNil; at = Words(at)[frame::kPrevious]) {
    const Site& site = *SiteOf(at);
    if (site.kind != Site::Kind::kRetry) continue;
    held.insert(Words(at) + frame::kSaved, Words(at) + frame::kSaved + site.live.size());
  }
  std::erase_if(iterations, [&held](const Iteration& iteration) {
    const bool started = Cursor::Of(iteration.cursor).last_row != kNoRow;
    if (!started || held.contains(iteration.cursor)) return false;
    iteration.iterator->Abandon();
    return true;
  });
}

Term Machine::Raise(Term formal, std::string message, Error::Kind kind) {
  value = formal;
  error = {.kind = kind, .message = std::move(message)};
  return Leave(Pending::kError);
}

MJ_ENTRY Term Backtrack(Machine& m, Entry*, Term, Term, Term base, Term, Term, Term) {
  const Term choice = m.choice;
  if (choice == base) return kFail;
  if (m.NeedsAttention()) [[unlikely]] {
    m.LeaveToBacktrack();
    m.ReleaseChoices(base);
    return kLeave;
  }
  m.Undo(IntValue(Words(choice)[frame::kTrail]));
  m.choice = Words(choice)[frame::kPrevious];
  Site* site = SiteOf(choice);
  [[clang::musttail]] return site->code(m, site, choice, kNil, base, Unused(), Unused(), Unused());
}

}  // namespace mj
