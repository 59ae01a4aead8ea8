// These names are common as data too, so each form takes only the shape that is meant for it.
#include "library/minimal/install.h"
#include "runtime/builtins/natives.h"

namespace mj {
namespace {

// (function BODY)
Node* FunctionForm(Translator& t, Arguments a) {
  if (!IsCons(a[0])) return nullptr;
  Node* answer = t.Expression(a[0]);
  Node* returned = t.arena.Variable();
  const auto stays = [&] { return t.List({t.Value(Word(t.m, "function")), answer}); };
  return t.If(Call(t, t.core.is_variable, {answer}), stays, [&] {
    Node* pattern = t.List({t.Value(Word(t.m, "return")), returned});
    return t.If(Call(t, t.core.unifies, {answer, pattern}), [&] { return returned; }, stays);
  });
}

// (switch KEY ((PATTERN RESULT)...))
Node* SwitchForm(Translator& t, Arguments a) {
  const Terms branches = PartsOf(a[1]);
  const auto is_pair = [](Term branch) { return PartsOf(branch).size() == 2; };
  if (branches.empty() || !std::ranges::all_of(branches, is_pair)) return nullptr;
  return t.context.forms.Translate(t, Word(t.m, "case"), a);
}

// (super (NAME ARGUMENT...))
Node* SuperForm(Translator& t, Arguments a) {
  const Terms call = PartsOf(a[0]);
  if (call.empty() || !IsSymbol(call[0]) || t.scope.space == nullptr) return nullptr;
  Scope outer = t.scope;
  Space* self = &t.program.self();
  if (outer.space == self || outer.space->restricted) {
    outer.space = nullptr;
  } else {
    outer.space = outer.space->parent != nullptr ? outer.space->parent : self;
  }
  t.Assume(call[0]);
  Function* hidden = t.program.Find(outer, call[0], call.size() - 1);
  if (hidden != nullptr) return Call(t, *hidden, t.Expressions(Arguments(call).subspan(1)));
  if (!t.program.IsFunction(t.scope, call[0])) return nullptr;
  t.Refuse("existence_error",
           "`super` finds no " + Quoted(t.m, call[0]) + " behind this space's own");
}

Outcome Throw(Machine& m, Term reason) {
  const Term error = Word(m, "Error");
  if (IsCons(reason) && Deref(Head(reason)) == error) return reason;
  return m.List({error, Formal(m, "throw", {reason}), reason});
}

}  // namespace

void InstallMinimal(Seams& seams) {
  seams.forms.Add({.name = "function", .arguments = 1, .translate = FunctionForm});
  seams.forms.Add({.name = "switch", .arguments = 2, .translate = SwitchForm});
  seams.forms.Add({.name = "super", .arguments = 1, .translate = SuperForm});
  AddNative<Throw>(seams.program, {.spelling = "throw", .result = Type::kExpression});
}

}  // namespace mj
