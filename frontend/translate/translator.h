// Equations to goals. The meaning of every form is written here, and only here.
//
// Translating an expression appends the goals that compute it, and returns the node of its
// result. That node shows whatever is written in the source, so unifying an expected result with
// it before the goals run is what makes patterns flow into computations.
#pragma once

#include <absl/functional/function_ref.h>

#include "frontend/frontend.h"
#include "ir/goals.h"
#include "runtime/builtins/assertions.h"
#include "runtime/terms/lists.h"

namespace mj {

class Translator;
using Arguments = std::span<const Term>;

// The special forms, and the internal functions that translations call.
struct Vocabulary {
  struct Form {
    uint32_t least;
    uint32_t most;
    // Returns null, with nothing appended, if the arguments do not have the form's shape.
    ir::Node* (Translator::*translate)(Arguments);
  };
  explicit Vocabulary(Runtime& runtime);

  absl::flat_hash_map<Term, Form> forms;
  const Builtin* is_callable;
  const Builtin* acyclic;
  Builtin match{.spelling = "match", .effect = Effect::kReads, .answers = Answers::kMany};
};

// A survey takes a function's own equations, and leaves no trace in dumps, counts or events.
enum class Purpose : uint8_t { kRun, kSurvey, kSurveyWithoutRules };

// The IR of a version, or null once a leave has been started. A survey may abandon that leave.
ir::Code* Lower(Frontend& frontend, Machine& m, Version& version, Purpose purpose = Purpose::kRun);

class Translator {
 public:
  using Node = ir::Node;
  using Goal = ir::Goal;
  using Block = ir::Block;
  using NodeSpan = std::span<Node* const>;

  // Thrown after a leave has been started, to abandon the translation.
  struct Stopped {};
  // Thrown after an extension has been loaded, to begin the translation again.
  struct Outdated {};

  Translator(Frontend& frontend, Machine& m, ir::Arena& arena, ir::Code& code, Purpose purpose);
  std::span<ir::Clause> Clauses();
  static Terms SlotsIn(Term t);

 private:
  friend struct Vocabulary;
  using Action = absl::FunctionRef<void()>;
  using Maker = absl::FunctionRef<Node*()>;

  // translator.cc: clauses, expressions and patterns.
  void BeginEquation(const Equation& equation);
  ir::Clause ClauseOf(const Equation& equation, bool body_as_written);
  ir::Clause BuiltinClause();
  ir::Clause PartitionClause();
  Term ParameterSlots();
  void CheckGrowth();
  bool IsVerdict(Term name) const;
  Node*& SlotNode(Term slot);
  Node* Variable(Term slot);
  Node* AsWritten(Term t);
  // The same for a template with slots of its own.
  Node* Foreign(Term t, std::vector<Node*>& slots);
  Node* Expression(Term t);
  Node* Compound(Term t, const Terms& parts);
  Node* Named(Term name, Arguments arguments);
  ir::Nodes Expressions(Arguments arguments);
  Node* Pattern(Term t);
  Node* Data(Term written, NodeSpan elements);
  bool IsInert(Term t);
  bool IsLargeData(Term t);
  void Assume(Term name) { code_.assumptions.AssumeName(program_, name); }
  [[noreturn]] void Refuse(std::string_view formal, std::string message);

  // Appending goals.
  Goal& Add(Goal::Kind kind, NodeSpan arguments = {}, Node* out = nullptr);
  Goal& Unify(Node* a, Node* b) { return Add(Goal::Kind::kUnify, std::array{a, b}); }
  Block Nested(Action action);
  void Append(Block block);
  // A block whose goals come after the unification of its result with `out`.
  Block Branch(Node* out, Maker make);
  // Appends a goal that limits the cuts in the block that it makes.
  Goal& Scoped(Goal::Kind kind, Action action);
  void Choose(Goal::Kind kind, NodeSpan arguments, std::span<const Block> blocks,
              Node* out = nullptr);
  Node* If(Node* condition, Maker then, Maker otherwise);
  Node* Value(Term constant) { return arena_.Value(constant); }
  Node* Fail();

  // calls.cc
  Node* Internal(std::string_view spelling, std::initializer_list<Node*> arguments);
  // One inference of a budget, if one is set.
  void Spend();
  Node* Call(Function& function, NodeSpan arguments, Node* out = nullptr);
  // Appends goals that run only where a result is expected, and elsewhere leave no code.
  void IfExpected(Node* result, Action check);
  void ExpectLength(Node* expected, Node* list);
  void ExpectPossibleAnswer(const Builtin& builtin, Node* expected);
  Node* Inline(const Equation& equation, NodeSpan arguments);
  Node* InCallersSpace(const Function& function, NodeSpan arguments);
  Node* CallByName(Term name, NodeSpan arguments);
  Node* CallValue(Node* head, NodeSpan arguments);
  Node* Dispatch(Resolver resolver, std::string_view spelling, NodeSpan arguments,
                 Node* out = nullptr);

  // types.cc
  std::vector<Term> ArrowsFor(Term name, size_t count);
  bool ReturnsAtom(const Function& function);
  ir::Nodes TypedArguments(Arguments arguments, NodeSpan types);
  ir::Nodes ArrowNodes(Term arrow);
  Node* TypedCall(Term name, Arguments arguments, std::span<const Term> arrows);
  const Builtin* LiteralTest(const Node* type);
  void Check(Node* value, Node* type);
  bool IsOutsideSelf() const;
  bool DeclaresValueOf(Term type);

