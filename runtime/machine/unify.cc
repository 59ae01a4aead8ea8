#include "runtime/machine/unify.h"

#include "runtime/machine/constraints.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/shared_state.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/numbers.h"
#include "runtime/terms/sharing.h"

namespace mj {
namespace {

// Descends both terms, left to right, wherever they have the same shape. `leaves` judges every
// other pair, and the walk stops at the first that it refuses.
template <bool kSkipShared, class Leaves>
[[gnu::always_inline]] inline bool WalkTogether(Machine& m, Term a, Term b, Leaves leaves) {
  SharedParts<std::pair<Term, Term>> shared;
  std::vector<Term>& stack = m.scratch;
  stack.clear();
  while (true) {
    a = Deref(a);
    b = Deref(b);
    if (a != b || (!kSkipShared && IsOpen(a))) {
      const bool conses = IsCons(a) && IsCons(b);
      if (conses || (IsPartial(a) && IsPartial(b) && PartialName(a) == PartialName(b))) {
        if (shared.Meet({a, b}) != Meeting::kAgain) {
          const Term head_a = FirstPart(a);
          const Term head_b = FirstPart(b);
          a = SecondPart(a);
          b = SecondPart(b);
          if (!conses || (head_a == head_b && (kSkipShared || !IsOpen(head_a)))) continue;
          if (a != kNil || b != kNil) {
            stack.push_back(a);
            stack.push_back(b);
          }
          a = head_a;
          b = head_b;
          continue;
        }
      } else if (!leaves(a, b)) {
        return false;
      }
    }
    if (stack.empty()) return true;
    b = stack.back();
    stack.pop_back();
    a = stack.back();
    stack.pop_back();
  }
}

bool SameBox(Term a, Term b) {
  a = Plain(a);
  b = Plain(b);
  return a == b ||
         (IsBox(a) && IsBox(b) && HeaderOf(a) == HeaderOf(b) && LeafBytes(a) == LeafBytes(b));
}

[[gnu::always_inline]] inline bool SameLeaf(Term a, Term b) {
  return IsBox(a) || IsBox(b) ? SameBox(a, b) : a == b;
}

int Rank(Term t) {
  if (IsVariable(t)) return 0;
  if (IsNumber(t)) return 1;
  if (IsString(t)) return 2;
  if (t == kNil) return 3;
  if (IsSymbol(t)) return 4;
  if (IsHandle(t)) return 7;
  return IsCons(t) ? 5 : 6;
}

std::strong_ordering CompareLeaves(const Symbols& symbols, Term a, Term b) {
  if (Rank(a) != Rank(b)) return Rank(a) <=> Rank(b);
  if (IsVariable(a)) return VariableSerial(a) <=> VariableSerial(b);
  if (IsNumber(a)) return OrderNumbers(a, b);
  if (IsString(a)) return StringValue(a) <=> StringValue(b);
  if (IsHandle(a)) return Handle::Of(a).serial <=> Handle::Of(b).serial;
  if (IsPartial(a)) return CompareLeaves(symbols, PartialName(a), PartialName(b));
  const std::strong_ordering by_name = symbols.Name(a) <=> symbols.Name(b);
  return by_name != 0 ? by_name : SymbolId(a) <=> SymbolId(b);
}

// A handle that is a number sorts among the numbers, by its own `<`. `by_age` breaks a tie.
std::strong_ordering CompareWithHandle(Machine& m, Term a, Term b, std::strong_ordering by_age) {
  m.Lock();
  constexpr int kOfNumbers = 1;
  const auto rank = [](Term t) {
    return IsHandle(t) && Handle::Of(t).IsNumber() ? kOfNumbers : Rank(t);
  };
  if (rank(a) != rank(b)) return rank(a) <=> rank(b);
  if (rank(a) != kOfNumbers) return by_age;
  const Handle& judge = Handle::Of(IsHandle(a) ? a : b);
  if (judge.Operate(m, "<", std::array{a, b}) == kTrue) return std::strong_ordering::less;
  if (judge.Operate(m, "<", std::array{b, a}) == kTrue) return std::strong_ordering::greater;
  return by_age;
}

[[gnu::always_inline]] inline bool UnifyLeaves(Machine& m, Term a, Term b) {
  // The newer variable is bound to the older, which keeps their order and the chains short.
  if (IsVariable(b) && (!IsVariable(a) || VariableSerial(b) > VariableSerial(a))) std::swap(a, b);
  if (!IsVariable(a)) return SameLeaf(a, b);
  m.Bind(a, b);
  return true;
}

[[gnu::noinline]] bool UnifyWithChecks(Machine& m, Term a, Term b) {
  return WalkTogether<true>(m, a, b, [&m](Term x, Term y) { return UnifyLeaves(m, x, y); });
}

// Most terms are small, and plain recursion is quickest for them. It stops after this many cells.
constexpr int kQuickSteps = 48;

[[gnu::noinline]] bool IdenticalWithChecks(Machine& m, Term a, Term b) {
  return WalkTogether<true>(m, a, b, SameLeaf);
}

bool IdenticalLists(Machine& m, Term a, Term b, int& steps);

[[gnu::always_inline]] inline bool IdenticalElements(Machine& m, Term x, Term y, int& steps) {
  return x == y || (!(IsCanonical(x) && IsCanonical(y)) && IdenticalLists(m, x, y, steps));
}

[[gnu::always_inline]] inline bool IdenticalFlat(Machine& m, Term a, Term b, int& steps) {
  const std::span<const Term> left = FlatWords(a);
  const std::span<const Term> right = FlatWords(b);
  if (left.size() != right.size()) return false;
  for (size_t i = left.size(); i-- > 0;) {
    if (!IdenticalElements(m, left[i], right[i], steps)) return false;
  }
  return true;
}

bool IdenticalLists(Machine& m, Term a, Term b, int& steps) {
  for (; a != b; a = Tail(a), b = Tail(b)) {
    if (IsFlat(a) && IsFlat(b) && --steps >= 0) return IdenticalFlat(m, a, b, steps);
    if (IsCanonical(a) && IsCanonical(b)) return false;
    if (!IsCons(a) || !IsCons(b)) {
      const bool has_parts = IsOpen(a) || IsOpen(b) || IsPartial(a);
      return has_parts ? IdenticalWithChecks(m, a, b) : SameLeaf(a, b);
    }
    if (--steps < 0) return IdenticalWithChecks(m, a, b);
    if (!IdenticalElements(m, Head(a), Head(b), steps)) return false;
  }
  return true;
}

bool UnifyLists(Machine& m, Term a, Term b, int& steps) {
  const auto unify = [&](Term x, Term y) __attribute__((always_inline)) {
    x = Deref(x);
    y = Deref(y);
    return x == y ||
           (IsCompound(x) && IsCompound(y) ? UnifyLists(m, x, y, steps) : UnifyLeaves(m, x, y));
  };
  for (; a != b; a = Deref(Tail(a)), b = Deref(Tail(b))) {
    if (IsFlat(a) && IsFlat(b) && --steps >= 0) {
      const std::span<const Term> left = FlatWords(a);
      const std::span<const Term> right = FlatWords(b);
      return std::equal(left.rbegin(), left.rend(), right.rbegin(), right.rend(), unify);
    }
    if (!IsCompound(a) || !IsCompound(b)) return UnifyLeaves(m, a, b);
    if (!IsCons(a) || !IsCons(b) || --steps < 0) return UnifyWithChecks(m, a, b);
    if (!unify(Head(a), Head(b))) return false;
  }
  return true;
}

[[gnu::noinline]] std::strong_ordering CompareWithChecks(Machine& m, Term a, Term b) {
  std::strong_ordering order = std::strong_ordering::equal;
  WalkTogether<true>(m, a, b, [&](Term x, Term y) {
    order = CompareLeaves(m.shared.symbols, a = x, b = y);
    return order == 0;
  });
  // Only now, since a plugin's code may start another walk.
  return order != 0 && (IsHandle(a) || IsHandle(b)) ? CompareWithHandle(m, a, b, order) : order;
}

std::strong_ordering CompareLists(Machine& m, Term a, Term b, int& steps) {
  const auto compare = [&](Term x, Term y) __attribute__((always_inline)) {
    if (x == y) return std::strong_ordering::equal;
    return IsInt(x) && IsInt(y) ? IntValue(x) <=> IntValue(y) : CompareLists(m, x, y, steps);
  };
  for (; a != b; a = Tail(a), b = Tail(b)) {
    if (IsFlat(a) && IsFlat(b) && --steps >= 0) {
      const std::span<const Term> left = FlatWords(a);
      const std::span<const Term> right = FlatWords(b);
      return std::lexicographical_compare_three_way(left.rbegin(), left.rend(), right.rbegin(),
                                                    right.rend(), compare);
    }
    if (!IsCons(a) || !IsCons(b) || --steps < 0) {
      const auto is_simple = [](Term t) { return IsImmediate(t) || IsFloat(t); };
      return is_simple(a) && is_simple(b) ? CompareLeaves(m.shared.symbols, a, b)
                                          : CompareWithChecks(m, a, b);
    }
    if (const auto order = compare(Head(a), Head(b)); order != 0) return order;
  }
  return std::strong_ordering::equal;
}

[[gnu::always_inline]] inline uint64_t HashLeaf(Machine& m, Term t, HashBy by) {
  if (by == HashBy::kName && IsSymbol(t)) {
    return std::hash<std::string_view>{}(m.shared.symbols.Name(t));
  }
  if (by != HashBy::kName && IsFloat(t)) return std::bit_cast<uint64_t>(FloatValue(t));
  if (IsBox(t)) return std::hash<std::string_view>{}(LeafBytes(t));
  return IsVariable(t) && by != HashBy::kIdentity ? tag::kVariable : Bits(t);
}

[[gnu::always_inline]] inline bool UnifyTerms(Machine& m, Term a, Term b) {
  a = Deref(a);
  b = Deref(b);
  if (a == b) return true;
  if (!IsCompound(a) || !IsCompound(b)) return UnifyLeaves(m, a, b);
  int steps = kQuickSteps;
  return IsCons(a) && IsCons(b) ? UnifyLists(m, a, b, steps) : UnifyWithChecks(m, a, b);
}

[[gnu::noinline]] bool UnifyAndPropagate(Machine& m, Term a, Term b) {
  const uint64_t height = m.trail_height;
  return UnifyTerms(m, a, b) && PropagateSlowly(m, height);
}

}  // namespace

bool UnifySlowly(Machine& m, Term a, Term b) {
  if (!IsOpen(a) && !IsOpen(b)) return IdenticalSlowly(m, a, b);
  if (m.ChecksBindings()) [[unlikely]] {
    return UnifyAndPropagate(m, a, b);
  }
  return UnifyTerms(m, a, b);
}

bool UnifyWithoutWaking(Machine& m, Term a, Term b) { return UnifyTerms(m, a, b); }

bool IdenticalSlowly(Machine& m, Term a, Term b) {
  int steps = 8 * kQuickSteps;
  return IsFlat(a) && IsFlat(b) ? IdenticalFlat(m, a, b, steps) : IdenticalLists(m, a, b, steps);
}

bool Variant(Machine& m, Term a, Term b) {
  VariableNumbers left;
  VariableNumbers right;
  return WalkTogether<false>(m, a, b, [&](Term x, Term y) {
    return IsVariable(x) && IsVariable(y) ? left.NumberOf(x) == right.NumberOf(y) : SameLeaf(x, y);
  });
}

std::strong_ordering Compare(Machine& m, Term a, Term b) {
  if (IsInt(a) && IsInt(b)) return IntValue(a) <=> IntValue(b);
  int steps = kQuickSteps;
  return CompareLists(m, a, b, steps);
}

template <bool kByName>
static uint64_t Hash(Machine& m, Term term, HashBy by) {
  // Bounds the work on cyclic and heavily shared terms.
  constexpr size_t kMostParts = size_t{1} << 14;
  uint64_t hash = 0;
  std::vector<Term>& stack = m.scratch;
  stack.clear();
  for (size_t parts = 0; parts < kMostParts; ++parts) {
    for (; IsCons(term) && IsImmediate(Head(term)) && !kByName && parts + 2 < kMostParts;
         parts += 2) {
      hash = Mix(hash + 1, Bits(Head(term)));
      term = Tail(term);
    }
    term = Plain(Deref(term));
    if (!IsCompound(term)) {
      hash = Mix(hash, HashLeaf(m, term, by));
      if (stack.empty()) break;
      term = stack.back();
      stack.pop_back();
      continue;
    }
    hash = kByName ? Mix(hash, Bits(term) & tag::kBox) : hash + 1;
    const Term first = Plain(Deref(FirstPart(term)));
    term = SecondPart(term);
    if (IsCompound(first)) {
      stack.push_back(std::exchange(term, first));
    } else if (++parts < kMostParts) {
      hash = Mix(hash, HashLeaf(m, first, by));
    }
  }
  return hash;
}

uint64_t HashTerm(Machine& m, Term term, HashBy by) {
  return by == HashBy::kName ? Hash<true>(m, term, by) : Hash<false>(m, term, by);
}

}  // namespace mj
