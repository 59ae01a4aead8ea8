#include "runtime/spaces/join_access.h"

#include <ranges>

namespace mj {
namespace {

VariableSet SlotsIn(Term part) {
  VariableSet slots = 0;
  for (; IsOpen(part) && IsCompound(part); part = SecondPart(part)) {
    slots |= SlotsIn(FirstPart(part));
  }
  return slots | (IsSlot(part) ? VariableSet{1} << SlotNumber(part) : 0);
}

}  // namespace

VariableSet VariablesOf(const JoinPattern& pattern) {
  VariableSet variables = 0;
  for (const Term column : pattern.columns) variables |= SlotsIn(column);
  return variables;
}

JoinAccess::JoinAccess(const JoinPattern& pattern, VariableSet bound)
    : table_(pattern.table),
      head_(pattern.columns[0]),
      variables_(VariablesOf(pattern)),
      binds_(variables_ & ~bound) {
  for (uint32_t i = 0; i < pattern.columns.size(); ++i) {
    AddKeys(pattern.columns[i], bound);
    is_nested_ |= IsOpen(pattern.columns[i]) && !IsSlot(pattern.columns[i]);
    (IsOpen(pattern.columns[i]) ? others_ : constants_).push_back({i, pattern.columns[i]});
  }
  shape_.Finish();
  uint64_t factor = 1;
  for (const Term key : std::views::reverse(keys_)) {
    if (IsSlot(key)) {
      slot_keys_.push_back({SlotNumber(key), factor});
    } else {
      constant_hash_ += factor * Bits(key);
    }
    factor *= Index::kFactor;
  }
}

void JoinAccess::AddKeys(Term part, VariableSet bound) {
  const bool is_known = !IsOpen(part) || (IsSlot(part) && ((bound >> SlotNumber(part)) & 1) != 0);
  if (is_known && keys_.size() < KeyShape::kMostKeys) {
    shape_.Key();
    keys_.push_back(part);
  } else if (IsCons(part) && !is_known) {
    shape_.Enter();
    for (Term rest = part; IsCons(rest); rest = Tail(rest)) AddKeys(Head(rest), bound);
    shape_.Leave();
  } else {
    shape_.Skip();
  }
}

bool JoinAccess::BindPart(Term part, Term value, Term* values) {
  for (; IsOpen(part); part = SecondPart(part), value = SecondPart(value)) {
    if (IsSlot(part)) return BindSlot(part, value, values);
    if (!IsCompound(value) || IsCons(part) != IsCons(value)) return false;
    const Term first = FirstPart(part);
    const bool fits = !IsOpen(first)  ? first == FirstPart(value)
                      : IsSlot(first) ? BindSlot(first, FirstPart(value), values)
                                      : BindPart(first, FirstPart(value), values);
    if (!fits) return false;
  }
  return part == value;
}

std::vector<JoinAccess::Weight> JoinAccess::WeightsOfColumns(const JoinAccess& earlier) const {
  std::vector<Weight> weights;
  for (const auto [slot, factor] : slot_keys_) {
    if (((earlier.binds_ >> slot) & 1) == 0) continue;
    const auto column = std::ranges::find(earlier.others_, Slot(slot), &Column::part);
    if (column == earlier.others_.end()) return {};
    weights.push_back({column->number, factor});
  }
  return weights;
}

bool JoinAccess::Fits(uint32_t row) const {
  if (!HasConstants(table_->Columns(row)) || table_->IsDead(row)) return false;
  std::array<Term, JoinPattern::kMostVariables> values;
  values.fill(kNone);
  return Bind(table_->Columns(row), values.data());
}

void JoinAccess::Narrow(std::span<const uint64_t> hashes) {
  constexpr size_t kBits = 1 << 18;
  std::vector<bool> wanted(kBits);
  for (const uint64_t hash : hashes) wanted[Mix(hash, 0) % kBits] = true;
  const Table& whole = *table_;
  copy_ = std::make_unique<Table>(whole.width());
  copy_->BeginCopyOf(*table_, nullptr);
  std::array<Term, JoinPattern::kMostVariables> values;
  for (uint32_t row = 0; row < whole.rows(); ++row) {
    PrefetchParts(row + kRowsAhead);
    if (!HasConstants(whole.Columns(row))) continue;
    for (VariableSet left = variables_; left != 0; left &= left - 1)
      values[std::countr_zero(left)] = kNone;
    if (Bind(whole.Columns(row), values.data()) && wanted[Mix(Hash(values.data()), 0) % kBits] &&
        !whole.IsDead(row)) {
      copy_->CopyRow(row);
    }
  }
  table_ = copy_.get();
}

uint32_t JoinAccess::EstimateRows() const {
  if (ExistingIndex() != nullptr) {
    return IndexOfTable(/*may_wait=*/false)->Find(*table_, constant_hash_).length;
  }
  constexpr uint32_t kMostSamples = 256;
  const uint32_t rows = table_->rows();
  const uint32_t samples = std::min(rows, kMostSamples);
  uint64_t fitting = 0;
  for (uint64_t i = 0; i < samples; ++i) {
    // One at random from each stretch, since rows often repeat a few relations in turn.
    fitting += Fits((i * rows / samples) + (Mix(i, 0) % (rows / samples))) ? 1 : 0;
  }
  return samples == 0 ? 0 : fitting * rows / samples;
}

}  // namespace mj
