#include "frontend/translate/variables.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace mj {
namespace {

// How many of a form's last parts are a scope of their own: its variables and its body.
size_t ScopedParts(const Terms& parts) {
  if (parts[0] == sym::kLambda && parts.size() == 3) return 2;
  if ((parts[0] == sym::kMapAtom || parts[0] == sym::kFilterAtom) && parts.size() == 4) return 2;
  return parts[0] == sym::kFoldlAtom && parts.size() == 6 ? 3 : 0;
}

}  // namespace

Terms SlotsIn(Term term) {
  Terms slots;
  absl::flat_hash_set<Term> seen;
  for (Terms work{term}; !work.empty();) {
    term = work.back();
    work.pop_back();
    if (IsSlot(term)) {
      if (seen.insert(term).second) slots.push_back(term);
    } else if (IsOpen(term)) {
      work.insert(work.end(), {SecondPart(term), FirstPart(term)});
    }
  }
  return slots;
}

Terms SharedBetween(Term part, std::span<const Term> whole) {
  absl::flat_hash_map<Term, int64_t> elsewhere;
  Terms shared;
  const auto count = [&](Term term, int64_t step) {
    for (Terms work{term}; !work.empty();) {
      term = Deref(work.back());
      work.pop_back();
      if (IsSlot(term) || IsVariable(term)) {
        if ((elsewhere[term] += step) == -1 && step < 0) shared.push_back(term);
      } else if (IsOpen(term)) {
        work.insert(work.end(), {SecondPart(term), FirstPart(term)});
      }
    }
  };
  count(part, -1);
  for (const Term term : whole) count(term, 1);
  shared.erase(
      std::remove_if(shared.begin(), shared.end(), [&](Term one) { return elsewhere[one] == 0; }),
      shared.end());
  return shared;
}

Terms Variables::SharedWithRest(Term part) const {
  return SharedBetween(part, std::array{equation_->parameters, equation_->body});
}

void Variables::NoteVisible(Term term) {
  for (Terms work{term}; !work.empty();) {
    term = work.back();
    work.pop_back();
    if (IsSlot(term)) {
      if (SlotNumber(term) >= visible_.size()) visible_.resize(SlotNumber(term) + 1);
      visible_[SlotNumber(term)] = true;
    } else if (IsOpen(term)) {
      Terms parts;
      work.push_back(Elements(IsCons(term) ? term : PartialArguments(term), parts));
      work.insert(work.end(), parts.begin(), parts.end() - (IsCons(term) ? ScopedParts(parts) : 0));
    }
  }
}

void Variables::BeginEquation(const Function& function, const Equation& equation) {
  function_ = &function;
  equation_ = &equation;
  slots_.clear();
  visible_.clear();
  knows_visible_ = false;
}

ir::Node*& Variables::Place(Term slot) {
  if (SlotNumber(slot) >= slots_.size()) slots_.resize(std::max(SlotNumber(slot) + 1, 16U));
  return slots_[SlotNumber(slot)];
}

ir::Node* Variables::NodeOf(Term slot) {
  ir::Node*& node = Place(slot);
  if (node == nullptr) node = arena_.Variable();
  return node;
}

void Variables::FindVisible() {
  if (std::exchange(knows_visible_, true)) return;
  for (const Term slot : SlotsIn(equation_->parameters)) {
    // The variables of an evaluated term are parameters only so that they can be bound.
    if (!function_->evaluated || SlotNumber(slot) % 2 == 0) NoteVisible(slot);
  }
  NoteVisible(equation_->body);
}

Terms Variables::CapturedBy(Term parameters, Term body) {
  FindVisible();
  const Terms own = SlotsIn(parameters);
  Terms captured;
  for (const Term slot : SlotsIn(body)) {
    const bool visible = SlotNumber(slot) < visible_.size() && visible_[SlotNumber(slot)];
    if (visible && std::ranges::count(own, slot) == 0) captured.push_back(slot);
  }
  return captured;
}

Terms Variables::SlotsFor(std::span<ir::Node* const> nodes, size_t visible) {
  FindVisible();
  size_t unused = std::max(slots_.size(), visible_.size());
  for (const Term part : {equation_->parameters, equation_->body}) {
    for (const Term slot : SlotsIn(part)) unused = std::max<size_t>(unused, SlotNumber(slot) + 1);
  }
  Terms slots;
  for (ir::Node* node : nodes) {
    size_t number = std::ranges::find(slots_, node) - slots_.begin();
    if (number == slots_.size()) {
      number = unused++;
      Rebind(Slot(number), node);
      if (slots.size() < visible) NoteVisible(Slot(number));
    }
    slots.push_back(Slot(number));
  }
  return slots;
}

}  // namespace mj
