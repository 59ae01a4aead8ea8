// The table of special forms, and those that bind, branch, evaluate and match.
#include <algorithm>
#include <optional>

#include "frontend/translate/translator.h"
#include "runtime/terms/print.h"

namespace mj {

using ir::Goal;
using ir::Node;

Vocabulary::Vocabulary(Runtime& runtime) {
  constexpr uint32_t kAny = UINT32_MAX;
  using T = Translator;
  using enum Agreement;
  const std::initializer_list<std::pair<std::string_view, Form>> table = {
      {"if", {2, 3, &T::IfForm}},
      {"let", {3, 3, &T::Let}},
      {"chain", {3, 3, &T::Let}},
      {"let*", {2, 2, &T::LetStar}},
      {"case", {2, 2, &T::Case}},
      {"progn", {1, kAny, &T::Progn}},
      {"prog1", {1, kAny, &T::Prog1}},
      {"and-then", {2, 2, &T::AndThen}},
      {"or-else", {2, 2, &T::OrElse}},
      {"quote", {1, 1, &T::Quote}},
      {"noeval", {1, 1, &T::Quote}},
      {"cons", {2, 2, &T::Cons}},
      {"cons-atom", {2, 2, &T::Cons}},
      {"catch", {1, 1, &T::Catch}},
      {"sealed", {2, 2, &T::Sealed}},
      {"trace!", {2, 2, &T::Trace}},
      {"eval", {1, 1, &T::Eval}},
      {"evalc", {2, 2, &T::EvalIn}},
      {"metta", {3, 3, &T::Metta}},
      {"context-space", {0, 0, &T::ContextSpace}},
      {"reduce", {1, 1, &T::Reduce}},
      {"call", {1, 1, &T::CallForm}},
      {"translatePredicate", {1, 1, &T::PrologGoal}},
      {"unify", {4, 4, &T::UnifyForm}},
      {"add-atom", {2, 2, &T::AddAtom}},
      {"remove-atom", {2, 2, &T::RemoveAtom}},
      {"subtract-atom", {2, 2, &T::SubtractAtom}},
      {"match", {3, 3, &T::Match}},
      {"superpose", {1, 1, &T::Superpose}},
      {"empty", {0, 0, &T::Empty}},
      {"cut", {0, 0, &T::Cut}},
      {"once", {1, 1, &T::Once}},
      {"collapse", {1, 1, &T::Collapse}},
      {"length", {1, 1, &T::LengthOfCollapse}},
      {"size-atom", {1, 1, &T::LengthOfCollapse}},
      {"test", {2, 2, &T::Test}},
      {"assertEqual", {2, 2, &T::AssertionForm<kEqual, false>}},
      {"assertEqualMsg", {3, 3, &T::AssertionForm<kEqual, false>}},
      {"assertEqualToResult", {2, 2, &T::AssertionForm<kEqual, true>}},
      {"assertEqualToResultMsg", {3, 3, &T::AssertionForm<kEqual, true>}},
      {"assertAlphaEqual", {2, 2, &T::AssertionForm<kAlphaEqual, false>}},
      {"assertAlphaEqualMsg", {3, 3, &T::AssertionForm<kAlphaEqual, false>}},
      {"assertAlphaEqualToResult", {2, 2, &T::AssertionForm<kAlphaEqual, true>}},
      {"assertAlphaEqualToResultMsg", {3, 3, &T::AssertionForm<kAlphaEqual, true>}},
      {"assertIncludes", {2, 2, &T::AssertionForm<kIncludes, true>}},
      {"forall", {2, 2, &T::Forall}},
      {"foldall", {3, 3, &T::Foldall}},
      {"unique", {1, 1, &T::Unique}},
      {"alpha-unique", {1, 1, &T::AlphaUnique}},
      {"union", {2, 2, &T::Union}},
      {"intersection", {2, 2, &T::Intersection}},
      {"subtraction", {2, 2, &T::Subtraction}},
      {"|->", {2, 2, &T::Lambda}},
      {"map-atom", {2, 3, &T::MapAtom}},
      {"filter-atom", {2, 3, &T::FilterAtom}},
      {"foldl-atom", {3, 5, &T::FoldlAtom}},
      {"take", {2, 2, &T::Take}},
      {"top", {2, 2, &T::Top}},
      {"transaction", {1, 1, &T::Transaction}},
      {"atomically", {1, 1, &T::Atomically}},
      {"hyperpose", {1, 1, &T::Hyperpose}},
      {"with_mutex", {2, 2, &T::WithMutex}},
      {"timeout", {2, 2, &T::Timeout}},
      {"inferences", {2, 2, &T::Inferences}},
      {"with-pragma!", {2, 2, &T::WithPragma}},
      {"elapsed", {1, 1, &T::Elapsed}},
      {"not-provable", {1, 1, &T::NotProvable}},
      {"explain", {1, 1, &T::Explain}},
      {"new-space", {1, 2, &T::NewSpace}},
      {"add-translator-rule!", {1, 2, &T::AddRule}},
      {"__proceed", {0, 1, &T::Proceed}},
      {"__again", {0, 0, &T::Again}},
  };
  Program& program = runtime.program;
  for (const auto& [spelling, form] : table) forms.emplace(runtime.symbols.Intern(spelling), form);
  // These are values too: they can be passed, and applied to too few arguments.
  for (const char* spelling :
       {"let", "cons", "cons-atom", "eval", "reduce", "match", "empty", "map-atom", "filter-atom",
        "foldl-atom", "assertEqual", "assertEqualToResult", "assertAlphaEqual",
        "assertAlphaEqualToResult"}) {
    program.AddForm(spelling, forms.at(runtime.symbols.Intern(spelling)).least);
  }
  is_callable = program.Internal("__is-callable", 1).builtin.get();
  acyclic = program.Internal("__acyclic", 1).builtin.get();
  match.name = runtime.symbols.Intern("match");
}

Node* Translator::IfForm(Arguments a) {
  return If(
      Expression(a[0]), [&] { return Expression(a[1]); },
      [&] { return a.size() == 3 ? Expression(a[2]) : Fail(); });
}

Node* Translator::Let(Arguments a) {
  Goal& first = Unify(nullptr, nullptr);
  first.arguments[0] = Expression(a[0]);
  first.arguments[1] = Expression(a[1]);
  return a.size() == 3 ? Expression(a[2]) : nullptr;
}

Node* Translator::LetStar(Arguments a) {
  Terms bindings;
  if (Elements(a[0], bindings) != kNil)
    Refuse("syntax_error", "`let*` needs a list of (PATTERN VALUE) pairs");
  for (const Term binding : bindings) {
    Terms pair;
    if (Elements(binding, pair) != kNil || pair.size() != 2) {
      if (IsCons(binding) && expanding_ == kNone) origin_.form = binding;
      Refuse("syntax_error", "each binding of `let*` must be a (PATTERN VALUE) pair");
    }
    Let(pair);
  }
  return Expression(a[1]);
}

Node* Translator::Case(Arguments a) {
  Terms branches;
  if (Elements(a[1], branches) != kNil)
    Refuse("syntax_error", "`case` needs a list of (PATTERN RESULT) branches");
  Node* key = nullptr;
  const Block key_goals = Nested([&] { key = Expression(a[0]); });
  Node* out = arena_.Variable();
  std::optional<Block> if_empty;
  const Block choose = Nested([&] {
    ir::Nodes patterns;
    absl::InlinedVector<Block, 4> bodies;
    for (const Term branch : branches) {
      Terms pair;
      if (Elements(branch, pair) != kNil || pair.size() != 2) {
        if (IsCons(branch) && expanding_ == kNone) origin_.form = branch;
        Refuse("syntax_error", "each branch of `case` must be a (PATTERN RESULT) pair");
      }
      const Block body = Branch(out, [&] { return Expression(pair[1]); });
      if (pair[0] == sym::kEmpty && !if_empty) {
        if_empty = body;
      } else {
        patterns.push_back(Pattern(pair[0]));
        bodies.push_back(body);
      }
    }
    Choose(Goal::Kind::kCase, patterns, bodies, key);
  });
  if (if_empty) {
    Choose(Goal::Kind::kSoftIf, {}, std::array{key_goals, choose, *if_empty});
  } else {
    Append(key_goals);
    Append(choose);
  }
  return out;
}

Node* Translator::Progn(Arguments a) { return Expressions(a).back(); }
Node* Translator::Prog1(Arguments a) { return Expressions(a).front(); }

// The expected result does not flow into the second operand of these two.
Node* Translator::AndThen(Arguments a) {
  return If(
      Expression(a[0]), [&] { return Internal("id", {Expression(a[1])}); },
      [&] { return Value(kFalse); });
}

Node* Translator::OrElse(Arguments a) {
  return If(
      Expression(a[0]), [&] { return Value(kTrue); },
      [&] { return Internal("id", {Expression(a[1])}); });
}

Node* Translator::Quote(Arguments a) { return AsWritten(a[0]); }

Node* Translator::Cons(Arguments a) { return Call(program_.Internal("cons", 2), Expressions(a)); }

Node* Translator::Catch(Arguments a) {
  Node* out = arena_.Variable();
  Goal& goal = Scoped(Goal::Kind::kCatch, [&] { Unify(out, Expression(a[0])); });
  goal.out = out;
  return out;
}

// The listed variables stand for copies inside.
Node* Translator::Sealed(Arguments a) {
  const Terms slots = SlotsIn(a[0]);
  ir::Nodes originals;
  ir::Nodes copies;
  for (const Term slot : slots) {
    originals.push_back(Variable(slot));
    copies.push_back(SlotNode(slot) = arena_.Variable());
  }
  Add(Goal::Kind::kCopy, originals, arena_.List(copies));
  Node* result = Expression(a[1]);
  for (size_t i = 0; i < slots.size(); ++i) SlotNode(slots[i]) = originals[i];
  return result;
}

Node* Translator::Trace(Arguments a) {
  Internal("println!", {Expression(a[0])});
  return Expression(a[1]);
}

Node* Translator::Eval(Arguments a) {
  return Dispatch(ResolveEval, "eval", std::array{AsWritten(a[0])});
}

Node* Translator::EvalIn(Arguments a) {
  Node* term = AsWritten(a.front());
  Node* space = SpaceOperand(a.back());
  return If(
      Internal("__is-guarded", {space}), [&] { return Internal("__eval-guarded", {term, space}); },
      [&] { return Dispatch(ResolveEvalIn, "evalc", std::array{term, space}); });
}

Node* Translator::Metta(Arguments a) {
  Node* result = EvalIn(a);
  Check(result, AsWritten(a[1]));
  return result;
}

Node* Translator::ContextSpace(Arguments) {
  return Value(scope_.space != nullptr ? scope_.space->name() : sym::kSelf);
}

// The head is looked up when the call is made, not when it is compiled.
Node* Translator::Reduce(Arguments a) {
  Terms parts;
  if (Elements(a[0], parts) != kNil || parts.empty()) {
    return Dispatch(ResolveReduce, "reduce", std::array{AsWritten(a[0])});
  }
  ir::Nodes call = Expressions(Arguments(parts).subspan(1));
  call.insert(call.begin(), AsWritten(parts[0]));
  return Dispatch(ResolveApply, "apply", call);
}

Node* Translator::CallForm(Arguments a) {
  Terms parts;
  if (Elements(a[0], parts) != kNil || parts.empty()) {
    Refuse("syntax_error", "`call` needs a written call, such as (call (f 1))");
  }
  ir::Nodes call = Expressions(Arguments(parts).subspan(1));
  call.insert(call.begin(), AsWritten(parts[0]));
  if (IsSymbol(parts[0]) && (Summon(parts[0]), !program_.IsFunction(scope_, parts[0]))) {
    Summon(m_.runtime.symbols.Intern("call-foreign"));
  }
  return Dispatch(ResolveCall, "call", call);
}

// An expression that names a space stays as it is, and any other is evaluated.
Node* Translator::SpaceOperand(Term t) {
  if (!IsCons(t) || !IsSymbol(Head(t))) return Expression(t);
  Assume(Head(t));
  return program_.FindSpace(t) != nullptr ? Value(t) : Expression(t);
}

Node* Translator::AddAtom(Arguments a) {
  Node* space = SpaceOperand(a[0]);
  Node* atom = AsWritten(a[1]);
  if (frontend_.judges.empty()) return Internal("add-atom", {space, atom});
  // Once some space has a hook, it is called in line, where the JIT can see it.
  frontend_.LoadBuiltins("admission");
  Node* judge = Internal("__only-judge", {space, atom});
  return If(
      Internal("==", {judge, Value(kFalse)}), [&] { return Internal("add-atom", {space, atom}); },
      [&] {
        Internal("__add-judged", {judge, space, atom});
        return Value(kTrue);
      });
}

Node* Translator::SubtractAtom(Arguments a) {
  return Internal("__subtract-atom", {SpaceOperand(a[0]), AsWritten(a[1])});
}

Node* Translator::RemoveAtom(Arguments a) {
  const std::array operands{SpaceOperand(a[0]), AsWritten(a[1])};
  Node* out = arena_.Variable();
  // Only the removal of an equation can answer False.
  const Term head = IsCons(a[1]) ? Head(a[1]) : a[1];
  if (head != sym::kEquals && !IsSlot(head)) Unify(out, Value(kTrue));
  return Call(program_.Internal("remove-atom", 2), operands, out);
}

}  // namespace mj
