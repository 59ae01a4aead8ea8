// Lambdas and the list loops. Each becomes a function of its own, whose first parameters are the
// variables that it captures.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "frontend/translate/translator.h"

namespace mj {
namespace {

// New code inside a function that keeps changing is no likelier to last, so it waits as long for
// LLVM.
void InheritChanges(Function& anonymous, const Function& enclosing) {
  if (anonymous.versions.empty()) anonymous.relowerings = enclosing.relowerings;
}

// How many of a form's last parts are a scope of their own: its variables and its body.
size_t ScopedParts(const Terms& parts) {
  if (parts[0] == sym::kLambda && parts.size() == 3) return 2;
  if ((parts[0] == sym::kMapAtom || parts[0] == sym::kFilterAtom) && parts.size() == 4) return 2;
  return parts[0] == sym::kFoldlAtom && parts.size() == 6 ? 3 : 0;
}

}  // namespace

using ir::Goal;
using ir::Node;

Terms Translator::SlotsIn(Term t) {
  Terms slots;
  absl::flat_hash_set<Term> seen;
  for (Terms work{t}; !work.empty();) {
    t = work.back();
    work.pop_back();
    if (IsSlot(t)) {
      if (seen.insert(t).second) slots.push_back(t);
    } else if (IsOpen(t)) {
      work.insert(work.end(), {Tail(t), IsCons(t) ? Head(t) : kNil});
    }
  }
  return slots;
}

void Translator::NoteVisible(Term t) {
  for (Terms work{t}; !work.empty();) {
    t = work.back();
    work.pop_back();
    if (IsSlot(t)) {
      if (SlotNumber(t) >= visible_.size()) visible_.resize(SlotNumber(t) + 1);
      visible_[SlotNumber(t)] = true;
    } else if (IsOpen(t)) {
      Terms parts;
      work.push_back(Elements(IsCons(t) ? t : PartialArguments(t), parts));
      work.insert(work.end(), parts.begin(), parts.end() - (IsCons(t) ? ScopedParts(parts) : 0));
    }
  }
}

Terms Translator::Captured(Term parameters, Term body) {
  if (!std::exchange(knows_visible_, true)) {
    for (const Term slot : SlotsIn(equation_->parameters)) {
      // The variables of an evaluated term are parameters only so that they can be bound.
      if (!function_.evaluated || SlotNumber(slot) % 2 == 0) NoteVisible(slot);
    }
    NoteVisible(equation_->body);
  }
  const Terms own = SlotsIn(parameters);
  Terms captured;
  for (const Term slot : SlotsIn(body)) {
    const bool visible = SlotNumber(slot) < visible_.size() && visible_[SlotNumber(slot)];
    if (visible && std::ranges::count(own, slot) == 0) captured.push_back(slot);
  }
  Terms written;
  Elements(parameters, written);
  // Too many travel as one list. `eval` makes a variable of each number and string.
  if (captured.size() > 1 && captured.size() + written.size() >= kMaxArguments) {
    captured = {m_.runtime.store.List(captured)};
  }
  if (captured.size() + written.size() >= kMaxArguments) {
    Refuse("resource_error",
           absl::StrCat("a lambda's parameters may number at most ", kMaxArguments - 2));
  }
  return captured;
}

Node* Translator::Lambda(Arguments a) {
  if (!IsList(a[0]))
    Refuse("syntax_error", "`|->` needs a list of parameters, as in (|-> ($x) BODY)");
  const Terms captured = Captured(a[0], a[1]);
  const Equation equation{m_.runtime.store.List(captured, a[0]), a[1], origin_.top, scope_.library};
  Function& lambda =
      frontend_.Anonymous(Function::Kind::kEquations, scope_, equation, false, function_.from_eval);
  InheritChanges(lambda, function_);
  const Term name = lambda.name;
  ir::Nodes values;
  for (const Term part : captured) values.push_back(AsWritten(part));
  return values.empty() ? Value(name) : arena_.Partial(name, values);
}

Node* Translator::MapAtom(Arguments a) {
  return Loop(Function::Kind::kMap, a.first(1), a.subspan(1));
}

Node* Translator::FilterAtom(Arguments a) {
  return Loop(Function::Kind::kFilter, a.first(1), a.subspan(1));
}

Node* Translator::FoldlAtom(Arguments a) {
  return a.size() == 4 ? nullptr : Loop(Function::Kind::kFold, a.first(2), a.subspan(2));
}

// `inputs` is the list and, for a fold, the first value. `rest` is a function, or else one
// variable for each input and a body. The loop takes (CAPTURED... [VALUE] LIST).
Node* Translator::Loop(Function::Kind kind, Arguments inputs, Arguments rest) {
  Store& store = m_.runtime.store;
  const ir::Nodes given = Expressions(inputs);
  const bool applies = rest.size() == 1;
  ir::Nodes arguments;
  Terms parameters;
  Term body = rest.back();
  if (applies) {
    // What is known of the function is built into the loop, which then calls it directly.
    Node* function = Expression(rest[0]);
    const bool partial = function->kind == Node::Kind::kPartial;
    if (partial && function->items[0]->kind == Node::Kind::kList) {
      arguments.assign(function->items[0]->elements().begin(),
                       function->items[0]->elements().end());
    } else if (!partial && !function->IsConstant()) {
      arguments.push_back(function);
    }
    for (uint32_t i = 0; i < arguments.size(); ++i) parameters.push_back(Slot(i));
    body = partial                  ? store.Partial(function->value, store.List(parameters))
           : function->IsConstant() ? function->value
                                    : Slot(0);
    for (size_t i = 0; i < inputs.size(); ++i) parameters.push_back(Slot(parameters.size()));
  } else {
    const Arguments variables = rest.first(inputs.size());
    parameters = Captured(store.List(variables), body);
    for (const Term part : parameters) arguments.push_back(AsWritten(part));
    parameters.insert(parameters.end(), variables.begin(), variables.end());
  }
  arguments.insert(arguments.end(), given.rbegin(), given.rend());
  const Equation equation{store.List(parameters), body, origin_.top, scope_.library};
  Function& loop =
      frontend_.Anonymous(kind, scope_, equation, applies, function_.from_eval && !applies);
  InheritChanges(loop, function_);
  return Call(loop, arguments);
}

std::span<ir::Clause> Translator::LoopClauses() {
  const Equation& equation = function_.equations[0];
  const bool folds = function_.kind == Function::Kind::kFold;
  const size_t captured = function_.arity - (folds ? 2 : 1);
  const std::span<ir::Clause> clauses = arena_.Array<ir::Clause>(2);
  BeginEquation(equation);
  for (ir::Clause& clause : clauses) {
    clause.patterns = arena_.Array<Node*>(function_.arity);
    for (Node*& pattern : clause.patterns) pattern = arena_.Variable();
  }
  ir::Clause& step = clauses[0];
  ir::Clause& end = clauses[1];
  end.patterns.back() = Value(kNil);
  end.result = folds ? end.patterns[captured] : Value(kNil);

  ir::Nodes inputs(step.patterns.begin(), step.patterns.end());
  Node* element = inputs.back();
  ir::Nodes again = inputs;
  again.back() = arena_.Variable();
  step.patterns.back() = arena_.List({&element, 1}, again.back());

  const auto compute = [&]() -> Node* {
    ir::Nodes parameters;
    ForEachElement(equation.parameters, [&](Term t) { parameters.push_back(AsWritten(t)); });
    // A written body cannot bind the variables around it.
    const size_t copied = function_.applies ? 0 : captured;
    Add(Goal::Kind::kCopy, NodeSpan(inputs).first(copied),
        arena_.List(NodeSpan(parameters).first(copied)));
    for (size_t i = copied; i < inputs.size(); ++i) Unify(parameters[i], inputs[i]);
    if (function_.applies)
      return CallValue(AsWritten(equation.body), NodeSpan(inputs).subspan(captured));
    Node* value = nullptr;
    Scoped(Goal::Kind::kScope, [&] { value = Expression(equation.body); });
    return Internal("id", {value});
  };
  const auto keep = [&](Node* head) { return arena_.List({&head, 1}, Call(function_, again)); };
  step.body = Nested([&] {
    if (folds) {
      again[captured] = compute();
      step.result = Call(function_, again);
    } else if (function_.kind == Function::Kind::kMap) {
      step.result = keep(compute());
    } else {
      const Block holds = Nested(
          [&] { Scoped(Goal::Kind::kOnce, [&] { Append(Branch(Value(kTrue), compute)); }); });
      step.result = arena_.Variable();
      Choose(Goal::Kind::kSoftIf, {},
             std::array{holds, Branch(step.result, [&] { return keep(element); }),
                        Branch(step.result, [&] { return Call(function_, again); })});
    }
  });
  return clauses;
}

}  // namespace mj
