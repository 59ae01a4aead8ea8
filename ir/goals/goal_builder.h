// Appends goals to a block, with helpers for the shapes that recur.
//
//   Node* sign = If(is_negative, [&] { return Value(Int(-1)); }, [&] { return Value(Int(1)); });
#pragma once

#include <absl/functional/function_ref.h>

#include "ir/goals/goals.h"

namespace mj::ir {

using NodeSpan = std::span<Node* const>;

class GoalBuilder {
 public:
  using Action = absl::FunctionRef<void()>;
  // Appends goals, and returns the node of their result.
  using Maker = absl::FunctionRef<Node*()>;

  explicit GoalBuilder(Arena& memory) : arena(memory) {}

  Node* Value(Term constant) { return arena.Value(constant); }
  Node* List(std::initializer_list<Node*> elements) {
    return arena.List({elements.begin(), elements.size()});
  }

  Goal& Add(Goal::Kind kind, NodeSpan arguments = {}, Node* out = nullptr);
  Goal& Unify(Node* a, Node* b) { return Add(Goal::Kind::kUnify, std::array{a, b}); }
  Goal& last() const { return *block_->last; }

  // The goals that `action` makes, as a block that is not appended yet.
  Block Nested(Action action);
  void Append(Block block);
  // A block whose goals come after the unification of its result with `out`.
  Block Branch(Node* out, Maker make);
  // Appends a goal that has blocks.
  void Choose(Goal::Kind kind, NodeSpan arguments, std::span<const Block> blocks,
              Node* out = nullptr);
  // Appends a goal that limits the cuts in the block that `action` makes.
  Goal& Scoped(Goal::Kind kind, Action action);

  Node* If(Node* condition, Maker then, Maker otherwise);
  // Runs `then` for each answer of `test`, and `otherwise` if it has none.
  Node* IfAny(Action test, Maker then, Maker otherwise);
  // Fails unless the condition is True.
  void Require(Node* condition);
  Node* Fail();
  Node* Cut();
  // Runs goals for all their answers, and then goes on with nothing bound.
  void Exhaust(Action action);

  Arena& arena;
  Origin origin;         // Of the goals that are added from now on.
  bool has_cut = false;  // In the innermost scope so far.

 private:
  Block* block_ = nullptr;
};

}  // namespace mj::ir
