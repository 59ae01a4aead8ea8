#include "runtime/memory/store.h"

#include <algorithm>
#include <bitset>
#include <cstring>
#include <new>

#include "runtime/base/access.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/sharing.h"

namespace mj {
namespace {

constexpr size_t kCellBytes = 2 * sizeof(Term);
constexpr uint64_t kAddressMask = (uint64_t{1} << 48) - 1;
// In an anchor's link, above its first cell: it has had others, which are in the hash table.
constexpr uint64_t kHasOthers = uint64_t{1} << 63;
constexpr size_t kFirstCapacity = 2048;
constexpr std::align_val_t kLeafAlignment{kCellBytes};

// Strings, big integers and handles are allocated one by one, with their mark in front.
bool IsLargeLeaf(Term t) { return Is(Box::kString, t) || Is(Box::kBigInt, t) || IsHandle(t); }
Term& LeafMark(Term t) { return Words(t)[-1]; }
void DeleteLeaf(Term t) {
  if (IsHandle(t)) delete &Handle::Of(t);
  operator delete(Words(t) - 2, kLeafAlignment);
}

uint64_t HashCell(Term first, Term second) { return Mix(Mix(Bits(first), 0), Bits(second)); }

}  // namespace

struct Store::Chunk {
  static constexpr size_t kCells = kChunkBytes / kCellBytes;
  static constexpr size_t kLinks = kCells * 2 / 3;
  static constexpr size_t kFirstCell =
      ((4 * kCells / 8) + (kLinks * sizeof(uint64_t))) / kCellBytes + 2;

  static Chunk& Of(Term t) { return *std::bit_cast<Chunk*>(Bits(t) & ~(kChunkBytes - 1)); }
  static size_t IndexOf(Term t) { return (Bits(t) & (kChunkBytes - 1)) / kCellBytes; }
  Term* Cell(size_t index) { return reinterpret_cast<Term*>(this) + 2 * index; }

