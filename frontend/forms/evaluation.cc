// The forms that decide at run time what to call.
#include "frontend/forms/core_forms.h"
#include "frontend/translate/calls.h"

namespace mj {
namespace {

Node* CallEvaluator(Translator& t, Resolver resolver, std::string_view spelling,
                    NodeSpan arguments) {
  Node* result = Dispatch(t, resolver, spelling, arguments);
  t.last().dispatcher->context = &t.context.evals;
  return result;
}

Node* Eval(Translator& t, Arguments a) {
  return CallEvaluator(t, ResolveEval, "eval", std::array{t.AsWritten(a[0])});
}

// An anonymous space goes by the name that `bind!` has given it, which may come later.
Node* ContextSpace(Translator& t, Arguments) {
  Node* space = t.OwnSpace();
  const bool is_anonymous =
      IsSymbol(space->constant()) && t.m.runtime.symbols.IsReference(space->constant());
  return is_anonymous ? Call(t, t.program.Find({}, Word(t.m, "__bound-name"), 1), {space}) : space;
}

// The head is looked up when the call is made, not when it is compiled.
Node* Reduce(Translator& t, Arguments a) {
  Terms parts;
  if (Elements(a[0], parts) != kNil || parts.empty()) {
    return Dispatch(t, ResolveReduce, "reduce", std::array{t.AsWritten(a[0])});
  }
  // As a function, a two-way rule would rewrite the call whatever that costs.
  if (IsSymbol(parts[0])) t.Assume(parts[0]);
  if (t.context.rules.Has(parts[0]) && t.context.rules.Get(parts[0]).bidirectional)
    return t.Expression(a[0]);
  ir::Nodes call = t.Expressions(Arguments(parts).subspan(1));
  call.insert(call.begin(), t.AsWritten(parts[0]));
  return Dispatch(t, ResolveApply, "apply", call);
}

Node* CallForm(Translator& t, Arguments a) {
  Terms parts;
  if (Elements(a[0], parts) != kNil || parts.empty()) {
    t.Refuse("syntax_error", "`call` needs a written call, such as (call (f 1))");
  }
  ir::Nodes call = t.Expressions(Arguments(parts).subspan(1));
  call.insert(call.begin(), t.AsWritten(parts[0]));
  if (IsSymbol(parts[0]) && (t.Autoload(parts[0]), !t.program.IsFunction(t.scope, parts[0]))) {
    t.Autoload(sym::kCallForeign);
  }
  return Dispatch(t, ResolveCall, "call", call);
}

Node* AddRule(Translator& t, Arguments a) {
  return Call(
      t, t.context.rules.add_declared(),
      {t.Expression(a[0]), a.size() == 2 ? t.AsWritten(a[1]) : t.Value(kNil), t.OwnSpace()});
}

Node* CallWithOwnArguments(Translator& t, Function& function) {
  ir::Nodes arguments;
  for (uint32_t i = 0; i < function.arity; ++i) arguments.push_back(t.variables.NodeOf(Slot(i)));
  return Call(t, function, arguments);
}

// These two are for the bodies that Hooks::intercept makes.
Node* Proceed(Translator& t, Arguments) {
  return t.proceed != nullptr ? CallWithOwnArguments(t, *t.proceed) : nullptr;
}

Node* Again(Translator& t, Arguments) {
  return t.proceed != nullptr ? CallWithOwnArguments(t, *t.code.version->function) : nullptr;
}

}  // namespace

Node* EvaluateIn(Translator& t, std::string_view spelling, Node* term, Node* space) {
  return CallEvaluator(t, ResolveEvalIn, spelling, std::array{term, space});
}

void AddEvaluationForms(Forms& forms) {
  forms.Add(
      {.name = "eval", .arguments = 1, .translate = Eval, .is_value = true, .is_protected = true});
  forms.Add({.name = "context-space", .translate = ContextSpace});
  forms.Add({.name = "reduce",
             .arguments = 1,
             .translate = Reduce,
             .is_value = true,
             .is_protected = true});
  forms.Add({.name = "call", .arguments = 1, .translate = CallForm, .is_protected = true});
  forms.Add({.name = "add-translator-rule!", .arguments = 1, .optional = 1, .translate = AddRule});
  forms.Add({.name = "__proceed", .translate = Proceed});
  forms.Add({.name = "__again", .translate = Again});
}

}  // namespace mj
