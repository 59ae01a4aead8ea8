#include "runtime/spaces/keys.h"

#include "runtime/machine/shared_state.h"

namespace mj {

namespace {

bool IsPairOfLeaves(Term t) {
  for (int i = 0; i < 2; ++i, t = Deref(Tail(t))) {
    if (!IsCons(t) || IsCompound(Deref(Head(t)))) return false;
  }
  return t == kNil;
}

}  // namespace

void KeyShape::Finish() {
  while (!steps_.empty() && steps_.back() == Step::kSkip) steps_.pop_back();
}

void KeyShape::Leave() {
  Finish();
  if (steps_.back() == Step::kEnter) {
    steps_.back() = Step::kSkip;
  } else {
    steps_.push_back(Step::kLeave);
  }
}

uint64_t KeyShape::Columns() const {
  uint64_t columns = 0;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i] == Step::kEnter) return 0;
    if (steps_[i] == Step::kKey) columns |= uint64_t{1} << i;
  }
  return columns;
}

bool KeyShape::KeysOf(const Term* columns, Terms& keys) const {
  Terms rests;  // Of the expressions that have been entered.
  for (const Step step : steps_) {
    if (step == Step::kLeave) {
      rests.pop_back();
      continue;
    }
    Term part = rests.empty() ? *columns++ : rests.back();
    if (!rests.empty() && !IsSlot(part)) {
      if (!IsCons(part)) return false;
      rests.back() = Tail(part);
      part = Head(part);
    }
    if (step == Step::kKey) keys.push_back(part);
    if (step == Step::kEnter) rests.push_back(part);
  }
  return true;
}

inline bool Probe::HasRoom() const {
  constexpr size_t kStepsForEachKey = 8;
  return keys.size() < reach_.keys && shape.size() < reach_.keys * kStepsForEachKey;
}

[[gnu::always_inline]] inline Term Probe::Add(Term part, int depth) {
  part = Deref(part);
  if (part == kNone || IsVariable(part)) {
    shape.Skip();
    return kNone;
  }
  if (!IsImmediate(part) || !HasRoom()) return AddSlowly(Plain(part), depth);
  shape.Key();
  keys.push_back(part);
  return part;
}

Probe::Probe(Machine& m, std::span<Term> columns, Reach reach) : m_(m), reach_(reach) {
  for (Term& column : columns) {
    const Term stored = Add(column, 0);
    is_flat &= column == kNone || stored != kNone;
    if (!IsStatus(stored)) column = stored;
  }
  shape.Finish();
}

Term Probe::StoredTwin(Term part) {
  Store& store = m_.shared.store;
  // Find() remembers ground terms, and is the slower to meet a variable.
  if (!m_.locked || IsOpen(part)) {
    if (const std::optional<Term> stored = store.FindSmall(part)) return *stored;
  }
  needs_lock |= !m_.locked;
  return m_.locked ? store.Find(part) : kNone;
}

Term Probe::AddSlowly(Term part, int depth) {
  // Looking up each level of a deep, open expression would be quadratic.
  constexpr int kMostDepthOfOpenKey = 2;
  const bool may_be_key = (!IsOpen(part) || depth <= kMostDepthOfOpenKey) &&
                          !(reach_.splits_pairs && depth == 0 && IsPairOfLeaves(part));
  const Term stored = IsCanonical(part) ? part : may_be_key ? StoredTwin(part) : kNone;
  is_absent |= stored == kNotStored;
  const bool enters = IsCons(part) && (stored == kNone || reach_.splits);
  if (enters && depth < reach_.depth && HasRoom()) {
    shape.Enter();
    for (; IsCons(part) && HasRoom(); part = Deref(Tail(part))) Add(Head(part), depth + 1);
    is_partial |= IsCons(part);
    shape.Leave();
  } else if (stored != kNone && HasRoom()) {
    shape.Key();
    keys.push_back(stored);
  } else {
    shape.Skip();
    is_partial |= enters || stored != kNone;
  }
  return stored;
}

}  // namespace mj
