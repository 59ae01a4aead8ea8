// A body in logical form: what the front end produces, and the IR is built from.
//
// Goals run in order, over nodes, which are terms known at compile time. The front end states
// every unification where the language puts it and leaves it to Build() to find that most of them
// cost nothing. Everything here lives in one arena.
#pragma once

#include <memory_resource>
#include <span>

#include "ir/code/code.h"

namespace mj::ir {

struct Node {
  enum class Kind : uint8_t {
    kVariable,
    kValue,    // `value`.
    kList,     // `items`, the last of which is the tail.
    kPartial,  // `value` is the name, and `items` holds the list of arguments.
  };

  bool IsConstant() const { return kind == Kind::kValue && !value.IsRegister(); }
  Term constant() const { return value.constant(); }
  std::span<Node*> elements() const { return items.first(items.size() - 1); }

  Kind kind;
  uint32_t last_use = 0;  // The position of the last goal that can reach it.
  uint32_t visit = 0;
  Operand value;
  std::span<Node*> items;
  // On the path being built: what a variable stands for, or the register that holds a structure.
  Node* binding = nullptr;
};

struct Goal;

struct Block {
  Goal* first = nullptr;
  Goal* last = nullptr;
};

struct Clause {
  std::span<Node*> patterns;
  Block body;
  Node* result = nullptr;
  bool has_cut = false;
};

struct Goal {
  enum class Kind : uint8_t {
    kUnify,     // Two arguments.
    kBuiltin,   // If it is undecided, blocks[0] runs instead.
    kCall,      // Then blocks[0], if there is one, checks that the result has type `check`.
    kDispatch,  // A call through `dispatcher`.
    kMatch,     // A space, then columns.
    kAcyclic,   // Fails if its argument contains itself.
    kCopy,      // Unifies the elements of `out` with copies of the arguments.
    kIf,        // blocks[0] if the argument is true, and else blocks[1].
    kCase,      // The block of the first argument that unifies with `out`, by `builtin` if set.
    kOr,        // Each block in turn.
    kSoftIf,    // blocks[1] for each answer of blocks[0], or blocks[2] if it has none.
    kScope,     // blocks[0], as the limit of the cuts inside it.
    kOnce,      // The same, keeping the first answer only.
    kCatch,     // blocks[0]; after an error, blocks[1] with the error in `out`.
    kCheck,     // blocks[0], which checks that the argument has the ground type `check`.
    kCut,
    kFail,
    // Only the passes make these two.
    kIfCurrent,  // blocks[0] if all that the body assumes is sure to hold, and else blocks[1].
    kInlined,    // A call of `clauses`.
  };

  Kind kind;
  bool has_cut = false;
  bool is_last = false;                   // A call that nothing follows in its own function.
  ChoiceRole role = ChoiceRole::kBranch;  // Of the choice point of kOr and kSoftIf.
  uint32_t position = 0;                  // In the order of execution.
  uint32_t end = 0;                       // The last position inside it.
  uint32_t block_end = 0;                 // The last position inside the block that it is in.
  std::span<Node*> arguments;
  Node* out = nullptr;
  std::span<Block> blocks;
  std::span<Clause> clauses;
  const Builtin* builtin = nullptr;
  Function* function = nullptr;
  Dispatcher* dispatcher = nullptr;
  Term check = kNone;
  Term types = kNone;  // Of a call whose arguments have been checked; see Mode::proved.
  Origin origin;
  Goal* next = nullptr;
};

class Arena {
 public:
  template <class T>
  T* New(T value) {
    return new (memory_.allocate(sizeof(T), alignof(T))) T(value);
  }
  template <class T>
  std::span<T> Array(size_t size) {
    T* items = static_cast<T*>(memory_.allocate(std::max<size_t>(size, 1) * sizeof(T), alignof(T)));
    std::uninitialized_value_construct_n(items, size);
    return {items, size};
  }
  std::span<Node*> Nodes(std::span<Node* const> nodes) {
    const std::span<Node*> copy = Array<Node*>(nodes.size());
    std::ranges::copy(nodes, copy.begin());
    return copy;
  }

  Node* Variable() { return New(Node{.kind = Node::Kind::kVariable}); }
  Node* Value(Operand operand) { return New(Node{.kind = Node::Kind::kValue, .value = operand}); }
  // A null tail is ().
  Node* List(std::span<Node* const> elements, Node* tail = nullptr) {
    if (tail == nullptr) tail = Value(kNil);
    if (elements.empty()) return tail;
    const std::span<Node*> items = Array<Node*>(elements.size() + 1);
    *std::ranges::copy(elements, items.begin()).out = tail;
    return New(Node{.kind = Node::Kind::kList, .items = items});
  }
  Node* Partial(Term name, std::span<Node* const> arguments) {
    Node* list = List(arguments);
    return New(Node{.kind = Node::Kind::kPartial, .value = name, .items = Nodes({&list, 1})});
  }

  std::span<Block> Blocks(std::initializer_list<Block> blocks) {
    const std::span<Block> copy = Array<Block>(blocks.size());
    std::ranges::copy(blocks, copy.begin());
    return copy;
  }
  // A block of this goal alone.
  Block Only(Goal goal) {
    goal.next = nullptr;
    Goal* only = New(goal);
    return {only, only};
  }

  std::pmr::memory_resource* resource() { return &memory_; }

  uint32_t visit = 0;  // The number of the latest walk over nodes; see Node::visit.

 private:
  alignas(16) std::array<std::byte, size_t{16} << 10> first_block_;
  std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size()};
};

using Nodes = absl::InlinedVector<Node*, 8>;

// The builtin that tests for a type which every value of it has by its nature, or null.
inline const Builtin* LiteralTest(const Program& program, Term type) {
  if (type == sym::kNumber) return program.core.is_number->builtin.get();
  if (type == sym::kBool) return program.core.is_bool->builtin.get();
  if (type == sym::kString) return program.core.is_string->builtin.get();
  return nullptr;
}

}  // namespace mj::ir
