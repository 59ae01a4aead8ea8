#include <numeric>

#include "library/persistence/image.h"
#include "runtime/base/whole_files.h"
#include "runtime/machine/shared_state.h"

namespace mj::image {
namespace {

constexpr uint32_t kNoNode = UINT32_MAX;
using Numbers = FlatArray<uint32_t>;

template <class T>
std::string_view BytesOf(const T& array) {
  return {reinterpret_cast<const char*>(array.begin()), array.size() * sizeof(array[0])};
}

// Numbers the distinct parts of stored, ground terms.
class Dictionary {
 public:
  explicit Dictionary(Machine& m) : m_(m), symbols_(m.shared.symbols.count()) {}

  // kNoNode if it holds a closure or a handle.
  uint32_t NumberOf(Term term) {
    if (const uint32_t known = Find(term); known != kNoNode) return known;
    for (work_.assign(1, term); !work_.empty();) {
      const Term t = work_.back();
      if (!IsCons(t)) {
        if (!AddLeaf(t)) return kNoNode;
        work_.pop_back();
      } else if (const Node cell{Find(Head(t)), Find(Tail(t))}; cell.first == kNoNode) {
        work_.push_back(Head(t));
      } else if (cell.second == kNoNode) {
        work_.push_back(Tail(t));
      } else {
        Add(t, cell);
        work_.pop_back();
      }
    }
    return nodes.size() - 1;
  }
  uint32_t NumberOfLayout(Term layout) {
    const auto [entry, is_new] = layout_numbers_.try_emplace(layout);
    if (is_new) entry->second = *layouts.Extend(1) = NumberOf(layout);
    return entry->second | kIsLayout;
  }
  void Prefetch(Term term) {
    if (IsCons(term) || IsSymbol(term)) __builtin_prefetch(&EntryOf(term));
  }
  bool IsFull() const { return nodes.size() >= Node::kLeaf / 2 || leaves.size() >= Node::kLeaf; }

  Numbers Slots() const {
    Numbers slots(std::bit_ceil(nodes.size() * 3 / 2 + 1));
    const size_t mask = slots.size() - 1;
    // In batches, so that the cache misses overlap.
    std::array<size_t, 32> homes{};
    for (size_t first = 0; first < nodes.size(); first += homes.size()) {
      const size_t count = std::min(homes.size(), nodes.size() - first);
      for (size_t i = 0; i < count; ++i) {
        homes[i] = HashOf(nodes[first + i]) & mask;
        __builtin_prefetch(&slots[homes[i]]);
      }
      for (size_t i = 0; i < count; ++i) {
        while (slots[homes[i]] != 0) homes[i] = (homes[i] + 1) & mask;
        slots[homes[i]] = first + i + 1;
      }
    }
    return slots;
  }

  FlatArray<Node> nodes;
  std::string leaves;
  Numbers layouts;

 private:
  uint64_t HashOf(Node node) const {
    return node.is_leaf() ? Hash(std::string_view(leaves).substr(node.first, node.length()))
                          : Hash(node);
  }
  // The term's number plus one, or zero. Cells that lie together are mostly met together.
  uint32_t& EntryOf(Term t) {
    constexpr size_t kCellBytes = 2 * sizeof(Term);
    if (IsSymbol(t)) return symbols_[SymbolId(t)];
    if (!IsCons(t)) return other_leaves_[t];
    Numbers& chunk =
        cells_.try_emplace(Bits(t) / kChunkBytes, kChunkBytes / kCellBytes).first->second;
    return chunk[Bits(t) % kChunkBytes / kCellBytes];
  }
  uint32_t Find(Term t) { return EntryOf(t) - 1; }
  void Add(Term t, Node node) {
    *nodes.Extend(1) = node;
    EntryOf(t) = nodes.size();
  }
  bool AddLeaf(Term t) {
    const size_t start = leaves.size();
    if (!PutLeaf(m_, t, leaves)) return false;
    Add(t,
        {static_cast<uint32_t>(start), static_cast<uint32_t>(leaves.size() - start) | Node::kLeaf});
    return true;
  }

