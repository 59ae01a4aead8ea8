// What builtins remember of ground terms, so as not to walk them again.
//
// A ground term never changes, and its address stands for it until a collection moves or frees it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <vector>

#include "runtime/memory/heap.h"
#include "runtime/terms/lists.h"

namespace mj {

inline bool IsYoung(Term t) { return IsOnHeap(t) && HeapChunk::Of(t).moves; }

// The answers to questions about ground terms. A question or an answer may mention stored terms.
template <class Answer>
class TermMemo {
 public:
  const Answer* Find(Term term, Term question = kNone) const {
    const Map& map = IsYoung(term) ? young_ : lasting_;
    const auto found = map.find(Key{term, question});
    return found != map.end() ? &found->second : nullptr;
  }
  void Add(Term term, Term question, Answer answer) {
    (IsYoung(term) ? young_ : lasting_).try_emplace(Key{term, question}, answer);
  }
  void Forget(bool all) {
    young_.clear();
    if (all) lasting_.clear();
  }

 private:
  using Key = std::pair<Term, Term>;
  struct Hash {
    size_t operator()(Key key) const { return Mix(Bits(key.first), Bits(key.second)); }
  };
  using Map = absl::flat_hash_map<Key, Answer, Hash>;

  Map young_;
  Map lasting_;
};

struct Memos {
  // Before a collection. A minor one leaves old and stored terms where they are.
  void Forget(bool all) {
    lengths.Forget(all);
    types.Forget(all);
    if (all) type_templates.clear();
    for (Indexed& one : indexed) {
      if (all || IsYoung(one.list)) one = {};
    }
    sorted = {};
  }

  // Of some of the cells of long, proper lists.
  TermMemo<int64_t> lengths;

  // A list that has been indexed lately, with as many of its elements as were asked for.
  struct Indexed {
    Term list = kNil;
    Term rest = kNil;
    std::vector<Term> elements;
  };
  std::array<Indexed, 8> indexed;

  // The elements of the last ground list that was sorted.
  std::vector<Term> sorted;

  // For the template of an expected type, that of the type which a term then has; see types.cc.
  TermMemo<Term> types;
  absl::flat_hash_map<Terms, Term> type_templates;  // By their parts.
  uint64_t types_as_of = 0;                         // Program::changes()
};

}  // namespace mj
