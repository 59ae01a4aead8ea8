// Goals to IR, by running unification at compile time as far as it will go.
//
// On each path the builder knows of every variable whether it is still fresh (no code has seen
// it), stands for a structure, or is in a register. Unifying a fresh variable emits nothing.
// Unifying a register with a structure emits tests and loads. A structure or a real variable is
// built only when something needs it as a term. Where paths join, the variables that are still
// needed are put in the same registers on each.
#pragma once

#include <absl/container/flat_hash_map.h>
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
  Builder(Runtime& runtime, Arena& arena, Code& code, const Simplifications& simplify);
  void Run(std::span<Clause> clauses);

 private:
  using Action = absl::FunctionRef<void()>;
  using Equalities = absl::InlinedVector<std::pair<Operand, Node*>, 4>;

  struct Join {
    bool tail;
    Label end;
    absl::InlinedVector<std::pair<Node*, uint32_t>, 4> outputs;
  };

  // The call whose callee's goals are being lowered in its place.
  struct InlinedCall {
    Node* out = nullptr;  // Null in the body's own goals.
    const Origin* caller = nullptr;
  };

  // Consecutive matches, of which some are still to be lowered; see runtime/builtins/joins.h.
  struct Conjunction {
    const Goal* next = nullptr;
    Operand join;
    int64_t level = 0;
    int64_t levels = 0;
  };
  // The rows of a table that a pattern may match, for as long as it has this Table::stamp().
  struct Rules {
    std::vector<Clause> clauses;
    uint64_t stamp = 0;
  };
  // What holds on the present path for as long as `token` has a binding, which Undo() takes back.
  struct Proof {
    Node* token;
    Term type;
  };
  struct Computed {
    Node* token;
    const void* operation;  // A builtin or a function.
    Operands operands;
    Operand answer;
    size_t calls;  // The size of `calls_` after it.
  };

  // terms.cc: what is known of nodes, and building them.
  static Node* Resolve(Node* node);
  // The same, but a structure that is already in a register resolves to that.
  static Node* ResolveBuilt(Node* node);
  static bool IsFresh(Node* node) { return Resolve(node)->kind == Node::Kind::kVariable; }
  void Bind(Node* node, Node* to);
  void Undo(size_t mark);
  Node* NewToken();
  // Calls `visit` on each fresh variable and each value that a node reaches, once per Arena::visit.
  void Walk(Node* node, absl::FunctionRef<void(Node*)> visit);
  static Nodes ItemsToBuild(Node* structure);
  Operand Materialize(Node* node);
  Operands MaterializeAll(std::span<Node* const> nodes);
  // Reads through the variables made since `mark`, which a callee has probably bound.
  void Refresh(size_t mark, const Goal& goal);
  Type TypeOfNode(Node* node) const;
  bool Occurs(Node* variable, Node* node);
  // Variables sort by age. So those that unoptimised code would make here are made, if they are
  // needed at all, before any later one.
  void Delay(Node* node);
  // All that are still needed, or only those that were delayed before `until`.
  void MakeDelayed(const Node* until = nullptr);
  Operand NewVariable(Node* variable);

  // unify.cc
  void Unify(Node* a, Node* b);
  Operand HiddenIfHandled(Operand value, const Node* pattern);
  void UnifyValue(Operand value, Node* pattern);
  void UnifyStructures(Node* a, Node* b);
  Operand EmitUnpack(Operand value, Node* list, Emitter::Branches branches, Nodes& parts);
  // Tests that bind nothing at run time. What may need to bind is left in `equalities`.
  void Read(Operand value, Node* pattern, Emitter::Branches branches, Equalities& equalities);
  void Read(Node* a, Node* b, Emitter::Branches branches, Equalities& equalities);
  // The list that a value is known to be, if it is as long as `pattern`, or null.
  Node* KnownParts(Operand value, const Node* pattern);
  void NoteMatched(Operand value, Node* structure);
  // Emits `quick`, and `general` at the label `unbound`. Both leave the same variables known.
  void BothWays(Label unbound, Action quick, Action general);

  // control.cc
  void Number(Block block);
  void Lower(Block block, bool tail) { LowerFrom(block.first, tail); }
  void LowerFrom(Goal* first, bool tail);
  void Lower(Goal& goal, bool tail);
  // With `whole_rest`, the paths join only at the end of the goal's block.
  Join BeginJoin(const Goal& goal, bool tail, bool whole_rest = false);
  void NoteOutputs(Node* node, uint32_t end, Join& join);
  void NoteOutputs(const Goal& goal, uint32_t end, Join& join);
  void Branch(Join& join, Action action);
  void EndJoin(const Join& join);
  void LowerIf(Goal& goal, Goal* test, bool tail);
  void LowerCase(Goal& goal, bool tail);
  void EmitCaseTest(const Goal& goal, Node* pattern, Label next);
  void LowerOr(Goal& goal, bool tail);
  void LowerSoftIf(Goal& goal, bool tail);
  void LowerCatch(Goal& goal, bool tail);
  void LowerScope(Block block, bool has_cut, bool once, bool tail);

  // splitting.cc: goals after which each path lowers the rest of the block for itself, so that no
  // join loses what the path knows.
  bool TrySplit(Goal& goal, bool tail);
  bool Afford(const Goal& goal, size_t copies);
  void BranchWithRest(Join& join, const Goal& goal, Block block, bool is_rare);
  // `usually` emits tests that go to the label if they do not hold, and what follows if they do.
  void Speculate(Goal& goal, bool tail, absl::FunctionRef<void(Label)> usually, Block otherwise);
  void RequireCurrent(Label otherwise);
  bool TrySplitIfCurrent(Goal& goal, bool tail);
  bool TrySplitVariableHead(Goal& test, bool tail);
  bool TrySplitByKinds(Goal& call, bool tail);
  bool TryUnroll(Goal& goal, bool tail);

  // types.cc: which values are proved to have a declared type.
  bool TracksTypes() const;
  void NoteProved(Node* node, Term type);
  bool IsProved(Node* node, Term type);
  void EmitProof(Operand value, Term type, Label otherwise);
  bool TrySplitCheck(Goal& goal, bool tail);
  bool TrySplitTypedCall(Goal& goal, bool tail);
  Term ProvedTypesOf(const Goal& call);
  void ReturnProved(Operand result, bool is_proved);

  // sharing.cc: common subexpressions.
  void NoteComputed(const void* operation, const Operands& operands, Operand answer);
  Operand ComputedBefore(const Goal& goal, const void* operation);
  bool TrySplitRepeatedCall(Goal& goal, bool tail);

  // folding.cc: builtins whose answer is known already.
  Term Decide(const Goal& goal) const;
  Term Compute(const Goal& goal) const;
  Node* Fold(const Goal& goal);

  // calls.cc
  bool HasRoomFor(const Function& function, const Mode& mode) const;
  bool IsBranchingTest(const Goal& goal) const;
  void EmitBuiltin(const Builtin& builtin, std::span<const Operand> operands,
                   Emitter::Branches branches);
  void LowerBuiltin(Goal& goal, bool tail);
  Mode ModeForResult(const Goal& call);
  Operand EmitCall(const Goal& goal, Mode mode, const Operands& operands, bool is_tail);
  void AfterCall(const Goal& goal, size_t mark);
  void ReturnChecked(Function& check, Operand result);
  void LowerCall(Goal& goal, bool tail);
  void LowerDispatch(Goal& goal, bool tail);
  Operands PartsThatMayBeOpen(Node* node);
  void LowerAcyclic(const Goal& goal);
  void LowerCopy(const Goal& goal);
  Term ShapeOf(Node* node, int& budget);
  static bool IsSameResult(Node* a, Node* b);
  bool Returns(Node* out) const;
  bool IsTailCall(const Goal& goal) const;
  void Finish();
  // With --profile, says that this body is running: from its start, or again after a call.
  void MarkRunning(bool starts);

  // matches.cc
  Term TemplateOf(Node* node, Operands& inputs, Nodes& variables);
  void BeginConjunction(const Goal& first);
  void LowerMatch(Goal& goal);

  // rules.cc
  Node* NodeForTemplate(Term stored, Nodes& slots);
  Rules RulesFor(std::span<const Operand> pattern);
  void RequireMayMatch(Operand value, Node* pattern, Label otherwise);
  void LowerRules(const Goal& goal, const Rules& rules, std::span<const Operand> pattern,
                  const Nodes& outputs, Action with_cursor);

  // callees.cc
  Term CalleeNamedBy(Node* node) const;
  Term CalleesOf(const Goal& call);

  // clauses.cc
  Node* NodeForShape(Term shape);
  std::span<Label> LabelsFor(std::span<const Clause> clauses);
  void LowerHead(std::span<Clause> clauses, size_t index, std::span<const Label> labels,
                 std::span<const Operand> arguments);
  void LowerInlined(Goal& goal, bool tail);

  Runtime& runtime_;
  Arena& arena_;
  Code& code_;
  const Mode mode_;
  const Simplifications& simplify_;
  Emitter out_;
  std::pmr::vector<Node*> trail_;  // The nodes that have a binding on this path.
  std::pmr::vector<Node*> delayed_;
  absl::flat_hash_map<uint32_t, Node*> matched_;  // By register: the latest list that it held.
  absl::flat_hash_map<uint32_t, absl::InlinedVector<Proof, 1>> proofs_;  // By register.
  std::vector<Computed> computed_;
  std::vector<Function*> calls_;  // Those emitted so far, with null for any other effect.
  uint32_t position_ = 0;         // Of the goal that is being numbered, or lowered.
  size_t spare_goals_;            // How many more may be lowered a second time.
  bool is_rare_ = false;          // This path is seldom taken, and so is kept short.
  InlinedCall inlined_;
  Conjunction conjunction_;
  Node* result_ = nullptr;
  Term profile_row_ = kNone;
  Operand barrier_;  // What a cut cuts back to.
};

}  // namespace mj::ir
