// Calls whose arguments are already nodes.
#include "frontend/effect_guard.h"
#include "frontend/translate/translator.h"

namespace mj {

using ir::Goal;
using ir::Node;

Node* Translator::Internal(std::string_view spelling, std::initializer_list<Node*> arguments) {
  return Call(program_.Internal(spelling, arguments.size()), {arguments.begin(), arguments.size()});
}

void Translator::Spend() {
  if (program_.counts_calls) Internal("__count-call", {});
}

Node* Translator::Call(Function& function, NodeSpan arguments, Node* out) {
  const auto given = [&](Node* result) {
    return out == nullptr ? result : (Unify(out, result), out);
  };
  if (function.kind == Function::Kind::kForm && arguments.size() == 2 &&
      frontend_.vocabulary->forms.at(function.name).translate == &Translator::Cons) {
    Node* cell = arena_.Variable();
    Unify(cell, arena_.List(arguments.first(1), arguments[1]));
    return given(cell);
  }
  if (function.space == nullptr && !function.anonymous && function.equations.size() == 1) {
    if (Node* result = Inline(function.equations[0], arguments)) return given(result);
  }
  if (Node* result = InCallersSpace(function, arguments)) return given(result);
  if (out == nullptr) out = arena_.Variable();
  if (function.kind != Function::Kind::kBuiltin) {
    if (&function != proceed_) Spend();
    Add(Goal::Kind::kCall, arguments, out).function = &function;
    return out;
  }
  const Builtin& builtin = *function.builtin;
  if (builtin.effect >= Effect::kWrites) ExpectPossibleAnswer(builtin, out);
  if (builtin.needs != Capability::kNone) {
    Internal("__require", {Value(Int(static_cast<int>(builtin.needs))), Value(builtin.name)});
  }
  // The body that an extension puts in a function's place keeps that extension's own books.
  if (builtin.effect >= Effect::kWrites && proceed_ == nullptr) {
    if (Function* check = m_.runtime.Get<EffectGuard>().check)
      Call(*check, std::array{Value(builtin.name), Value(Int(static_cast<int>(builtin.effect)))});
  }
  if (builtin.relation == "__length") ExpectLength(out, arguments[0]);
  ir::Nodes operands(arguments.begin(), arguments.end());
  if (builtin.context != kNone) operands.insert(operands.begin(), Value(builtin.context));
  if (builtin.sees_result) operands.push_back(out);
  Goal& goal = Add(Goal::Kind::kBuiltin, operands, out);
  goal.builtin = &builtin;
  if (!builtin.relation.empty()) {
    Function& relation = program_.Internal(builtin.relation, builtin.arity);
    goal.blocks = {arena_.New(Nested([&] { Call(relation, arguments, out); })), 1};
  }
  if (builtin.answers == Answers::kMany && !function.hidden) Spend();
  return out;
}

void Translator::IfExpected(Node* result, Action check) {
  Node* is_free = Internal("is-var", {result});
  Choose(Goal::Kind::kIf, {&is_free, 1}, std::array{Block{}, Nested(check)});
}

// As in PeTTa, to expect a length that no list can have is an error.
void Translator::ExpectLength(Node* expected, Node* list) {
  IfExpected(expected, [&] { Internal("__expect-length", {expected, list}); });
}

// The pattern flows into the call, so an effect that cannot give that answer is not carried out.
void Translator::ExpectPossibleAnswer(const Builtin& builtin, Node* expected) {
  if (builtin.only_answer != kNone) {
    Unify(expected, Value(builtin.only_answer));
  } else if (builtin.result != Type::kAny) {
    Node* kinds = Value(Int(static_cast<int>(builtin.result)));
    IfExpected(expected, [&] { Internal("__expect-kind", {expected, kinds}); });
  }
}

// A prelude equation that only rearranges its arguments, or chooses by one of them, is expanded.
Node* Translator::Inline(const Equation& equation, NodeSpan arguments) {
  Terms quoted;
  Terms choice;
  const bool chooses =
      IsForm(equation.body, m_.runtime.symbols.Intern("case"), 3, choice) && IsSlot(choice[1]);
  if (!chooses && !IsSlot(equation.body) && !IsForm(equation.body, sym::kQuote, 2, quoted))
    return nullptr;
  std::pmr::vector<Node*> own(arena_.resource());
  slots_.swap(own);
  auto argument = arguments.begin();
  ForEachElement(equation.parameters,
                 [&](Term parameter) { Unify(*argument++, Pattern(parameter)); });
  Node* out = arena_.Variable();
  if (chooses) {
    // Its names mean what they do in the prelude, and its errors have the place of the call.
    const Scope scope = std::exchange(scope_, {});
    const Term expanding = std::exchange(expanding_, choice[0]);
    Append(Branch(out, [&] { return Case(Arguments(choice).subspan(1)); }));
    scope_ = scope;
    expanding_ = expanding;
  } else {
    Unify(out, AsWritten(quoted.empty() ? equation.body : quoted[1]));
  }
  slots_.swap(own);
  return out;
}

// A shipped library's (= (f ARGUMENT...) (__inner (context-space) ...)) acts on the space of its
// caller, which may be one that inherits the library, so it is translated in the call's place.
Node* Translator::InCallersSpace(const Function& function, NodeSpan arguments) {
  if (function.anonymous || function.equations.size() != 1 || !function.equations[0].library) {
    return nullptr;
  }
  const Equation& equation = function.equations[0];
  Terms parts;
  if (Elements(equation.body, parts) != kNil || parts.size() < 2 || !IsSymbol(parts[0]) ||
      !IsCons(parts[1]) || Head(parts[1]) != m_.runtime.symbols.Intern("context-space")) {
    return nullptr;
  }
  Function* inner = program_.Find({function.space, /*library=*/true}, parts[0], parts.size() - 1);
  if (inner == nullptr || !m_.runtime.symbols.Name(parts[0]).starts_with("__")) return nullptr;
  code_.assumptions.AssumeEquations(function);
  std::vector<Node*> slots;
  Unify(arena_.List(arguments), Foreign(equation.parameters, slots));
  ir::Nodes values{ContextSpace({})};
  for (const Term part : Arguments(parts).subspan(2)) values.push_back(Foreign(part, slots));
  return Call(*inner, values);
}

Node* Translator::CallByName(Term name, NodeSpan arguments) {
  Assume(name);
  if (Function* function = program_.Find(scope_, name, arguments.size()))
    return Call(*function, arguments);
  if (Function* first = program_.FindCurried(scope_, name, arguments.size(), &code_.assumptions)) {
    return CallValue(Call(*first, arguments.first(first->arity)), arguments.subspan(first->arity));
  }
  const auto arities = program_.Arities(scope_, name);
  if (!arities.empty() && arguments.size() < arities.back()) return arena_.Partial(name, arguments);
  ir::Nodes all(arguments.begin(), arguments.end());
  all.insert(all.begin(), Value(name));
  // With too many arguments, the dispatcher raises.
  return arities.empty() ? arena_.List(all) : Dispatch(ResolveApply, "apply", all);
}

Node* Translator::CallValue(Node* head, NodeSpan arguments) {
  ir::Nodes all;
  if (head->kind == Node::Kind::kPartial && head->items[0]->kind == Node::Kind::kList) {
    all.assign(head->items[0]->elements().begin(), head->items[0]->elements().end());
  } else if (head->IsConstant() && IsPartial(head->value)) {
    ForEachElement(PartialArguments(head->value), [&](Term t) { all.push_back(Value(t)); });
  }
  all.insert(all.end(), arguments.begin(), arguments.end());
  if (head->kind == Node::Kind::kPartial) return CallByName(head->value, all);
  if (head->IsConstant() && IsPartial(head->value))
    return CallByName(PartialName(head->value), all);
  if (head->IsConstant() && IsSymbol(head->value)) return CallByName(head->value, all);

  // Most variable heads turn out to be data, which is then built in line.
  all.insert(all.begin(), head);
  Node* out = arena_.Variable();
  const Block data = Nested([&] {
    Node* list = arena_.List(all);
    Unify(out, list);
    Add(Goal::Kind::kAcyclic, {&list, 1}).builtin = frontend_.vocabulary->acyclic;
  });
  if (all.size() >= kMaxArguments) return Append(data), out;
  Node* callable = arena_.Variable();
  Add(Goal::Kind::kBuiltin, {&head, 1}, callable).builtin = frontend_.vocabulary->is_callable;
  Choose(Goal::Kind::kIf, {&callable, 1},
         std::array{Nested([&] { Dispatch(ResolveApply, "apply", all, out); }), data});
  return out;
}

Node* Translator::Dispatch(Resolver resolver, std::string_view spelling, NodeSpan arguments,
                           Node* out) {
  if (arguments.size() >= kMaxArguments) {
    Node* whole = arena_.List(arguments);
    return Dispatch(ResolveReduce, "reduce", {&whole, 1}, out);
  }
  if (out == nullptr) out = arena_.Variable();
  Spend();
  // The prelude is handed the program's functions, so it looks where the program does.
  const Scope scope = scope_.space != nullptr ? Scope{scope_.space} : program_.self_scope();
  Add(Goal::Kind::kDispatch, arguments, out).dispatcher =
      arena_.New(Dispatcher{.resolve = resolver, .spelling = spelling, .scope = scope});
  return out;
}

}  // namespace mj
