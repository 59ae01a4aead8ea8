#include "ir/goals/goal_builder.h"

#include <algorithm>
#include <utility>

namespace mj::ir {

Goal& GoalBuilder::Add(Goal::Kind kind, NodeSpan arguments, Node* out) {
  Goal* goal = arena.New(
      Goal{.kind = kind, .arguments = arena.Nodes(arguments), .out = out, .origin = origin});
  Append({goal, goal});
  return *goal;
}

void GoalBuilder::Append(Block block) {
  if (block.first == nullptr) return;
  (block_->first == nullptr ? block_->first : block_->last->next) = block.first;
  block_->last = block.last;
}

Block GoalBuilder::Nested(Action action) {
  Block block;
  Block* outer = std::exchange(block_, &block);
  action();
  block_ = outer;
  return block;
}

Block GoalBuilder::Branch(Node* out, Maker make) {
  return Nested([&] {
    Goal& first = Unify(out, out);
    first.arguments[1] = make();
  });
}

void GoalBuilder::Choose(Goal::Kind kind, NodeSpan arguments, std::span<const Block> blocks,
                         Node* out) {
  Goal& goal = Add(kind, arguments, out);
  if (kind == Goal::Kind::kSoftIf) goal.role = ChoiceRole::kAggregate;
  goal.blocks = arena.Array<Block>(blocks.size());
  std::ranges::copy(blocks, goal.blocks.begin());
}

Goal& GoalBuilder::Scoped(Goal::Kind kind, Action action) {
  const bool outer = std::exchange(has_cut, false);
  Choose(kind, {}, std::array{Nested(action), Block{}});
  block_->last->has_cut = std::exchange(has_cut, outer);
  return *block_->last;
}

Node* GoalBuilder::If(Node* condition, Maker then, Maker otherwise) {
  Node* out = arena.Variable();
  const Block first = Branch(out, then);
  Choose(Goal::Kind::kIf, {&condition, 1}, std::array{first, Branch(out, otherwise)});
  return out;
}

Node* GoalBuilder::IfAny(Action test, Maker then, Maker otherwise) {
  Node* out = arena.Variable();
  Choose(Goal::Kind::kSoftIf, {},
         std::array{Nested(test), Branch(out, then), Branch(out, otherwise)});
  return out;
}

Node* GoalBuilder::Fail() {
  Add(Goal::Kind::kFail);
  return arena.Variable();
}

void GoalBuilder::Exhaust(Action action) {
  const Block all = Nested([&] {
    Scoped(Goal::Kind::kScope, action);
    Fail();
  });
  Choose(Goal::Kind::kOr, {}, std::array{all, Block{}});
  block_->last->role = ChoiceRole::kAggregate;
}

void GoalBuilder::Require(Node* condition) {
  If(condition, [&] { return Value(kTrue); }, [&] { return Fail(); });
}

Node* GoalBuilder::Cut() {
  has_cut = true;
  Add(Goal::Kind::kCut);
  return Value(kTrue);
}

}  // namespace mj::ir
