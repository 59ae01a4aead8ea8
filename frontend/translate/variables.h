// The variables of the equation that is being translated: the node of each slot, and which of them
// a lambda captures.
#pragma once

#include <memory_resource>
#include <vector>

#include "ir/goals/goals.h"
#include "runtime/terms/lists.h"

namespace mj {

// The slots of a template, each once and in order.
Terms SlotsIn(Term term);

// The variables or slots of `part` that `whole` has elsewhere too, each once and in order.
Terms SharedBetween(Term part, std::span<const Term> whole);

class Variables {
 public:
  using Slots = std::pmr::vector<ir::Node*>;

  explicit Variables(ir::Arena& arena) : arena_(arena), slots_(arena.resource()) {}

  void BeginEquation(const Function& function, const Equation& equation);

  ir::Node* NodeOf(Term slot);
  void Rebind(Term slot, ir::Node* node) { Place(slot) = node; }
  // Changes to the slots of another template, or back.
  void Swap(Slots& other) { slots_.swap(other); }
  Slots NoSlots() const { return Slots(arena_.resource()); }

  // The slots that stand for these nodes, which are new ones where there are none yet. The first
  // `visible` of them can be captured.
  Terms SlotsFor(std::span<ir::Node* const> nodes, size_t visible);
  // Lets lambdas capture the variables that the term has outside its own lambdas and loops.
  void NoteVisible(Term term);
  // The slots that a lambda with this body takes from around it.
  Terms CapturedBy(Term parameters, Term body);
  // The slots of a part of the equation that the rest of it can see.
  Terms SharedWithRest(Term part) const;

 private:
  ir::Node*& Place(Term slot);
  void FindVisible();

  ir::Arena& arena_;
  const Function* function_ = nullptr;
  const Equation* equation_ = nullptr;
  Slots slots_;
  std::vector<bool> visible_;  // By slot. It is filled when the first lambda or loop is met.
  bool knows_visible_ = false;
};

}  // namespace mj
