// The first layer of a Machine: making terms on its heap.
//
// Allocation never collects, so a term that C++ code has just made stays where it is until the code
// runs a query.
#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "runtime/machine/memos.h"
#include "runtime/machine/registers.h"
#include "runtime/memory/heap.h"

namespace mj {

class Allocator : public Registers {
 public:
  // No room yet. Asking for some adds to these pointers, which is undefined for null ones.
  Allocator() { heap_top = heap_limit = args; }

  // `words` is even.
  Term* Allocate(size_t words) {
    Term* at = heap_top;
    if (at + words > heap_limit) [[unlikely]] {
      return AllocateSlowly(words);
    }
    heap_top = at + words;
    return at;
  }
  Term* AllocateSlowly(size_t words);
  Term Cons(Term head, Term tail) {
    return Tagged(Pair(head, tail), tag::kCons | ((Bits(head) | Bits(tail)) & tag::kOpen));
  }
  // `element` gives each by its position.
  template <class Element>
  Term Flat(size_t length, Element element) {
    MJ_ASSERT(MayBeFlat(length), "a flat expression has a bounded length");
    Term* words = Allocate(EvenWords(length));
    words[EvenWords(length) - 1] = kNil;
    uint64_t all = 0;
#pragma clang loop vectorize(disable)
    for (size_t i = 0; i < length; ++i) all |= Bits(words[length - 1 - i] = element(i));
    return Tagged(words, FlatTags(length) | (all & tag::kOpen));
  }
  Term List(std::span<const Term> items, Term tail = kNil);
  Term List(std::initializer_list<Term> items) { return List({items.begin(), items.size()}); }
  Term Partial(Term name, Term arguments) {
    return Tagged(Pair(Header(Box::kPartial, SymbolId(name)), arguments),
                  tag::kBox | (Bits(arguments) & tag::kOpen));
  }
  Term Float(double number) {
    return Tagged(Pair(Header(Box::kFloat, 0), std::bit_cast<Term>(number)), tag::kBox);
  }
  Term String(std::string_view text);
  Term NewVariable() {
    Term* at = Allocate(2);
    at[0] = Tagged(at, tag::kVariable);
    at[1] = serial;
    serial = Int(IntValue(serial) + kSerialStep);
    return at[0];
  }
  Term NewCell(Term content) { return Tagged(Pair(Header(Box::kCell, 0), content), tag::kBox); }
  void SetCell(Term cell, Term content) {
    // A cell that already points at a young term is already listed.
    const Term before = std::exchange(Words(cell)[1], content);
    if (!HeapChunk::Of(cell).moves && IsYoung(content) && !IsYoung(before)) {
      heap.written_cells.push_back(cell);
    }
  }

  Heap heap;
  Memos memos;

 private:
  Term* Pair(Term first, Term second) {
    Term* at = Allocate(2);
    at[0] = first;
    at[1] = second;
    return at;
  }
};

}  // namespace mj
