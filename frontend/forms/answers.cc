// The forms that make, limit or gather many answers.
#include "frontend/forms/core_forms.h"
#include "frontend/translate/calls.h"
#include "frontend/translate/types.h"

namespace mj {
namespace {

Node* Cut(Translator& t, Arguments) { return t.Cut(); }

Node* Superpose(Translator& t, Arguments a) {
  Terms choices;
  if (Elements(a[0], choices) != kNil) return nullptr;
  Node* out = t.arena.Variable();
  std::vector<Block> branches;
  for (const Term choice : choices) {
    branches.push_back(t.Branch(out, [&] {
      Spend(t);
      return t.Expression(choice);
    }));
  }
  t.Choose(Goal::Kind::kOr, {}, branches);
  return out;
}

Node* Empty(Translator& t, Arguments) { return t.Fail(); }

Node* Once(Translator& t, Arguments a) {
  Node* result = nullptr;
  t.Scoped(Goal::Kind::kOnce, [&] { result = t.Expression(a[0]); });
  return result;
}

// The length of a `collapse` is counted, and no list is made.
Node* LengthOfCollapse(Translator& t, Arguments a) {
  Terms parts;
  t.Assume(sym::kCollapse);
  if (!IsForm(a[0], sym::kCollapse, 2, parts) || t.program.IsFunction(t.scope, sym::kCollapse))
    return nullptr;
  for (const Function* measure : {t.core.length, t.core.size}) {
    if (!ArrowsFor(t, measure->name, 1).empty()) return nullptr;
  }
  Node* cell = Call(t, t.core.new_cell, {t.Value(Int(0))});
  t.Exhaust([&] {
    t.Expression(parts[1]);
    Call(t, t.core.count, {cell});
  });
  Node* length = t.arena.Variable();
  CheckExpected(t, *t.core.length->builtin, length, std::array{t.Value(kNil)});
  return Call(t, *t.core.get_cell, {&cell, 1}, length);
}

// The head and the arguments of a generator that is a call. Nothing if it is a special form.
ir::Nodes Generator(Translator& t, Term term) {
  Terms parts;
  if (!IsCons(term) || Elements(term, parts) != kNil) return {t.Expression(term)};
  if (IsSymbol(parts[0])) {
    t.Assume(parts[0]);
    const Function* own = t.program.Find(t.scope, parts[0], parts.size() - 1);
    const bool is_form = t.context.forms.Has(parts[0]) && (own == nullptr || own->space == nullptr);
    if (is_form || t.context.rules.Has(parts[0])) return {};
  }
  return t.Expressions(parts);
}

Node* Generate(Translator& t, Term term, NodeSpan call) {
  return call.empty() ? t.Expression(term) : CallValue(t, call[0], call.subspan(1));
}

Node* Forall(Translator& t, Arguments a) {
  Node* test = t.Expression(a[1]);
  Node* verdict = Call(t, t.core.new_cell, {t.Value(kTrue)});
  t.Exhaust([&] {
    t.Scoped(Goal::Kind::kOnce, [&] {
      Node* answer = Generate(t, a[0], Generator(t, a[0]));
      const Block holds = t.Nested([&] {
        t.Scoped(Goal::Kind::kOnce, [&] { t.Require(CallValue(t, test, {&answer, 1})); });
      });
      t.Choose(Goal::Kind::kSoftIf, {}, std::array{holds, t.Nested([&] { t.Fail(); }), Block{}});
    });
    Call(t, t.core.set_cell, {verdict, t.Value(kFalse)});
  });
  return Call(t, t.core.get_cell, {verdict});
}

Node* Foldall(Translator& t, Arguments a) {
  Node* combine = t.Expression(a[0]);
  const ir::Nodes call = Generator(t, a[1]);
  Node* cell = Call(t, t.core.new_cell, {t.Expression(a[2])});
  t.Exhaust([&] {
    Node* answer = Generate(t, a[1], call);
    Call(t, t.core.set_cell,
         {cell, CallValue(t, combine, std::array{Call(t, t.core.get_cell, {cell}), answer})});
  });
  return Call(t, t.core.get_cell, {cell});
}

// Applies a list builtin to the answers of each argument, and gives its elements one by one.
template <Function* CoreFunctions::* kBuiltin>
Node* OnAnswers(Translator& t, Arguments a) {
  ir::Nodes lists;
  for (const Term argument : a) {
    if (a.size() == 2 && (!IsCons(argument) || Head(argument) != sym::kSuperpose)) return nullptr;
  }
  for (const Term& argument : a) lists.push_back(Collapse(t, {&argument, 1}));
  return Call(t, t.core.superpose, {Call(t, *(t.core.*kBuiltin), lists)});
}

}  // namespace

Node* Collapse(Translator& t, Arguments a) {
  Node* cell = Call(t, t.core.new_cell, {t.Value(kNil)});
  t.Exhaust([&] { Call(t, t.core.gather, {cell, t.Expression(a[0])}); });
  return Call(t, t.core.gathered, {cell});
}

void AddAnswerForms(Forms& forms) {
  forms.Add({.name = "superpose", .arguments = 1, .translate = Superpose, .is_protected = true});
  forms.Add({.name = "empty", .translate = Empty, .is_value = true});
  forms.Add({.name = "cut", .translate = Cut, .is_protected = true});
  forms.Add({.name = "once", .arguments = 1, .translate = Once});
  forms.Add({.name = "collapse", .arguments = 1, .translate = Collapse, .is_protected = true});
  forms.Add({.name = "length", .arguments = 1, .translate = LengthOfCollapse});
  forms.Add({.name = "size-atom", .arguments = 1, .translate = LengthOfCollapse});
  forms.Add({.name = "forall", .arguments = 2, .translate = Forall});
  forms.Add({.name = "foldall", .arguments = 3, .translate = Foldall});
  forms.Add({.name = "unique", .arguments = 1, .translate = OnAnswers<&CoreFunctions::unique>});
  forms.Add({.name = "alpha-unique",
             .arguments = 1,
             .translate = OnAnswers<&CoreFunctions::alpha_unique>});
  forms.Add({.name = "union", .arguments = 2, .translate = OnAnswers<&CoreFunctions::union_of>});
  forms.Add({.name = "intersection",
             .arguments = 2,
             .translate = OnAnswers<&CoreFunctions::intersection>});
  forms.Add(
      {.name = "subtraction", .arguments = 2, .translate = OnAnswers<&CoreFunctions::subtraction>});
}

}  // namespace mj
