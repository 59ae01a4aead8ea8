// Common subexpressions: what a path has computed already is not computed again.
#include "ir/lower/builder.h"

namespace mj::ir {

void Builder::NoteComputed(const void* operation, const Operands& operands, Operand answer) {
  if (simplify_.share && !is_rare_) {
    computed_.push_back({NewToken(), operation, operands, answer, calls_.size()});
  }
}

// The answer that the operation gave for the goal's arguments, or kNone. A handle among them may
// read otherwise after an effect.
Operand Builder::ComputedBefore(const Goal& goal, const void* operation) {
  constexpr size_t kMostRemembered = 64;
  std::erase_if(computed_, [](const Computed& one) { return one.token->binding == nullptr; });
  if (computed_.size() > kMostRemembered) computed_.erase(computed_.begin());
  const auto is_in = [](Node* argument, Operand operand) {
    const Node* built = ResolveBuilt(argument);
    return built->kind == Node::Kind::kValue && built->value == operand;
  };
  const auto is_pure = [this](Function* called) {
    return called != nullptr && simplify_.is_pure(*called);
  };
  for (const Computed& one : std::views::reverse(computed_)) {
    if (one.operation != operation || !std::ranges::equal(goal.arguments, one.operands, is_in)) {
      continue;
    }
    return std::ranges::all_of(std::span(calls_).subspan(one.calls), is_pure) ? one.answer : kNone;
  }
  return kNone;
}

// Purity is known of calls with ground arguments, and an answer with variables has new ones each
// time.
bool Builder::TrySplitRepeatedCall(Goal& goal, bool tail) {
  if (!goal.blocks.empty() || !IsFresh(goal.out)) return false;
  const Operand answer = ComputedBefore(goal, goal.function);
  if (answer == kNone || !simplify_.is_pure(*goal.function) || !Afford(goal, 1)) return false;
  const auto usually = [&](Label open) {
    RequireCurrent(open);
    for (const Operand operand : MaterializeAll(goal.arguments)) {
      if (operand.IsRegister()) out_.Emit(Op::kIsClosed, std::array{operand}, {open});
    }
    out_.Emit(Op::kIsClosed, std::array{answer}, {open});
    UnifyValue(answer, goal.out);
  };
  Speculate(goal, tail, usually, arena_.Only(goal));
  return true;
}

}  // namespace mj::ir
