#include "library/persistence/image_reader.h"

#include "runtime/machine/shared_state.h"

namespace mj::image {
namespace {

// Looking atoms up goes on until it has cost about as much as reading them all would.
constexpr size_t kAtomsPerRead = 8;
constexpr size_t kReadsPerCandidate = 8;
constexpr int kMostCells = 256;  // Of a part that is looked up.

std::string_view TextOf(const FlatArray<char>& bytes) { return {bytes.begin(), bytes.size()}; }

}  // namespace

bool Reader::CheckSound(Machine& m) {
  const FormatFault fault = file_->Check();
  if (fault) RaiseFileFault(m, path_, *fault);
  return !fault;
}

uint32_t Reader::FindNode(uint64_t hash, absl::FunctionRef<bool(Node)> is_it) {
  const size_t slots = file_->Count(kSlots);
  for (size_t step = 0; file_->Require(step < slots); ++step) {
    const uint32_t slot = file_->ReadOne(kSlots, (hash + step) % slots);
    if (slot == 0) break;
    if (is_it(file_->ReadOne<Node>(kNodes, slot - 1))) return slot - 1;
  }
  return kAbsent;
}

std::optional<uint32_t> Reader::NodeOf(Machine& m, Term term, int& cells) {
  term = Plain(Deref(term));
  if (term == kNone || IsVariable(term) || --cells < 0) return std::nullopt;
  if (!IsCons(term)) {
    std::string leaf;
    if (!PutLeaf(m, term, leaf)) return kAbsent;
    return FindNode(Hash(leaf), [&](Node node) {
      return node.is_leaf() && node.length() == leaf.size() &&
             TextOf(file_->Read<char>(kLeaves, node.first, node.length())) == leaf;
    });
  }
  const std::optional<uint32_t> head = NodeOf(m, Head(term), cells);
  if (head.value_or(kAbsent) == kAbsent) return head;
  const std::optional<uint32_t> tail = NodeOf(m, Tail(term), cells);
  if (tail.value_or(kAbsent) == kAbsent) return tail;
  const Node cell{*head, *tail};
  return FindNode(Hash(cell), [cell](Node node) { return node == cell; });
}

Term Reader::StoredLeaf(Machine& m, std::string_view bytes) {
  const Outcome leaf = ReadLeaf(m, bytes);
  return file_->Require(leaf != kFail) ? m.shared.store.Intern(*leaf) : kNil;
}

Term Reader::Build(Machine& m, uint32_t number, Built& built) {
  for (std::vector<uint32_t> work{number}; !work.empty();) {
    const uint32_t next = work.back();
    if (built.contains(next)) {
      work.pop_back();
      continue;
    }
    const auto node = file_->ReadOne<Node>(kNodes, next);
    if (!file_->Require(node.is_leaf() || std::max(node.first, node.second) < next)) return kNil;
    Term made = kNone;
    if (node.is_leaf()) {
      made = StoredLeaf(m, TextOf(file_->Read<char>(kLeaves, node.first, node.length())));
    } else if (built.contains(node.first) && built.contains(node.second)) {
      made = m.shared.store.Cons(built.at(node.first), built.at(node.second));
    } else {
      work.insert(work.end(), {node.second, node.first});
    }
    if (made != kNone) built.emplace(next, made);
  }
  return built.at(number);
}

FlatArray<uint32_t> Reader::Layouts() {
  const size_t uses = file_->Count(kColumns);
  return file_->Read(kUses, uses, file_->Count(kUses) - uses);
}

bool Reader::Narrow(Uses& uses, std::optional<uint32_t> node) {
  if (node == kAbsent) uses.count = 0;
  if (!node || uses.count == 0) return uses.count != 0;
  const FlatArray<uint32_t> range = file_->Read(kUseStarts, *node, 2);
  if (range.size() != 0 && range[1] - range[0] < uses.count) uses = {range[0], range[1] - range[0]};
  return uses.count != 0;
}

bool Reader::VisitRows(Machine& m, std::optional<uint32_t> layout, std::span<const Term> pattern,
                       Built& built, Visit visit) {
  Uses rarest{0, AtomCount()};
  Narrow(rarest, layout);
  for (const Term column : pattern) {
    int cells = kMostCells;
    if (!Narrow(rarest, NodeOf(m, column, cells))) return true;
  }
  if (file_->reads() + rarest.count * kReadsPerCandidate > AtomCount() / kAtomsPerRead)
    return false;

  FlatArray<uint32_t> uses = file_->Read(kUses, rarest.first, rarest.count);
  const size_t start = layout ? 1 : 0;
  for (const uint32_t atom : std::span(uses.begin(), std::unique(uses.begin(), uses.end()))) {
    const FlatArray<uint32_t> range = file_->Read(kAtomStarts, atom, 2);
    if (range.size() == 0 || range[1] - range[0] != start + pattern.size()) continue;
    const FlatArray<uint32_t> nodes = file_->Read(kColumns, range[0], start + pattern.size());
    if (nodes.size() == 0 || (layout ? nodes[0] != (*layout | kIsLayout) : nodes[0] >= kIsLayout))
      continue;
    Terms row;
    for (size_t i = start; i < nodes.size(); ++i) row.push_back(Build(m, nodes[i], built));
    visit(clock_ + atom + 1, layout ? built.at(*layout) : kWhole, row);
  }
  return true;
}

Outcome Reader::ForEachCandidate(Machine& m, std::span<const Term> pattern, Visit visit) {
  const size_t before = m.shared.store.bytes();
  Built built;
  if (!VisitRows(m, std::nullopt, pattern, built, visit)) return kUndecided;
  int cells = kMostCells;
  const std::optional<uint32_t> head = NodeOf(m, pattern[0], cells);
  for (const uint32_t node : Layouts()) {
    if (head && file_->ReadOne<Node>(kNodes, node).first != *head) continue;
    const Term layout = Build(m, node, built);
    if (!file_->Require(IsLayout(m.shared.store, layout))) break;
    if (PartsOf(layout).size() != pattern.size()) continue;
    const RowPattern row(layout, pattern);
    if (row.may_match && !VisitRows(m, node, row.fields(), built, visit)) return kUndecided;
  }
  m.shared.NoteGrowth(m.shared.store.bytes() - before);
  return CheckSound(m) ? kTrue : kUnwind;
}

bool Reader::ForEach(Machine& m, Visit visit) {
  FlatArray<Term> terms;
  {
    const FlatArray<char> leaves = file_->ReadAll<char>(kLeaves);
    for (const Node node : file_->ReadAll<Node>(kNodes)) {
      const bool fits = node.is_leaf() ? size_t{node.first} + node.length() <= leaves.size()
                                       : std::max(node.first, node.second) < terms.size();
      if (!file_->Require(fits)) break;
      const Term made = node.is_leaf()
                            ? StoredLeaf(m, TextOf(leaves).substr(node.first, node.length()))
                            : m.shared.store.Cons(terms[node.first], terms[node.second]);
      *terms.Extend(1) = made;
    }
  }
  const auto term_of = [&](uint32_t node) {
    return file_->Require(node < terms.size()) ? terms[node] : kNil;
  };
  absl::flat_hash_map<uint32_t, size_t> widths;  // Of each layout's rows.
  for (const uint32_t node : Layouts()) {
    if (file_->Require(IsLayout(m.shared.store, term_of(node))))
      widths[node | kIsLayout] = CountFields(terms[node]);
  }
  const FlatArray<uint32_t> starts = file_->ReadAll(kAtomStarts);
  const FlatArray<uint32_t> nodes = file_->ReadAll(kColumns);
  size_t plain = 0;
  std::array<Term, Space::kMostColumns> columns{};
  for (size_t atom = 0; atom + 1 < starts.size(); ++atom) {
    const size_t width = size_t{starts[atom + 1]} - starts[atom];
    if (!file_->Require(width <= columns.size() && starts[atom + 1] <= nodes.size())) break;
    if (width == 0) continue;
    const uint32_t* own = &nodes[starts[atom]];
    for (size_t i = 0; i < width; ++i) columns[i] = term_of(own[i] & ~kIsLayout);
    const std::span<const Term> row(columns.data(), width);
    if (own[0] < kIsLayout) {
      if (file_->Require(Space::MayBeBacked(row[0]))) visit(clock_ + atom + 1, kWhole, row);
    } else if (file_->Require(width > 1 && widths[own[0]] == width - 1)) {
      visit(clock_ + atom + 1, row[0], row.subspan(1));
    }
    ++plain;
  }
  file_->Require(plain == size());
  return CheckSound(m);
}

Outcome Reader::Others(Machine& m, std::vector<uint64_t>& born) {
  Term atoms = kNil;
  file_->Require(!ReadAtoms(m, TextOf(file_->ReadAll<char>(kOthers)), atoms));
  for (const uint32_t place : file_->ReadAll(kOtherPlaces)) {
    const uint64_t time = clock_ + place + 1;
    file_->Require(time <= end() && (born.empty() || born.back() < time));
    born.push_back(time);
  }
  file_->Require(PartsOf(atoms).size() == born.size());
  return CheckSound(m) ? atoms : kUnwind;
}

Outcome Reader::Atoms(Machine& m) {
  std::vector<uint64_t> born;
  const Outcome others = Others(m, born);
  if (others == kUnwind) return kUnwind;
  std::vector<Term> atoms(AtomCount(), kNil);
  Term rest = *others;
  for (const uint64_t time : born) atoms[time - clock_ - 1] = Head(std::exchange(rest, Tail(rest)));
  const auto place = [&](uint64_t time, Term layout, std::span<const Term> row) {
    atoms[time - clock_ - 1] = AtomOf(m, layout, row);
  };
  return ForEach(m, place) ? m.List(atoms) : kUnwind;
}

}  // namespace mj::image
