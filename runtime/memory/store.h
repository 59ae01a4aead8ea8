// The home of terms that outlast a computation: atoms in spaces, equations, constants in code.
//
// Stored terms never move and never point into a heap. Ground ones are interned, so they compare
// and hash as words. A stored term with variables is a template, whose variables are slots.
// A cell is found from its *anchor*, which is its tail or, in the last cell of a list, its head.
// Most anchors have one such cell and point to it, which spares the hash table and its cache
// misses. A full collection marks what is in use, and Sweep() frees the rest.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/base/pages.h"
#include "runtime/base/shared.h"
#include "runtime/terms/term.h"
#include "runtime/terms/variable_numbers.h"

namespace mj {

class Handle;

// What Store::Find() gives for a term that it does not have. It equals no stored term.
constexpr Term kNotStored{0x4D};

class Store {
 public:
  Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // The parts must be stored terms, immediates or slots.
  Term Cons(Term head, Term tail) { return Pair(head, tail, tag::kCons); }
  Term Partial(Term name, Term arguments) {
    return Pair(Header(Box::kPartial, SymbolId(name)), arguments, tag::kBox);
  }
  Term List(std::span<const Term> items, Term tail = kNil);
  Term Adopt(std::unique_ptr<Handle> handle);

  // The stored form of a term that is not cyclic.
  Term Intern(Term term, VariableNumbers& variables);
  Term Intern(Term term) {
    VariableNumbers variables;
    return Intern(term, variables);
  }

  // The same in place, for the columns of a row, which share their slots.
  void InternAll(std::span<Term> columns) {
    VariableNumbers variables;
    for (Term& column : columns) {
      if (IsOnHeap(column)) column = Intern(column, variables);
    }
  }

  // Each starts a cache miss that interning will have. A cell has two, one after the other.
  void PrefetchFloat(Term number) const { PrefetchHashed(HeaderOf(number), Words(number)[1]); }
  void PrefetchAnchor(Term head, Term tail);
  void PrefetchCell(Term head, Term tail);

  // The stored twin of a term: kNotStored if it is ground and has none, kNone if it is not ground.
  Term Find(Term term);
  // The same without the work stacks, so for any reader. Nothing if it has more than a few cells.
  std::optional<Term> FindSmall(Term term) {
    int cells = 256;
    return FindSmall(term, cells);
  }

  // Heap terms are remembered by address, so every collection must call this.
  void ForgetAddresses();
  // Returns false if the term was marked already.
  static bool SetMark(Term stored);
  void Sweep();
  size_t bytes() const { return bytes_; }
  // Any thread may ask.
  bool has_had_handles() const { return has_had_handles_; }

 private:
  struct Chunk;
  // Abseil would take the standard library's, which is slower.
  struct HashBytes {
    size_t operator()(std::string_view bytes) const {
      return absl::HashOf(absl::string_view(bytes.data(), bytes.size()));
    }
  };
  struct Remembered {
    Term heap;
    Term stored;
  };
  template <bool kCreate>
  Term Convert(Term term, VariableNumbers* variables);

  template <bool kCreate>
  Term ConvertSmall(Term ground, int& cells);

  std::optional<Term> FindSmall(Term term, int& cells);
  Term Pair(Term first, Term second, uint64_t tags);
  uint64_t* LinkOfAnchor(Term first, Term second, bool adds = false);
  Term FindPair(Term first, Term second);
  Term FindHashed(Term first, Term second);
  void PrefetchHashed(Term first, Term second) const;
  void Unlink(Chunk& chunk);
  Term Leaf(Term box, bool create);
  Term* NewCell();
  void Insert(uint64_t hash, Term term);
  void Rebuild(size_t capacity);
  Remembered& MemoryOf(Term heap) { return remembered_[(Bits(heap) >> 4) % remembered_.size()]; }

  std::vector<Chunk*> chunks_;
  Term* free_ = nullptr;  // Cells freed by the last sweep, linked through their second word.
  // Open addressing. An entry is a term, with sixteen bits of its hash above the address.
  FlatArray<uint64_t> cells_;
  size_t cell_count_ = 0;
  FlatArray<uint64_t> symbol_links_;  // By SymbolId().
  FlatArray<uint64_t> integer_links_;
  absl::flat_hash_map<std::string_view, Term, HashBytes>
      leaves_;  // Strings, big integers and handles.
  size_t bytes_ = 0;
  Shared<bool> has_had_handles_;

  // Makes storing (S $t) cost one step when $t was stored a moment ago.
  std::array<Remembered, 1024> remembered_{};
  bool remembers_ = false;
  std::vector<Term> work_;
  std::vector<Term> done_;
};

}  // namespace mj
