// Terms to goals: what a form is given to do its work with.
//
// Translating an expression appends the goals that compute it, and returns the node of its result.
// For (f (g $x) 1):
//
//   goals:  $0 = call g $x        result:  $1
//           $1 = call f $0 1
//
// The node shows whatever is written in the source, so that for (Pair (g $x) 1) it is (Pair $0 1).
// Unifying an expected result with it before the goals run is how a pattern flows into a
// computation.
//
// GoalBuilder has the goals and branches, and calls.h has the calls.
#pragma once

#include "frontend/translate/context.h"
#include "frontend/translate/lower.h"
#include "frontend/translate/variables.h"
#include "runtime/machine/symbol_names.h"

namespace mj {

class Translator : public ir::GoalBuilder {
 public:
  // Thrown after unwinding has been started, to abandon the translation.
  struct Stopped {};
  // Thrown after an extension has been loaded, to begin the translation again.
  struct Outdated {};

  Translator(TranslationContext& shared, Machine& machine, ir::Arena& memory, ir::Code& target,
             Purpose why);

  // Evaluates it.
  Node* Expression(Term term);
  ir::Nodes Expressions(Arguments arguments);
  // Takes it as data.
  Node* AsWritten(Term term);
  // The same for a template with slots of its own.
  Node* AsWritten(Term term, Variables::Slots& slots);
  // As in an equation's head: (cons $h $t) is a list, and a call runs backwards.
  Node* Pattern(Term term);
  // An expression that names a space stays as it is, and any other is evaluated.
  Node* SpaceOperand(Term term);
  // A list of these elements, which is the constant `written` if none of them differs.
  Node* Data(Term written, NodeSpan elements);
  // The name of the space that the code belongs to.
  Node* OwnSpace() { return Value(scope.space != nullptr ? scope.space->name() : sym::kSelf); }

  // The code is to be translated again if what the name means changes.
  void Assume(Term name) { code.assumptions.AssumeName(program, name); }
  // Stops with the error (FORMAL "MESSAGE"), at the place of the form.
  [[noreturn]] void Refuse(std::string_view formal, std::string message);
  // Abandons the translation unless the machine is at a safepoint, and has it begun again when it
  // is.
  void RequireSafepoint();
  // Loads the extension that lists a name, unless that has been tried.
  void Autoload(Term name);
  // A call that raises if that extension is missing, and else null.
  Node* RaiseIfMissing(Term name);

  TranslationContext& context;
  Machine& m;
  Program& program;
  const CoreFunctions& core;
  ir::Code& code;
  Function& function;
  const Purpose purpose;
  Scope scope;
  Variables variables;
  Term expanding = kNone;  // The innermost rule whose expansion is being translated.
  absl::InlinedVector<const Function*, 2> rules_run;
  bool checks_declared_types = false;
  Function* proceed = nullptr;  // What `(__proceed)` calls, in a body that intercepts a function.

 private:
  Node* Compound(Term term, const Terms& parts);
  Node* Named(Term name, Arguments arguments);
  bool IsKeptAsData(Term name) const;
  bool IsInert(Term term);
  bool IsLargeData(Term term);
  void CheckGrowth();

  size_t parts_ = 0;
  size_t expanded_ = 0;     // The parts of expansions so far.
  size_t expressions_ = 0;  // Since IsLargeData() last looked in vain.
};

}  // namespace mj