  // forms.cc
  Node* IfForm(Arguments a);
  Node* Let(Arguments a);
  Node* LetStar(Arguments a);
  Node* Case(Arguments a);
  Node* Progn(Arguments a);
  Node* Prog1(Arguments a);
  Node* AndThen(Arguments a);
  Node* OrElse(Arguments a);
  Node* Quote(Arguments a);
  Node* Cons(Arguments a);
  Node* Catch(Arguments a);
  Node* Sealed(Arguments a);
  Node* Trace(Arguments a);
  Node* Eval(Arguments a);
  Node* EvalIn(Arguments a);
  Node* Metta(Arguments a);
  Node* ContextSpace(Arguments a);
  Node* Reduce(Arguments a);
  Node* CallForm(Arguments a);
  Node* AddAtom(Arguments a);
  Node* RemoveAtom(Arguments a);
  Node* SubtractAtom(Arguments a);
  Node* SpaceOperand(Term t);

  // match.cc
  Node* Match(Arguments a);
  // A limit is one that a provider may be told. With `ranked`, the best answers come first.
  Node* MatchUpTo(Arguments a, Node* limit, bool ranked);
  Node* MatchIn(Node* space, Arguments a, Node* limit, bool ranked);
  void MatchPattern(Node* space, Term pattern);
  Node* Unmodified(Term pattern, std::vector<std::function<void()>>& guards);

  // control.cc: the forms that bound or guard a computation, or that concern a whole space.
  Node* Take(Arguments a);
  Node* Top(Arguments a);
  Node* BestFirst(Term expression, absl::FunctionRef<Node*()> answers);
  Node* First(Arguments a, bool ranked);
  Node* Transaction(Arguments a);
  Node* Atomically(Arguments a);
  Node* Hyperpose(Arguments a);
  Node* WithMutex(Arguments a);
  Node* Timeout(Arguments a);
  Node* Inferences(Arguments a);
  Node* WithPragma(Arguments a);
  Node* Elapsed(Arguments a);
  Node* NotProvable(Arguments a);
  Node* Explain(Arguments a);
  Node* NewSpace(Arguments a);
  Node* Thunk(Term body);
  // Null unless the function is a shipped one that runs an argument later.
  Node* WithDelayedArgument(const Function& function, Arguments arguments);
  // (HEAD ARGUMENT...), as if the program had written it.
  Term Written(std::string_view head, std::initializer_list<Term> arguments);
  bool AnswersAreAtoms(Term pattern, Term result);
  bool IsPlainData(Term t);

  // answers.cc: the forms that make, limit or gather many answers.
  Node* Superpose(Arguments a);
  Node* Empty(Arguments a);
  Node* Cut(Arguments a);
  Node* Once(Arguments a);
  Node* Collapse(Arguments a);
  Node* LengthOfCollapse(Arguments a);
  Node* Test(Arguments a);
  Node* Forall(Arguments a);
  Node* Foldall(Arguments a);
  Node* Unique(Arguments a);
  Node* AlphaUnique(Arguments a);
  Node* Union(Arguments a);
  Node* Intersection(Arguments a);
  Node* Subtraction(Arguments a);
  Node* OnAnswers(std::string_view builtin, Arguments a);
  void Exhaust(Action action);
  ir::Nodes Generator(Term t);
  Node* Generate(Term t, NodeSpan call);

  // assertions.cc
  template <Agreement kAgreement, bool kExpectsResult>
  Node* AssertionForm(Arguments a) {
    return Assertion(a, kAgreement, kExpectsResult);
  }
  Node* Assertion(Arguments a, Agreement agreement, bool expects_result);
  Node* AnswersWith(Node* variables, Term expression);

  // closures.cc
  Node* Lambda(Arguments a);
  Node* MapAtom(Arguments a);
  Node* FilterAtom(Arguments a);
  Node* FoldlAtom(Arguments a);
  Node* Loop(Function::Kind kind, Arguments inputs, Arguments rest);
  std::span<ir::Clause> LoopClauses();
  Terms Captured(Term parameters, Term body);
  void NoteVisible(Term t);

  // expand.cc
  class CallTerms;
  Node* Expand(Term name, Arguments arguments);
  Term RunRule(Function& rule, NodeSpan values);
  void AssumeInputsOf(Function& rule);
  Term AsTemplate(Term answer, VariableNumbers& numbers, NodeSpan given);
  Node* AddRule(Arguments a);

  // guests.cc
  // Loads the extension that lists a name, unless that has been tried.
  void Summon(Term name);
  // A call that raises if that extension is missing, and else null.
  Node* Absent(Term name);
  Node* UnifyForm(Arguments a);
  Node* PrologGoal(Arguments a);  // prolog.cc

  // intercept.cc
  // Abandons the translation unless the machine is at rest, and has it begun again when it is.
  void NeedRest();
  std::optional<ir::Clause> InterceptedClause();
  Node* CallWithOwnArguments(Function& function);
  Node* Proceed(Arguments a);
  Node* Again(Arguments a);

  Frontend& frontend_;
  Machine& m_;
  Program& program_;
  ir::Arena& arena_;
  ir::Code& code_;
  Function& function_;
  Scope scope_;
  const Equation* equation_ = nullptr;
  Origin origin_;
  std::pmr::vector<Node*> slots_;
  // The slots that occur outside every lambda and loop body, which those therefore capture.
  // Found when the first of them is met.
  std::vector<bool> visible_;
  bool knows_visible_ = false;
  Block* block_ = nullptr;
  bool has_cut_ = false;
  Term expanding_ = kNone;  // The innermost rule whose expansion is being translated.
  size_t expanded_ = 0;     // The parts of expansions so far.
  absl::InlinedVector<const Function*, 2> rules_run_;
  size_t parts_ = 0;
  size_t expressions_ = 0;  // Since IsLargeData() last looked in vain.
  Purpose purpose_;
  Function* proceed_ = nullptr;
};

}  // namespace mj
