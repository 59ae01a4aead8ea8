// The forms that bind, branch and build.
#include "frontend/forms/core_forms.h"
#include "frontend/translate/calls.h"
#include "frontend/translate/closures.h"

namespace mj {
namespace {

Node* If(Translator& t, Arguments a) {
  return t.If(
      t.Expression(a[0]), [&] { return t.Expression(a[1]); },
      [&] { return a.size() == 3 ? t.Expression(a[2]) : t.Fail(); });
}

Node* Let(Translator& t, Arguments a) {
  Goal& first = t.Unify(nullptr, nullptr);
  first.arguments[0] = t.Expression(a[0]);
  first.arguments[1] = t.Expression(a[1]);
  return a.size() == 3 ? t.Expression(a[2]) : nullptr;
}

Node* LetStar(Translator& t, Arguments a) {
  Terms bindings;
  if (Elements(a[0], bindings) != kNil)
    t.Refuse("syntax_error", "`let*` needs a list of (PATTERN VALUE) pairs");
  for (const Term binding : bindings) {
    Terms pair;
    if (Elements(binding, pair) != kNil || pair.size() != 2) {
      if (IsCons(binding) && t.expanding == kNone) t.origin.form = binding;
      t.Refuse("syntax_error", "each binding of `let*` must be a (PATTERN VALUE) pair");
    }
    Let(t, pair);
  }
  return t.Expression(a[1]);
}

Node* Case(Translator& t, Arguments a) {
  Terms branches;
  if (Elements(a[1], branches) != kNil)
    t.Refuse("syntax_error", "`case` needs a list of (PATTERN RESULT) branches");
  Node* key = nullptr;
  const Block key_goals = t.Nested([&] { key = t.Expression(a[0]); });
  Node* out = t.arena.Variable();
  std::optional<Block> if_empty;
  const Block choose = t.Nested([&] {
    ir::Nodes patterns;
    absl::InlinedVector<Block, 4> bodies;
    for (const Term branch : branches) {
      Terms pair;
      if (Elements(branch, pair) != kNil || pair.size() != 2) {
        if (IsCons(branch) && t.expanding == kNone) t.origin.form = branch;
        t.Refuse("syntax_error", "each branch of `case` must be a (PATTERN RESULT) pair");
      }
      const Block body = t.Branch(out, [&] { return t.Expression(pair[1]); });
      if (pair[0] == sym::kEmpty && !if_empty) {
        if_empty = body;
      } else {
        patterns.push_back(t.Pattern(pair[0]));
        bodies.push_back(body);
      }
    }
    t.Choose(Goal::Kind::kCase, patterns, bodies, key);
  });
  if (if_empty) {
    t.Choose(Goal::Kind::kSoftIf, {}, std::array{key_goals, choose, *if_empty});
  } else {
    t.Append(key_goals);
    t.Append(choose);
  }
  return out;
}

Node* Progn(Translator& t, Arguments a) { return t.Expressions(a).back(); }

Node* Prog1(Translator& t, Arguments a) { return t.Expressions(a).front(); }

// The expected result does not flow into the second operand of these two.
Node* AndThen(Translator& t, Arguments a) {
  return t.If(
      t.Expression(a[0]), [&] { return Call(t, t.core.id, {t.Expression(a[1])}); },
      [&] { return t.Value(kFalse); });
}

Node* OrElse(Translator& t, Arguments a) {
  return t.If(
      t.Expression(a[0]), [&] { return t.Value(kTrue); },
      [&] { return Call(t, t.core.id, {t.Expression(a[1])}); });
}

Node* Quote(Translator& t, Arguments a) { return t.AsWritten(a[0]); }

Node* Catch(Translator& t, Arguments a) {
  Node* out = t.arena.Variable();
  Goal& goal = t.Scoped(Goal::Kind::kCatch, [&] { t.Unify(out, t.Expression(a[0])); });
  goal.out = out;
  return out;
}

// The listed variables stand for copies inside.
Node* Sealed(Translator& t, Arguments a) {
  const Terms slots = SlotsIn(a[0]);
  ir::Nodes originals;
  ir::Nodes copies;
  for (const Term slot : slots) {
    originals.push_back(t.variables.NodeOf(slot));
    copies.push_back(t.arena.Variable());
    t.variables.Rebind(slot, copies.back());
  }
  t.Add(Goal::Kind::kCopy, originals, t.arena.List(copies));
  Node* result = t.Expression(a[1]);
  for (size_t i = 0; i < slots.size(); ++i) t.variables.Rebind(slots[i], originals[i]);
  return result;
}

Node* Trace(Translator& t, Arguments a) {
  Call(t, t.core.print_line, {t.Expression(a[0])});
  return t.Expression(a[1]);
}

Node* ConsOf(Translator& t, NodeSpan parts) {
  Node* cell = t.arena.Variable();
  t.Unify(cell, t.arena.List(parts.first(1), parts[1]));
  return cell;
}

Node* Cons(Translator& t, Arguments a) { return ConsOf(t, t.Expressions(a)); }

Node* MapAtom(Translator& t, Arguments a) {
  return Loop(t, Function::Kind::kMap, a.first(1), a.subspan(1));
}

Node* FilterAtom(Translator& t, Arguments a) {
  return Loop(t, Function::Kind::kFilter, a.first(1), a.subspan(1));
}

Node* FoldlAtom(Translator& t, Arguments a) {
  return a.size() == 4 ? nullptr : Loop(t, Function::Kind::kFold, a.first(2), a.subspan(2));
}

}  // namespace

void AddBindingForms(Forms& forms) {
  forms.Add({.name = "if", .arguments = 2, .optional = 1, .translate = If, .is_protected = true});
  forms.Add(
      {.name = "let", .arguments = 3, .translate = Let, .is_value = true, .is_protected = true});
  forms.Add({.name = "chain", .arguments = 3, .translate = Let, .is_protected = true});
  forms.Add({.name = "let*", .arguments = 2, .translate = LetStar});
  forms.Add({.name = "case", .arguments = 2, .translate = Case, .is_protected = true});
  forms.Add({.name = "progn", .arguments = 1, .optional = Form::kAnyNumber, .translate = Progn});
  forms.Add({.name = "prog1", .arguments = 1, .optional = Form::kAnyNumber, .translate = Prog1});
  forms.Add({.name = "and-then", .arguments = 2, .translate = AndThen});
  forms.Add({.name = "or-else", .arguments = 2, .translate = OrElse});
  forms.Add({.name = "quote", .arguments = 1, .translate = Quote});
  forms.Add({.name = "noeval", .arguments = 1, .translate = Quote});
  forms.Add({.name = "cons", .arguments = 2, .translate = Cons, .is_value = true, .apply = ConsOf});
  forms.Add(
      {.name = "cons-atom", .arguments = 2, .translate = Cons, .is_value = true, .apply = ConsOf});
  forms.Add({.name = "catch", .arguments = 1, .translate = Catch, .is_protected = true});
  forms.Add({.name = "sealed", .arguments = 2, .translate = Sealed});
  forms.Add({.name = "trace!", .arguments = 2, .translate = Trace});
  forms.Add({.name = "|->", .arguments = 2, .translate = Lambda});
  forms.Add(
      {.name = "map-atom", .arguments = 2, .optional = 1, .translate = MapAtom, .is_value = true});
  forms.Add({.name = "filter-atom",
             .arguments = 2,
             .optional = 1,
             .translate = FilterAtom,
             .is_value = true});
  forms.Add({.name = "foldl-atom",
             .arguments = 3,
             .optional = 2,
             .translate = FoldlAtom,
             .is_value = true});
}

}  // namespace mj
