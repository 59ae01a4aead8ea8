#include "frontend/translate/calls.h"

#include "frontend/translate/types.h"

namespace mj {
namespace {

void IfExpected(Translator& t, Node* result, Translator::Action check) {
  Node* is_free = Call(t, t.core.is_variable, {result});
  t.Choose(Goal::Kind::kIf, {&is_free, 1}, std::array{Block{}, t.Nested(check)});
}

// The pattern flows into the call, so an effect that cannot give that answer is not carried out.
void ExpectPossibleAnswer(Translator& t, const Builtin& builtin, Node* expected) {
  if (builtin.only_answer != kNone) {
    t.Unify(expected, t.Value(builtin.only_answer));
  } else if (builtin.result != Type::kAny) {
    Node* kinds = t.Value(Int(static_cast<int>(builtin.result)));
    IfExpected(t, expected, [&] { Call(t, t.core.expect_kind, {expected, kinds}); });
  }
}

// A prelude equation that only rearranges its arguments, or chooses by one of them, is expanded.
Node* Inline(Translator& t, const Equation& equation, NodeSpan arguments) {
  Terms quoted;
  Terms choice;
  const bool chooses =
      IsForm(equation.body, t.m.runtime.symbols.Intern("case"), 3, choice) && IsSlot(choice[1]);
  if (!chooses && !IsSlot(equation.body) && !IsForm(equation.body, sym::kQuote, 2, quoted))
    return nullptr;
  Variables::Slots own = t.variables.NoSlots();
  t.variables.Swap(own);
  auto argument = arguments.begin();
  ForEachElement(equation.parameters,
                 [&](Term parameter) { t.Unify(*argument++, t.Pattern(parameter)); });
  Node* out = t.arena.Variable();
  if (chooses) {
    // Its names mean what they do in the prelude, and its errors have the place of the call.
    const Scope scope = std::exchange(t.scope, {});
    const Term expanding = std::exchange(t.expanding, choice[0]);
    t.Append(t.Branch(out, [&] {
      return t.context.forms.Translate(t, choice[0], Arguments(choice).subspan(1));
    }));
    t.scope = scope;
    t.expanding = expanding;
  } else {
    t.Unify(out, t.AsWritten(quoted.empty() ? equation.body : quoted[1]));
  }
  t.variables.Swap(own);
  return out;
}

// A shipped library's (= (f ARGUMENT...) (__inner (context-space) ...)) acts on the space of its
// caller, which may be one that inherits the library, so it is translated in the call's place.
Node* InCallersSpace(Translator& t, const Function& function, NodeSpan arguments) {
  if (function.anonymous || function.equations.size() != 1 || !function.equations[0].library) {
    return nullptr;
  }
  const Equation& equation = function.equations[0];
  Terms parts;
  if (Elements(equation.body, parts) != kNil || parts.size() < 2 || !IsSymbol(parts[0]) ||
      !IsCons(parts[1]) || Head(parts[1]) != t.m.runtime.symbols.Intern("context-space")) {
    return nullptr;
  }
  Function* inner = t.program.Find({function.space, /*library=*/true}, parts[0], parts.size() - 1);
  if (inner == nullptr || !t.m.runtime.symbols.Name(parts[0]).starts_with("__")) return nullptr;
  t.code.assumptions.AssumeEquations(function);
  Variables::Slots slots = t.variables.NoSlots();
  t.Unify(t.arena.List(arguments), t.AsWritten(equation.parameters, slots));
  ir::Nodes values{t.OwnSpace()};
  for (const Term part : Arguments(parts).subspan(2)) values.push_back(t.AsWritten(part, slots));
  return Call(t, *inner, values);
}

// A template of a shipped library, with an argument in the place of each parameter.
Term Substituted(Store& store, Term term, Arguments arguments) {
  if (IsSlot(term)) return arguments[SlotNumber(term)];
  if (!IsCons(term)) return term;
  return store.Cons(Substituted(store, Head(term), arguments),
                    Substituted(store, Tail(term), arguments));
}

}  // namespace

void Spend(Translator& t) {
  if (Function* counter = t.context.hooks.call_counter) Call(t, counter, {});
}

Node* Call(Translator& t, Function& function, NodeSpan arguments, Node* out) {
  const auto given = [&](Node* result) {
    return out == nullptr ? result : (t.Unify(out, result), out);
  };
  if (function.wrapper != nullptr && function.wrapper != &t.function.Source())
    return Call(t, *function.wrapper, arguments, out);
  if (function.in_space != nullptr) {
    t.code.assumptions.AssumeEquations(function);
    ir::Nodes all{t.OwnSpace()};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return Call(t, *function.in_space, all, out);
  }
  if (function.kind == Function::Kind::kForm) {
    if (const auto apply = t.context.forms.Find(function.name)->apply)
      return given(apply(t, arguments));
  }
  if (function.space == nullptr && !function.anonymous && function.equations.size() == 1) {
    if (Node* result = Inline(t, function.equations[0], arguments)) return given(result);
  }
  if (Node* result = InCallersSpace(t, function, arguments)) return given(result);
  if (out == nullptr) out = t.arena.Variable();
  if (function.kind != Function::Kind::kBuiltin) {
    if (&function != t.proceed) Spend(t);
    t.Add(Goal::Kind::kCall, arguments, out).function = &function;
    return out;
  }
  const Builtin& builtin = *function.builtin;
  if (builtin.effect >= Effect::kWrites) ExpectPossibleAnswer(t, builtin, out);
  if (builtin.needs != Capability::kNone) {
    Call(t, t.core.require, {t.Value(Int(static_cast<int>(builtin.needs))), t.Value(builtin.name)});
  }
  // The body that an extension puts in a function's place keeps that extension's own books.
  if (builtin.effect >= Effect::kWrites && t.proceed == nullptr) {
    if (Function* check = t.context.hooks.effect_guard)
      Call(t, *check,
           std::array{t.Value(builtin.name), t.Value(Int(static_cast<int>(builtin.effect)))});
  }
  CheckExpected(t, builtin, out, arguments);
  ir::Nodes operands(arguments.begin(), arguments.end());

  if (builtin.sees_result) operands.push_back(out);
  Goal& goal = t.Add(Goal::Kind::kBuiltin, operands, out);
  goal.builtin = &builtin;
  if (builtin.fallback != nullptr) {
    goal.blocks = {t.arena.New(t.Nested([&] { Call(t, *builtin.fallback, arguments, out); })), 1};
  }
  if (builtin.answers == Answers::kMany && !function.hidden) Spend(t);
  return out;
}

void CheckExpected(Translator& t, const Builtin& builtin, Node* expected, NodeSpan arguments) {
  if (builtin.checks_expected == nullptr) return;
  IfExpected(t, expected, [&] { Call(t, builtin.checks_expected, {expected, arguments[0]}); });
}

Node* CallByName(Translator& t, Term name, NodeSpan arguments) {
  t.Assume(name);
  if (Function* function = t.program.Find(t.scope, name, arguments.size()))
    return Call(t, *function, arguments);
  if (Function* first =
          t.program.FindCurried(t.scope, name, arguments.size(), &t.code.assumptions)) {
    return CallValue(t, Call(t, *first, arguments.first(first->arity)),
                     arguments.subspan(first->arity));
  }
  const auto arities = t.program.Arities(t.scope, name);
  if (!arities.empty() && arguments.size() < arities.back())
    return t.arena.Partial(name, arguments);
  ir::Nodes all(arguments.begin(), arguments.end());
  all.insert(all.begin(), t.Value(name));
  // With too many arguments, the dispatcher raises.
  return arities.empty() ? t.arena.List(all) : Dispatch(t, ResolveApply, "apply", all);
}

Node* CallValue(Translator& t, Node* head, NodeSpan arguments) {
  ir::Nodes all;
  if (head->kind == Node::Kind::kPartial && head->items[0]->kind == Node::Kind::kList) {
    all.assign(head->items[0]->elements().begin(), head->items[0]->elements().end());
  } else if (head->IsConstant() && IsPartial(head->constant())) {
    ForEachElement(PartialArguments(head->constant()),
                   [&](Term term) { all.push_back(t.Value(term)); });
  }
  all.insert(all.end(), arguments.begin(), arguments.end());
  if (head->kind == Node::Kind::kPartial) return CallByName(t, head->constant(), all);
  if (head->IsConstant() && IsPartial(head->constant()))
    return CallByName(t, PartialName(head->constant()), all);
  if (head->IsConstant() && IsSymbol(head->constant())) return CallByName(t, head->constant(), all);

  // Most variable heads turn out to be data, which is then built in line.
  all.insert(all.begin(), head);
  Node* out = t.arena.Variable();
  const Block data = t.Nested([&] {
    Node* list = t.arena.List(all);
    t.Unify(out, list);
    t.Add(Goal::Kind::kAcyclic, {&list, 1}).builtin = t.core.acyclic->builtin.get();
  });
  if (all.size() >= kMaxArguments) {
    t.Append(data);
    return out;
  }
  Node* callable = t.arena.Variable();
  t.Add(Goal::Kind::kBuiltin, {&head, 1}, callable).builtin = t.core.is_callable->builtin.get();
  t.Choose(Goal::Kind::kIf, {&callable, 1},
           std::array{t.Nested([&] { Dispatch(t, ResolveApply, "apply", all, out); }), data});
  return out;
}

Node* Dispatch(Translator& t, Resolver resolver, std::string_view spelling, NodeSpan arguments,
               Node* out) {
  if (arguments.size() >= kMaxArguments) {
    Node* whole = t.arena.List(arguments);
    return Dispatch(t, ResolveReduce, "reduce", {&whole, 1}, out);
  }
  if (out == nullptr) out = t.arena.Variable();
  Spend(t);
  // The prelude is handed the program's functions, so it looks where the program does.
  const Scope scope = t.scope.space != nullptr ? Scope{t.scope.space} : t.program.self_scope();
  t.Add(Goal::Kind::kDispatch, arguments, out).dispatcher =
      t.arena.New(Dispatcher{.resolve = resolver, .spelling = spelling, .scope = scope});
  return out;
}

// A shipped library's function that runs an argument later is written like this:
//
//   (: after (-> Number Atom %Undefined%))
//   (= (after $seconds $code) (__after $seconds (|-> () $code)))
//
// A call (after 1 (f $x)) is translated as (__after 1 (|-> () (f $x))). So the code is compiled
// once, in the caller's space and with the caller's place, and $x is captured as a value.
Node* WithDelayedArgument(Translator& t, const Function& function, Arguments arguments) {
  if (function.equations.size() != 1 || !function.equations[0].library) return nullptr;
  const Equation equation = function.equations[0];
  Terms parts;
  Terms thunk;
  if (Elements(equation.body, parts) != kNil || parts.size() < 2 || !IsSymbol(parts[0]) ||
      !IsForm(parts.back(), sym::kLambda, 3, thunk) || thunk[1] != kNil ||
      ArrowsFor(t, function.name, function.arity).empty()) {
    return nullptr;
  }
  Terms parameters;
  Elements(equation.parameters, parameters);
  Function* inner = t.program.Find({function.space, /*library=*/true}, parts[0], parts.size() - 1);
  const bool has_only_parameters = std::ranges::all_of(parameters, IsSlot) &&
                                   SlotsIn(equation.parameters).size() == parameters.size() &&
                                   SlotsIn(equation.body).size() == parameters.size();
  if (inner == nullptr || !has_only_parameters) return nullptr;
  t.code.assumptions.AssumeEquations(function);
  ir::Nodes values;
  for (const Term part : Arguments(parts).subspan(1)) {
    values.push_back(t.Expression(Substituted(t.m.runtime.store, part, arguments)));
  }
  return Call(t, *inner, values);
}

}  // namespace mj