  Machine& m_;
  Numbers symbols_;
  absl::flat_hash_map<uint64_t, Numbers> cells_;  // By the chunk that they lie in.
  absl::flat_hash_map<Term, uint32_t> other_leaves_;
  absl::flat_hash_map<Term, uint32_t> layout_numbers_;
  std::vector<Term> work_;
};

// Appends its columns, if it is plain.
bool AddPlain(const Space& space, Space::Row row, Dictionary& dictionary, Numbers& columns) {
  if (space.IsAmongOthers(row) || row.fields().empty() || row.table->HasVariables(row.number) ||
      !Space::MayBeBacked(row.head())) {
    return false;
  }
  std::array<uint32_t, Space::kMostColumns> numbers;
  size_t count = 0;
  if (row.table->is_packed()) numbers[count++] = dictionary.NumberOfLayout(row.table->layout());
  for (const Term field : row.fields()) {
    if ((numbers[count++] = dictionary.NumberOf(field)) == kNoNode) return false;
  }
  std::copy_n(numbers.begin(), count, columns.Extend(count));
  return true;
}

// A counting sort of the columns by their nodes.
void FindUses(const Numbers& atom_starts, const Numbers& columns, Numbers& starts, Numbers& uses) {
  constexpr size_t kAhead = 32;  // So that the cache misses overlap.
  const auto start_of = [&](size_t at) -> uint32_t& { return starts[columns[at] & ~kIsLayout]; };
  for (size_t at = 0; at < columns.size(); ++at) {
    if (at + kAhead < columns.size()) __builtin_prefetch(&start_of(at + kAhead));
    ++start_of(at);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  size_t atom = atom_starts.size() - 1;
  for (size_t at = columns.size(); at-- > 0;) {
    if (at >= 2 * kAhead) {
      __builtin_prefetch(&start_of(at - (2 * kAhead)));
      __builtin_prefetch(&uses[start_of(at - kAhead) - 1]);
    }
    while (atom_starts[atom] > at) --atom;
    uses[--start_of(at)] = atom;
  }
}

}  // namespace

bool Save(Machine& m, const Space& space, const std::string& path, FormatFault& fault) {
  constexpr uint32_t kAhead = 8;
  constexpr size_t kMostPlaces = UINT32_MAX - Space::kMostColumns;
  Dictionary dictionary(m);
  Numbers atom_starts(1), columns, other_places;
  std::vector<Term> others;
  bool is_full = false;
  space.ForEachRow(0, [&](Space::Row row) {
    const size_t place = atom_starts.size() - 1;
    if ((is_full |= dictionary.IsFull() || columns.size() + place >= kMostPlaces)) return;
    const Term* later = row.table->Columns(std::min(row.number + kAhead, row.table->rows() - 1));
    for (uint32_t i = 0; i < row.table->width(); ++i) dictionary.Prefetch(later[i]);
    if (!AddPlain(space, row, dictionary, columns)) {
      *other_places.Extend(1) = place;
      others.push_back(space.AtomAt(m, row));
    }
    *atom_starts.Extend(1) = columns.size();
  });
  if (is_full || dictionary.IsFull()) return false;
  std::string other_bytes;
  fault = WriteBinary(m, m.List(others), other_bytes);
  if (fault) return true;
  Numbers use_starts(dictionary.nodes.size() + 1), uses(columns.size());
  FindUses(atom_starts, columns, use_starts, uses);
  std::ranges::copy(dictionary.layouts, uses.Extend(dictionary.layouts.size()));
  const Numbers slots = dictionary.Slots();

  const std::array<std::string_view, kSectionCount> sections{
      BytesOf(atom_starts),  BytesOf(columns),    BytesOf(dictionary.nodes),
      BytesOf(slots),        BytesOf(use_starts), BytesOf(uses),
      BytesOf(other_places), dictionary.leaves,   other_bytes};
  Sizes sizes{};
  std::ranges::transform(sections, sizes.begin(), &std::string_view::size);
  const std::string start =
      std::string(kSnapshotSignature) + kVersion + std::string(BytesOf(sizes));
  std::vector<std::string_view> pieces{start};
  pieces.insert(pieces.end(), sections.begin(), sections.end());
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  for (const std::string_view piece : pieces)
    XXH3_64bits_update(&state, piece.data(), piece.size());
  const std::array checksum{XXH3_64bits_digest(&state)};
  pieces.push_back(BytesOf(checksum));
  fault = ReplaceWhole(path, pieces);
  return true;
}

}  // namespace mj::image
