#include "runtime/machine/copy.h"

#include <absl/container/flat_hash_map.h>

#include "runtime/machine/constraints.h"
#include "runtime/machine/unify.h"
#include "runtime/memory/store.h"

namespace mj {
namespace {

// Most terms are small trees. A plain recursive walk takes at most this many steps, and then
// gives way to one that remembers what it has seen.
constexpr int kQuickSteps = 1024;

Term Rebuild(Machine& m, Term like, Term head, Term tail) {
  return IsCons(like) ? m.Cons(head, tail) : m.Partial(PartialName(like), tail);
}

class Copier {
 public:
  explicit Copier(Machine& m) : m_(m) {}

  // kNone if the term is too large.
  Term FastPath(Term t) {
    t = Deref(t);
    if (!IsOpen(t)) return t;
    if (IsVariable(t)) return Renamed(t);
    if (++steps_ > kQuickSteps) return kNone;
    if (IsFlat(t) && MayBeFlat(FlatWords(t).size())) {
      const std::span<const Term> words = FlatWords(t);
      const Term copy =
          m_.Flat(words.size(), [&](size_t i) { return FastPath(words.rbegin()[i]); });
      return steps_ > kQuickSteps ? kNone : copy;
    }
    const Term head = FastPath(FirstPart(t));
    const Term tail = head == kNone ? kNone : FastPath(SecondPart(t));
    return tail == kNone ? kNone : Rebuild(m_, t, head, tail);
  }

  // Keeps sharing and cycles. kNone on the stack says that the term below has its parts done.
  Term CopyWithChecks(Term term) {
    std::vector<Term> work{term};
    std::vector<Term> done;
    while (!work.empty()) {
      const bool indirect = IsVariable(work.back());
      const Term t = Deref(work.back());
      work.pop_back();
      if (t == kNone) {
        FinishCompound(work.back(), done);
        work.pop_back();
      } else if (!IsOpen(t)) {
        done.push_back(t);
      } else if (IsVariable(t)) {
        done.push_back(Renamed(t));
      } else if (const auto [copy, added] = copies_.try_emplace(t, kNone); !added) {
        // Still being copied: a cycle, which a variable will close.
        if (copy->second == kNone && indirect) copy->second = m_.NewVariable();
        if (copy->second == kNone) {
          work.insert(work.end(), {t, kNone, SecondPart(t), FirstPart(t)});
        } else {
          done.push_back(copy->second);
        }
      } else {
        work.insert(work.end(), {t, kNone, SecondPart(t), FirstPart(t)});
      }
    }
    return done.back();
  }

 private:
  void FinishCompound(Term original, std::vector<Term>& done) {
    const Term tail = done.back();
    done.pop_back();
    done.back() = Rebuild(m_, original, done.back(), tail);
    Term& copy = copies_[original];
    if (IsVariable(copy)) Words(copy)[0] = done.back();
    copy = done.back();
  }

  Term Renamed(Term variable) {
    const uint32_t number = numbers_.NumberOf(variable);
    if (number == renamed_.size()) renamed_.push_back(m_.NewVariable());
    return renamed_[number];
  }

