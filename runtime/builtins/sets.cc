// Expressions as sorted sequences, sets and multisets.
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "runtime/builtins/builtins.h"
#include "runtime/builtins/sorting.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/handle.h"

namespace mj {
namespace {

using Items = absl::InlinedVector<Term, 64>;

constexpr size_t kMostToScan = 8;

bool CannotBeList(Term t) {
  t = Deref(t);
  return !IsCons(t) && t != kNil && !IsVariable(t);
}

struct TermHash {
  size_t operator()(Term t) const {
    return HashTerm(*m, t, variants ? HashBy::kIndex : HashBy::kIdentity);
  }
  Machine* m;
  bool variants;
};
struct TermEqual {
  bool operator()(Term a, Term b) const {
    return variants ? Variant(*m, a, b) : Identical(*m, a, b);
  }
  Machine* m;
  bool variants;
};

// The `-atom` spellings answer () for what is not a list, and the others raise.
template <void (*kChange)(Machine&, Items&), bool kLenient>
Outcome OnElements(Machine& m, const Term* args) {
  const Outcome list = Viewed(m, args[0]);
  if (list == kUnwind) return list;
  if (kLenient && CannotBeList(*list)) return kNil;
  Items items;
  const Term end = Elements(*list, items);
  if (end != kNil) return RaiseTypeError(m, "list", IsVariable(end) ? end : args[0]);
  kChange(m, items);
  return m.List(items);
}

void Sort(Machine& m, Items& items) {
  if (std::ranges::all_of(items, IsInt)) {
    StableSort(items, [](Term a, Term b) { return IntValue(a) < IntValue(b); });
    return;
  }
  const auto less = [&m](Term a, Term b) { return Compare(m, a, b) < 0; };
  if (items.size() <= kMostToScan || std::ranges::any_of(items, IsOpen)) {
    return StableSort(items, less);
  }
  // A handle's `<` may sort too.
  std::vector<Term> known = std::move(m.memos.sorted);
  StableSort(items, less, known);
  known.assign(items.begin(), items.end());
  m.memos.sorted = std::move(known);
}

void SortDistinct(Machine& m, Items& items) {
  Sort(m, items);
  items.erase(std::unique(items.begin(), items.end(), TermEqual{&m, false}), items.end());
}

// Lets a set be asked with a hash that was worked out before.
struct Hashed {
  Term term;
  size_t hash;
};
struct KnownHash : TermHash {
  using is_transparent = void;
  using TermHash::operator();
  size_t operator()(Hashed known) const { return known.hash; }
};
struct HashedEqual : TermEqual {
  using is_transparent = void;
  using TermEqual::operator();
  bool operator()(Term a, Hashed b) const { return (*this)(a, b.term); }
};

template <bool kVariants>
void KeepFirsts(Machine& m, Items& items) {
  const TermEqual same{&m, kVariants};
  auto* kept = items.begin();
  if (items.size() <= kMostToScan) {
    for (const Term item : items) {
      if (std::none_of(items.begin(), kept, [&](Term t) { return same(t, item); })) *kept++ = item;
    }
    items.erase(kept, items.end());
    return;
  }
  const TermHash hash{&m, kVariants};
  absl::flat_hash_set<Term, KnownHash, HashedEqual> seen(0, KnownHash{hash}, HashedEqual{same});
  seen.reserve(items.size());
  // A large set misses the cache at every step, unless the steps of a batch overlap.
  std::array<Hashed, 16> batch{};
  for (size_t first = 0; first < items.size(); first += batch.size()) {
    const size_t count = std::min(batch.size(), items.size() - first);
    for (size_t i = 0; i < count; ++i) {
      batch[i] = {items[first + i], hash(items[first + i])};
      seen.prefetch(batch[i]);
    }
    for (const Hashed item : std::span(batch).first(count))
      seen.lazy_emplace(item, [&](const auto& insert) { insert(*kept++ = item.term); });
  }
  items.erase(kept, items.end());
}

// Pairs each element of the first list with the first unpaired one of the second that unifies,
// and keeps those that found a partner, or those that did not.
template <bool kKeepPaired>
Outcome PairOff(Machine& m, const Term* args) {
  if (kKeepPaired && (CannotBeList(args[0]) || CannotBeList(args[1]))) return kNil;
  Terms items;
  Terms partners;
  const Term end = Elements(args[0], items);
  if (end != kNil) return IsVariable(end) ? RaiseUnbound(m) : kFail;
  Elements(args[1], partners);

  const bool counted =
      partners.size() > kMostToScan && IsGround(m, args[0]) && IsGround(m, args[1]);
  absl::flat_hash_map<Term, size_t, TermHash, TermEqual> counts(0, TermHash{&m, false},
                                                                TermEqual{&m, false});
  if (counted) {
    for (const Term partner : partners) ++counts[partner];
  }
  const auto take_partner = [&](Term item) {
    if (counted) {
      const auto found = counts.find(item);
      return found != counts.end() && found->second != 0 && found->second-- != 0;
    }
    auto* found = std::ranges::find_if(partners, [&](Term t) { return TryUnify(m, item, t); });
    if (found == partners.end()) return false;
    partners.erase(found);
    return true;
  };
  Terms kept;
  for (const Term item : items) {
    if (take_partner(item) == kKeepPaired) kept.push_back(item);
  }
  return m.List(kept);
}

}  // namespace

void AddSetBuiltins(Program& program) {
  CoreFunctions& core = program.core;
  program.AddBuiltin({.spelling = "sort-atom",
                      .arity = 1,
                      .run = OnElements<Sort, true>,
                      .result = Type::kExpression,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "msort",
                      .arity = 1,
                      .run = OnElements<Sort, false>,
                      .result = Type::kExpression,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "sort",
                      .arity = 1,
                      .run = OnElements<SortDistinct, false>,
                      .result = Type::kExpression,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  core.unique = &program.AddBuiltin({.spelling = "unique-atom",
                                     .arity = 1,
                                     .run = OnElements<KeepFirsts<false>, true>,
                                     .result = Type::kExpression,
                                     .answers = Answers::kAtMostOne,
                                     .needs_lock = false});
  program.AddBuiltin({.spelling = "list_to_set",
                      .arity = 1,
                      .run = OnElements<KeepFirsts<false>, false>,
                      .result = Type::kExpression,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  core.alpha_unique = &program.AddBuiltin({.spelling = "alpha-unique-atom",
                                           .arity = 1,
                                           .run = OnElements<KeepFirsts<true>, true>,
                                           .result = Type::kExpression,
                                           .answers = Answers::kAtMostOne,
                                           .needs_lock = false});
  core.intersection = &program.AddBuiltin({.spelling = "intersection-atom",
                                           .arity = 2,
                                           .run = PairOff<true>,
                                           .result = Type::kExpression,
                                           .answers = Answers::kAtMostOne,
                                           .needs_lock = false});
  core.subtraction = &program.AddBuiltin({.spelling = "subtraction-atom",
                                          .arity = 2,
                                          .run = PairOff<false>,
                                          .result = Type::kExpression,
                                          .answers = Answers::kAtMostOne,
                                          .needs_lock = false});
}

}  // namespace mj
