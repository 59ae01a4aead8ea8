#include "frontend/translate/closures.h"

#include <absl/strings/str_cat.h>

#include "frontend/translate/calls.h"
#include "frontend/translate/clauses.h"

namespace mj {
namespace {

// New code inside a function that keeps changing is no likelier to last, so it waits as long for
// LLVM.
void InheritChanges(Function& anonymous, const Function& enclosing) {
  if (anonymous.versions.empty()) anonymous.relowerings = enclosing.relowerings;
}

// The same as Variables::CapturedBy(), within the limit on parameters.
Terms Captured(Translator& t, Term parameters, Term body) {
  Terms captured = t.variables.CapturedBy(parameters, body);
  const size_t written = PartsOf(parameters).size();
  // Too many travel as one list. `eval` makes a variable of each number and string.
  if (captured.size() > 1 && captured.size() + written >= kMaxArguments) {
    captured = {t.m.runtime.store.List(captured)};
  }
  if (captured.size() + written >= kMaxArguments) {
    t.Refuse("resource_error",
             absl::StrCat("a lambda's parameters may number at most ", kMaxArguments - 2));
  }
  return captured;
}

}  // namespace

Node* Lambda(Translator& t, Arguments a) {
  if (!IsList(a[0]))
    t.Refuse("syntax_error", "`|->` needs a list of parameters, as in (|-> ($x) BODY)");
  if (t.purpose == Purpose::kAnalysisWithoutEffects) throw Translator::Stopped{};
  const Terms captured = Captured(t, a[0], a[1]);
  const Equation equation{t.m.runtime.store.List(captured, a[0]), a[1], t.origin.top,
                          t.scope.library};
  Function& lambda = t.context.anonymous.Get(Function::Kind::kEquations, t.scope, equation, false,
                                             t.function.from_eval);
  InheritChanges(lambda, t.function);
  const Term name = lambda.name;
  ir::Nodes values;
  for (const Term part : captured) values.push_back(t.AsWritten(part));
  return values.empty() ? t.Value(name) : t.arena.Partial(name, values);
}

// `inputs` is the list and, for a fold, the first value. `rest` is a function, or else one
// variable for each input and a body. The loop takes (CAPTURED... [VALUE] LIST).
Node* Loop(Translator& t, Function::Kind kind, Arguments inputs, Arguments rest) {
  Store& store = t.m.runtime.store;
  const ir::Nodes given = t.Expressions(inputs);
  const bool applies = rest.size() == 1;
  ir::Nodes arguments;
  Terms parameters;
  Term body = rest.back();
  if (applies) {
    // What is known of the function is built into the loop, which then calls it directly.
    Node* function = t.Expression(rest[0]);
    const bool partial = function->kind == Node::Kind::kPartial;
    if (partial && function->items[0]->kind == Node::Kind::kList) {
      arguments.assign(function->items[0]->elements().begin(),
                       function->items[0]->elements().end());
    } else if (!partial && !function->IsConstant()) {
      arguments.push_back(function);
    }
    for (uint32_t i = 0; i < arguments.size(); ++i) parameters.push_back(Slot(i));
    body = partial                  ? store.Partial(function->constant(), store.List(parameters))
           : function->IsConstant() ? function->constant()
                                    : Slot(0);
    for (size_t i = 0; i < inputs.size(); ++i) parameters.push_back(Slot(parameters.size()));
  } else {
    const Arguments variables = rest.first(inputs.size());
    parameters = Captured(t, store.List(variables), body);
    for (const Term part : parameters) arguments.push_back(t.AsWritten(part));
    parameters.insert(parameters.end(), variables.begin(), variables.end());
  }
  arguments.insert(arguments.end(), given.rbegin(), given.rend());
  const Equation equation{store.List(parameters), body, t.origin.top, t.scope.library};
  Function& loop =
      t.context.anonymous.Get(kind, t.scope, equation, applies, t.function.from_eval && !applies);
  InheritChanges(loop, t.function);
  return Call(t, loop, arguments);
}

std::span<ir::Clause> LoopClauses(Translator& t) {
  const Equation& equation = t.function.equations[0];
  const bool folds = t.function.kind == Function::Kind::kFold;
  const size_t captured = t.function.arity - (folds ? 2 : 1);
  const std::span<ir::Clause> clauses = t.arena.Array<ir::Clause>(2);
  BeginEquation(t, equation);
  for (ir::Clause& clause : clauses) {
    clause.patterns = t.arena.Array<Node*>(t.function.arity);
    for (Node*& pattern : clause.patterns) pattern = t.arena.Variable();
  }
  ir::Clause& step = clauses[0];
  ir::Clause& end = clauses[1];
  end.patterns.back() = t.Value(kNil);
  end.result = folds ? end.patterns[captured] : t.Value(kNil);

  ir::Nodes inputs(step.patterns.begin(), step.patterns.end());
  Node* element = inputs.back();
  ir::Nodes again = inputs;
  again.back() = t.arena.Variable();
  step.patterns.back() = t.arena.List({&element, 1}, again.back());

  const auto compute = [&]() -> Node* {
    ir::Nodes parameters;
    ForEachElement(equation.parameters,
                   [&](Term term) { parameters.push_back(t.AsWritten(term)); });
    // A written body cannot bind the variables around it.
    const size_t copied = t.function.applies ? 0 : captured;
    t.Add(Goal::Kind::kCopy, NodeSpan(inputs).first(copied),
          t.arena.List(NodeSpan(parameters).first(copied)));
    for (size_t i = copied; i < inputs.size(); ++i) t.Unify(parameters[i], inputs[i]);
    if (t.function.applies)
      return CallValue(t, t.AsWritten(equation.body), NodeSpan(inputs).subspan(captured));
    Node* value = nullptr;
    t.Scoped(Goal::Kind::kScope, [&] { value = t.Expression(equation.body); });
    return Call(t, t.core.id, {value});
  };
  const auto keep = [&](Node* head) {
    return t.arena.List({&head, 1}, Call(t, t.function, again));
  };
  step.body = t.Nested([&] {
    if (folds) {
      again[captured] = compute();
      step.result = Call(t, t.function, again);
    } else if (t.function.kind == Function::Kind::kMap) {
      step.result = keep(compute());
    } else {
      const Block holds = t.Nested([&] {
        t.Scoped(Goal::Kind::kOnce, [&] { t.Append(t.Branch(t.Value(kTrue), compute)); });
      });
      step.result = t.arena.Variable();
      t.Choose(Goal::Kind::kSoftIf, {},
               std::array{holds, t.Branch(step.result, [&] { return keep(element); }),
                          t.Branch(step.result, [&] { return Call(t, t.function, again); })});
    }
  });
  return clauses;
}

Node* Thunk(Translator& t, Term body) { return Lambda(t, std::array{kNil, body}); }

Term Written(Translator& t, std::string_view head, std::initializer_list<Term> arguments) {
  Store& store = t.m.runtime.store;
  return store.Cons(t.m.runtime.symbols.Intern(head),
                    store.List({arguments.begin(), arguments.size()}));
}

}  // namespace mj