  std::bitset<kCells> marked;
  std::bitset<kCells> hashed;
  std::bitset<kCells> linked;  // From its anchor.
  std::bitset<kCells> boxed;
  size_t used = kFirstCell;
  std::array<uint64_t, kLinks> links;  // Of each cell, as an anchor. They start as zero pages.
};

Store::Store() : cells_(kFirstCapacity) {}

Store::~Store() {
  for (Chunk* chunk : chunks_) UnmapChunks(chunk, kChunkBytes);
  for (const auto& [bytes, leaf] : leaves_) DeleteLeaf(leaf);
}

Term* Store::NewCell() {
  static_assert(sizeof(Chunk) <= Chunk::kFirstCell * kCellBytes);
  bytes_ += kCellBytes;
  if (free_ != nullptr) return std::exchange(free_, std::bit_cast<Term*>(free_[1]));
  if (chunks_.empty() || chunks_.back()->used == Chunk::kCells) {
    chunks_.push_back(new (MapChunks(kChunkBytes, /*huge_pages=*/!chunks_.empty())) Chunk);
  }
  return chunks_.back()->Cell(chunks_.back()->used++);
}

// Null if the cell has no anchor. Unless it `adds`, so it may be for a leaf that no cell has had
// yet.
inline uint64_t* Store::LinkOfAnchor(Term first, Term second, bool adds) {
  constexpr uint64_t kIntegersWithLinks = 1 << 20;
  const Term anchor = second == kNil ? first : second;
  if (IsCons(anchor)) return &Chunk::Of(anchor).links[Chunk::IndexOf(anchor) - Chunk::kFirstCell];
  const bool is_symbol = IsSymbol(anchor);
  if (!is_symbol && !IsInt(anchor)) return nullptr;
  const uint64_t place = is_symbol ? SymbolId(anchor) : IntValue(anchor);
  FlatArray<uint64_t>& links = is_symbol ? symbol_links_ : integer_links_;
  if (place < links.size()) return &links[place];
  if (!adds || (!is_symbol && place >= kIntegersWithLinks)) return nullptr;
  links.Extend(place + 1 - links.size());
  return &links[place];
}

inline Term Store::FindPair(Term first, Term second) {
  MJ_ASSERT(MayReadShared(), "the store is read under the engine lock");
  const uint64_t* link = LinkOfAnchor(first, second);
  if (link == nullptr) return FindHashed(first, second);
  const Term cell{*link & kAddressMask};
  if (Bits(cell) != 0 && Words(cell)[0] == first && Words(cell)[1] == second) return cell;
  return (*link & kHasOthers) != 0 ? FindHashed(first, second) : kNotStored;
}

Term Store::FindHashed(Term first, Term second) {
  const uint64_t hash = HashCell(first, second);
  const size_t mask = cells_.size() - 1;
  for (size_t at = hash & mask; cells_[at] != 0; at = (at + 1) & mask) {
    if (((cells_[at] ^ hash) & ~kAddressMask) != 0) continue;
    const Term candidate{cells_[at] & kAddressMask};
    if (Words(candidate)[0] == first && Words(candidate)[1] == second) return candidate;
  }
  return kNotStored;
}

void Store::PrefetchHashed(Term first, Term second) const {
  __builtin_prefetch(&cells_[HashCell(first, second) & (cells_.size() - 1)]);
}

void Store::PrefetchAnchor(Term head, Term tail) { __builtin_prefetch(LinkOfAnchor(head, tail)); }

void Store::PrefetchCell(Term head, Term tail) {
  const uint64_t* link = LinkOfAnchor(head, tail);
  if (link != nullptr) __builtin_prefetch(std::bit_cast<const void*>(*link & kAddressMask));
  if (link == nullptr || (*link & kHasOthers) != 0) PrefetchHashed(head, tail);
}

void Store::Insert(uint64_t hash, Term term) {
  const size_t mask = cells_.size() - 1;
  size_t at = hash & mask;
  while (cells_[at] != 0) at = (at + 1) & mask;
  cells_[at] = (hash & ~kAddressMask) | Bits(term);
}

// Walks the chunks instead of the old table, so that reads are sequential and the two tables
// never exist together.
void Store::Rebuild(size_t capacity) {
  cells_ = {};
  cells_ = FlatArray<uint64_t>(capacity);
  constexpr size_t kAhead = 16;
  for (Chunk* chunk : chunks_) {
    for (size_t i = Chunk::kFirstCell; i < chunk->used; ++i) {
      if (i + kAhead < chunk->used) {
        const Term* later = chunk->Cell(i + kAhead);
        __builtin_prefetch(&cells_[HashCell(later[0], later[1]) & (capacity - 1)]);
      }
      if (!chunk->hashed[i]) continue;
      const Term* cell = chunk->Cell(i);
      Insert(HashCell(cell[0], cell[1]),
             Tagged(cell, tag::kStored | (chunk->boxed[i] ? tag::kBox : tag::kCons)));
    }
  }
}

Term Store::Pair(Term first, Term second, uint64_t tags) {
  MJ_ASSERT(HoldsEngineLock(), "the store is used under the engine lock");
  const bool boxed = tags == tag::kBox;
  const bool is_float = boxed && HeaderKind(first) == Box::kFloat;
  const bool open = !is_float && (IsOpen(second) || (!boxed && IsOpen(first)));
  const Term found = open    ? kNotStored
                     : boxed ? FindHashed(first, second)
                             : FindPair(first, second);
  if (found != kNotStored) return found;
  Term* cell = NewCell();
  cell[0] = first;
  cell[1] = second;
  const Term term = Tagged(cell, tags | tag::kStored | (open ? tag::kOpen : 0));
  if (open) return term;
  Chunk& chunk = Chunk::Of(term);
  if (uint64_t* link = boxed ? nullptr : LinkOfAnchor(first, second, /*adds=*/true)) {
    const bool is_first = (*link & kAddressMask) == 0;
    *link |= is_first ? Bits(term) : kHasOthers;
    chunk.linked[Chunk::IndexOf(term)] = is_first;
    if (is_first) return term;
  }
  if (++cell_count_ * 4 > cells_.size() * 3) Rebuild(cells_.size() * 2);
  chunk.hashed[Chunk::IndexOf(term)] = true;
  chunk.boxed[Chunk::IndexOf(term)] = boxed;
  Insert(HashCell(first, second), term);
  return term;
}

Term Store::List(std::span<const Term> items, Term tail) {
  for (size_t i = items.size(); i-- > 0;) tail = Cons(items[i], tail);
  return tail;
}

Term Store::Leaf(Term box, bool create) {
  MJ_ASSERT(create ? HoldsEngineLock() : MayReadShared(),
            "the store is used under the engine lock");
  box = Plain(box);
  if (IsInt(box)) return box;
  if (BoxKind(box) == Box::kFloat) {
    return create ? Pair(HeaderOf(box), Words(box)[1], tag::kBox)
                  : FindHashed(HeaderOf(box), Words(box)[1]);
  }
  const std::string_view bytes = LeafBytes(box);
  if (const auto found = leaves_.find(bytes); found != leaves_.end()) return found->second;
  if (!create) return kNotStored;
  Term* words = static_cast<Term*>(operator new(kCellBytes + bytes.size(), kLeafAlignment)) + 2;
  std::memcpy(words, bytes.data(), bytes.size());
  const Term leaf = Tagged(words, tag::kBox | tag::kStored);
  LeafMark(leaf) = kFalse;
  leaves_.emplace(LeafBytes(leaf), leaf);
  bytes_ += 3 * kCellBytes + bytes.size();
  return leaf;
}

Term Store::Adopt(std::unique_ptr<Handle> handle) {
  bytes_ += handle->bytes;
  has_had_handles_ = true;
  alignas(kCellBytes)
      const std::array box{Header(Box::kHandle, 0), std::bit_cast<Term>(handle.release())};
  return Leaf(Tagged(box.data(), tag::kBox), /*create=*/true);
}

// Most terms are a few cells. Returns kNone for a larger one.
template <bool kCreate>
Term Store::ConvertSmall(Term ground, int& cells) {
  if (!IsOnHeap(ground)) return ground;
  if (!IsCons(ground)) return IsPartial(ground) ? kNone : Leaf(ground, kCreate);
  if (MemoryOf(ground).heap == ground) return MemoryOf(ground).stored;
  if (--cells < 0) return kNone;
  const Term head = ConvertSmall<kCreate>(Head(ground), cells);
  if (IsStatus(head)) return head;
  const Term tail = ConvertSmall<kCreate>(Tail(ground), cells);
  if (IsStatus(tail)) return tail;
  const Term stored = kCreate ? Pair(head, tail, tag::kCons) : FindPair(head, tail);
  if (stored != kNotStored) MemoryOf(ground) = {ground, stored}, remembers_ = true;
  return stored;
}

// A post-order walk. A status on the work stack says that the term below it has its parts done,
// and kUndecided that its result is also wanted by `shared`.
template <bool kCreate>
Term Store::Convert(Term term, VariableNumbers* variables) {
  constexpr int kMostSmallCells = 16;
  int cells = kMostSmallCells;
  if (const Term small = IsOpen(term) ? kNone : ConvertSmall<kCreate>(term, cells);
      small != kNone) {
    return small;
  }
  SharedParts<Term, Term> shared;
  work_.assign(1, term);
  done_.clear();
  while (!work_.empty()) {
    Term t = Deref(work_.back());
    work_.pop_back();
    if (IsStatus(t)) {
      const bool is_noted = t == kSharedPartsDone;
      t = work_.back();
      work_.pop_back();
      const Term second = done_.back();
      if (IsCons(t)) done_.pop_back();
      const Term first = IsCons(t) ? done_.back() : HeaderOf(t);
      const Term stored = kCreate ? Pair(first, second, Bits(t) & tag::kBox)
                          : first == kNotStored || second == kNotStored ? kNotStored
                          : IsCons(t)                                   ? FindPair(first, second)
                                                                        : FindHashed(first, second);
      if (!IsOpen(t) && stored != kNotStored) {
        MemoryOf(t) = {t, stored};
        remembers_ = true;
      }
      if (!kCreate && stored == kNotStored && !IsOpen(term)) return kNotStored;
      if (is_noted) shared.SetResult(t, stored);
      done_.back() = stored;
    } else if (!IsOnHeap(t)) {
      done_.push_back(t);
    } else if (IsVariable(t)) {
      if (!kCreate) return kNone;
      done_.push_back(Slot(variables->NumberOf(t)));
    } else if (!IsCompound(t)) {
      done_.push_back(Leaf(t, kCreate));
    } else if (MemoryOf(t).heap == t) {
      done_.push_back(MemoryOf(t).stored);
    } else {
      const Meeting meeting = shared.Meet(t);
      if (meeting == Meeting::kAgain) {
        // A part that is met inside itself has no result yet. Only Find() is given such a term.
        if (!shared.HasResult(t)) return kNone;
        done_.push_back(shared.ResultOf(t));
        continue;
      }
      work_.push_back(t);
      work_.push_back(meeting == Meeting::kFirst ? kSharedPartsDone : kPartsDone);
      work_.push_back(SecondPart(t));
      if (IsCons(t)) work_.push_back(Head(t));
    }
  }
  return done_.back();
}

Term Store::Intern(Term term, VariableNumbers& variables) {
  return IsOnHeap(term) ? Convert<true>(term, &variables) : term;
}

Term Store::Find(Term term) {
  if (IsCanonical(term)) return term;
  MJ_ASSERT(HoldsEngineLock(), "the store's work stacks are used under the engine lock");
  return Convert<false>(term, nullptr);
}

std::optional<Term> Store::FindSmall(Term term, int& cells) {
  term = Deref(term);
  if (!IsOnHeap(term)) return term;
  if (IsVariable(term)) return kNone;
  if (!IsCompound(term)) return Leaf(term, /*create=*/false);
  if (--cells < 0 || !IsCons(term)) return std::nullopt;
  const std::optional<Term> head = FindSmall(Head(term), cells);
  if (!head || head == kNone) return head;
  const std::optional<Term> tail = FindSmall(Tail(term), cells);
  if (!tail || IsStatus(*tail)) return tail;
  return head == kNotStored ? kNotStored : FindPair(*head, *tail);
}

void Store::ForgetAddresses() {
  if (std::exchange(remembers_, false)) remembered_.fill({});
}

bool Store::SetMark(Term stored) {
  if (IsLargeLeaf(stored)) return std::exchange(LeafMark(stored), kTrue) == kFalse;
  auto mark = Chunk::Of(stored).marked[Chunk::IndexOf(stored)];
  if (mark) return false;
  mark = true;
  return true;
}

// Takes the chunk's dead cells from their anchors.
void Store::Unlink(Chunk& chunk) {
  for (size_t i = Chunk::kFirstCell; i < chunk.used; ++i) {
    if (chunk.linked[i] && !chunk.marked[i])
      *LinkOfAnchor(chunk.Cell(i)[0], chunk.Cell(i)[1]) &= kHasOthers;
  }
  chunk.linked &= chunk.marked;
}

void Store::Sweep() {
  for (Chunk* chunk : chunks_) Unlink(*chunk);
  bytes_ = 0;
  absl::erase_if(leaves_, [this](const auto& entry) {
    if (std::exchange(LeafMark(entry.second), kFalse) == kFalse) {
      DeleteLeaf(entry.second);
      return true;
    }
    bytes_ += 3 * kCellBytes + entry.first.size();
    if (IsHandle(entry.second)) bytes_ += Handle::Of(entry.second).bytes;
    return false;
  });

  free_ = nullptr;
  const size_t hashed_before = std::exchange(cell_count_, 0);
  std::erase_if(chunks_, [this](Chunk* chunk) {
    const size_t live = chunk->marked.count();
    if (live == 0) {
      UnmapChunks(chunk, kChunkBytes);
      return true;
    }
    bytes_ += live * kCellBytes;
    chunk->hashed &= chunk->marked;
    cell_count_ += chunk->hashed.count();
    for (size_t i = chunk->used; i-- > Chunk::kFirstCell;) {
      if (chunk->marked[i]) continue;
      chunk->links[i - Chunk::kFirstCell] = 0;
      if (kAssertionsOn) chunk->Cell(i)[0] = kPoison;
      chunk->Cell(i)[1] = std::bit_cast<Term>(free_);
      free_ = chunk->Cell(i);
    }
    chunk->marked.reset();
    return false;
  });
  if (cell_count_ != hashed_before) {
    Rebuild(std::max(kFirstCapacity, std::bit_ceil(cell_count_ * 3 / 2)));
  }
}

}  // namespace mj