  Machine& m_;
  int steps_ = 0;
  VariableNumbers numbers_;
  Terms renamed_;
  absl::flat_hash_map<Term, Term> copies_;
};

// Returns how many of `steps` are left after a walk over `t`, or else one of these.
constexpr int kTooLarge = -1;
constexpr int kCyclic = -2;
// A cycle through elements is found by Brent's method: `landmark` is an expression that contains
// `t`, and moves down each time that the depth doubles.
int WalkSmall(Term t, int steps, Term landmark = kNone, unsigned depth = 1) {
  if (t == landmark) return kCyclic;
  if ((depth & (depth - 1)) == 0) landmark = t;
  const auto walk = [&](Term element) {
    element = Deref(element);
    if (IsOpen(element) && !IsVariable(element))
      steps = WalkSmall(element, steps, landmark, depth + 1);
    return steps >= 0;
  };
  for (; IsOpen(t) && !IsVariable(t); t = Deref(SecondPart(t))) {
    if (--steps < 0) return kTooLarge;
    if (IsFlat(t)) {
      for (const Term element : FlatWords(t)) {
        if (!walk(element)) break;
      }
      break;
    }
    if (IsCons(t) && !walk(Head(t))) break;
  }
  return steps;
}

Term InstantiateDeep(Machine& m, Term stored, SlotValues& slots) {
  std::vector<Term> work{stored};
  std::vector<Term> done;
  while (!work.empty()) {
    const Term t = work.back();
    work.pop_back();
    if (IsStatus(t)) {
      const Term tail = done.back();
      done.pop_back();
      done.back() = Rebuild(m, work.back(), done.back(), tail);
      if (t == kSharedPartsDone) slots.copies.SetResult(work.back(), done.back());
      work.pop_back();
    } else if (!IsOpen(t) || IsSlot(t)) {
      done.push_back(Instantiate(m, t, slots));
    } else if (const Meeting meeting = slots.copies.Meet(t); meeting == Meeting::kAgain) {
      done.push_back(slots.copies.ResultOf(t));
    } else {
      const Term finish = meeting == Meeting::kFirst ? kSharedPartsDone : kPartsDone;
      work.insert(work.end(), {t, finish, SecondPart(t), FirstPart(t)});
    }
  }
  return done.back();
}

Term InstantiateAt(Machine& m, Term stored, SlotValues& slots);

[[gnu::always_inline]] inline Term InstantiatePart(Machine& m, Term stored, SlotValues& slots) {
  if (!IsOpen(stored)) return stored;
  if (!IsSlot(stored)) return InstantiateAt(m, stored, slots);
  Term& value = slots[stored];
  if (value == kNone) value = m.NewVariable();
  return value;
}

// `stored` is an open compound. Takes a few elements at a time.
Term InstantiateAt(Machine& m, Term stored, SlotValues& slots) {
  if (--slots.quick_steps < 0 || !IsCons(stored)) return InstantiateDeep(m, stored, slots);
  std::array<Term, 8> elements;
  size_t count = 0;
  for (; count < elements.size() && IsCons(stored); stored = Tail(stored)) {
    elements[count++] = InstantiatePart(m, Head(stored), slots);
  }
  if (stored == kNil && MayBeFlat(count))
    return m.Flat(count, [&](size_t i) { return elements[i]; });
  return m.List(std::span(elements).first(count), InstantiatePart(m, stored, slots));
}

bool UnifyLists(Machine& m, Term term, Term stored, SlotValues& slots);

[[gnu::always_inline]] inline bool UnifyPart(Machine& m, Term term, Term stored,
                                             SlotValues& slots) {
  term = Deref(term);
  if (IsSlot(stored)) {
    Term& value = slots[stored];
    if (value != kNone) return Unify(m, term, value);
    value = term;
    return true;
  }
  if (IsVariable(term)) {
    m.Bind(term, InstantiatePart(m, stored, slots));
    return Propagate(m, m.trail_height - 1);
  }
  if (IsImmediate(term) || IsImmediate(stored)) return Plain(term) == stored;
  if (IsCons(term) && IsCons(stored) && IsOpen(stored) && --slots.quick_steps >= 0) {
    return UnifyLists(m, term, stored, slots);
  }
  return Unify(m, term, InstantiatePart(m, stored, slots));
}

bool UnifyLists(Machine& m, Term term, Term stored, SlotValues& slots) {
  for (; IsCons(term) && IsCons(stored); term = Tail(term), stored = Tail(stored)) {
    if (Head(term) != Head(stored) && !UnifyPart(m, Head(term), Head(stored), slots)) return false;
  }
  return term == stored || UnifyPart(m, term, stored, slots);
}

}  // namespace

Term& SlotValues::Further(uint32_t number) {
  if (number >= rest_.size()) rest_.resize(number + 1, kNone);
  return rest_[number];
}

void CopyAll(Machine& m, std::span<Term> terms) {
  Copier copier(m);
  for (Term& term : terms) {
    const Term copy = copier.FastPath(term);
    term = copy != kNone ? copy : copier.CopyWithChecks(term);
  }
}

bool IsCyclicSlowly(Machine& m, Term term) {
  const int left = WalkSmall(Deref(term), kQuickSteps);
  if (left != kTooLarge) return left == kCyclic;
  absl::flat_hash_map<Term, bool> finished;
  std::vector<Term>& work = m.scratch;
  work.assign(1, term);
  while (!work.empty()) {
    const Term t = Deref(work.back());
    work.pop_back();
    if (t == kNone) {
      finished[work.back()] = true;
      work.pop_back();
    } else if (IsOpen(t) && IsCompound(t)) {
      const auto [entry, added] = finished.try_emplace(t, false);
      if (added) {
        work.insert(work.end(), {t, kNone, SecondPart(t), FirstPart(t)});
      } else if (!entry->second) {
        return true;
      }
    }
  }
  return false;
}

bool IsGround(Machine& m, Term term) {
  SharedParts<Term> shared;
  std::vector<Term>& work = m.scratch;
  work.assign(1, term);
  while (!work.empty()) {
    const Term t = Deref(work.back());
    work.pop_back();
    if (IsVariable(t)) return false;
    if (!IsOpen(t) || shared.Meet(t) == Meeting::kAgain) continue;
    work.push_back(SecondPart(t));
    if (IsCons(t)) work.push_back(Head(t));
  }
  return true;
}

size_t LeastTextSize(Term term, size_t most) {
  // kNone on the stack ends a noted part, which lies below it with the count at its start.
  SharedParts<Term, size_t> shared;
  size_t count = 0;
  for (Terms work{term}; !work.empty() && count <= most;) {
    const Term t = Deref(work.back());
    work.pop_back();
    if (t == kNone) {
      shared.SetResult(work.back(), count - IntValue(work.end()[-2]));
      work.resize(work.size() - 2);
      continue;
    }
    if (!IsCompound(t)) {
      count += IsBox(t) && !IsFloat(t) ? LeafBytes(t).size() - sizeof(Term) : 0;
      continue;
    }
    const Meeting meeting = shared.Meet(t);
    if (meeting == Meeting::kAgain) {
      count += shared.HasResult(t) ? shared.ResultOf(t) : 0;
      continue;
    }
    if (meeting == Meeting::kFirst)
      work.insert(work.end(), {Int(static_cast<int64_t>(count)), t, kNone});
    ++count;
    work.push_back(SecondPart(t));
    if (IsCons(t)) work.push_back(Head(t));
  }
  return count;
}

Term Instantiate(Machine& m, Term stored, SlotValues& slots) {
  return InstantiatePart(m, stored, slots);
}

bool UnifyWithTemplate(Machine& m, Term term, Term stored, SlotValues& slots) {
  return UnifyPart(m, term, stored, slots);
}

}  // namespace mj
