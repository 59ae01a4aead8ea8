// Goals to IR, by running unification at compile time as far as it will go.
//
// On each path the builder knows of every variable whether it is still fresh (no code has seen
// it), stands for a structure, or is in a register. Unifying a fresh variable emits nothing.
// Unifying a register with a structure emits tests and loads. A structure or a real variable is
// built only when something needs it as a term. Where paths join, the variables that are still
// needed are put in the same registers on each.
#pragma once

#include <absl/functional/function_ref.h>

#include "ir/goals/goals.h"
#include "ir/lower/emitter.h"
#include "ir/lower/lower.h"
#include "runtime/base/native_stack.h"
#include "runtime/machine/patterns.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/lists.h"

namespace mj::ir {

// What stands for "anything" in Mode::shape.
constexpr Term kHole = sym::kHole;

// Is it a constant with a handle inside, whose meaning in a pattern is known only at run time?
inline bool HoldsHandle(const Runtime& runtime, Operand operand) {
  return !operand.IsRegister() && mj::HoldsHandle(runtime, operand.constant());
}

class Builder {
 public:
  Builder(Runtime& runtime, Arena& arena, Code& code);
  void Run(std::span<Clause> clauses);

 private:
  using Action = absl::FunctionRef<void()>;
  using Equalities = absl::InlinedVector<std::pair<Operand, Node*>, 4>;

  struct Join {
    bool tail;
    Label end;
    absl::InlinedVector<std::pair<Node*, uint32_t>, 4> outputs;
  };

  // terms.cc: what is known of nodes, and building them.
  static Node* Resolve(Node* node);
  // The same, but a structure that is already in a register resolves to that.
  static Node* ResolveBuilt(Node* node);
  static bool IsFresh(Node* node) { return Resolve(node)->kind == Node::Kind::kVariable; }
  void Bind(Node* node, Node* to);
  void Undo(size_t mark);
  // Calls `visit` on each fresh variable and each value that a node reaches, once per `visit_`.
  void Walk(Node* node, absl::FunctionRef<void(Node*)> visit);
  Operand Materialize(Node* node);
  Operands MaterializeAll(std::span<Node* const> nodes);
  // Reads through the variables made since `mark`, which a callee has probably bound.
  void Refresh(size_t mark, const Goal& goal);
  Type TypeOfNode(Node* node) const;

  // unify.cc
  void Unify(Node* a, Node* b);
  Operand HiddenIfHandled(Operand value, const Node* pattern);
  void UnifyValue(Operand value, Node* pattern);
  void UnifyStructures(Node* a, Node* b);
  Operand EmitUnpack(Operand value, Node* list, Emitter::Branches branches, Nodes& parts);
  // Tests that bind nothing at run time. What may need to bind is left in `equalities`.
  void Read(Operand value, Node* pattern, Emitter::Branches branches, Equalities& equalities);
  // Emits `quick`, and `general` at the label `unbound`. Both leave the same variables known.
  void BothWays(Label unbound, Action quick, Action general);

  // control.cc
  void Number(Block block);
  void Lower(Block block, bool tail);
  void Lower(Goal& goal, bool tail);
  Join BeginJoin(const Goal& goal, bool tail);
  void NoteOutputs(const Goal& goal, uint32_t end, Join& join);
  void Branch(Join& join, Action action);
  void EndJoin(const Join& join);
  void LowerIf(Goal& goal, Goal* test, bool tail);
  void LowerCase(Goal& goal, bool tail);
  void LowerOr(Goal& goal, bool tail);
  void LowerSoftIf(Goal& goal, bool tail);
  void LowerCatch(Goal& goal, bool tail);
  void LowerScope(Block block, bool has_cut, bool once, bool tail);

  // calls.cc
  bool IsBranchingTest(const Goal& goal) const;
  Term Decide(const Goal& goal) const;
  void EmitBuiltin(const Builtin& builtin, std::span<const Operand> operands,
                   Emitter::Branches branches);
  void LowerBuiltin(Goal& goal, bool tail);
  void LowerCall(Goal& goal, bool tail);
  void LowerDispatch(Goal& goal, bool tail);
  static Operands SemijoinOperands(const Goal* next, std::span<Node* const> outputs);
  void LowerMatch(Goal& goal);
  void LowerAcyclic(const Goal& goal);
  void LowerCopy(const Goal& goal);
  Term ShapeOf(Node* node, int& budget);
  bool Returns(Node* out) const;
  void Finish();
  // With --profile, says that this body is running: from its start, or again after a call.
  void MarkRunning(bool starts);

  // callees.cc
  Term CalleeNamedBy(Node* node) const;
  Term CalleesOf(const Goal& call);

  // clauses.cc
  Node* NodeForShape(Term shape);
  void LowerClause(std::span<Clause> clauses, size_t index, std::span<const Label> labels);

  Runtime& runtime_;
  Arena& arena_;
  Code& code_;
  const Mode mode_;
  Emitter out_;
  std::pmr::vector<Node*> trail_;  // The nodes that have a binding on this path.
  uint32_t visit_ = 0;
  uint32_t position_ = 0;
  Node* result_ = nullptr;
  Term profile_row_ = kNone;
  Operand barrier_;  // What a cut cuts back to.
};

}  // namespace mj::ir
