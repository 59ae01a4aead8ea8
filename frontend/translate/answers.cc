// The forms that make, limit or gather many answers.
#include "frontend/translate/translator.h"

namespace mj {

using ir::Goal;
using ir::Node;

Node* Translator::Superpose(Arguments a) {
  Terms choices;
  if (Elements(a[0], choices) != kNil) return nullptr;
  Node* out = arena_.Variable();
  std::vector<Block> branches;
  for (const Term choice : choices) {
    branches.push_back(Branch(out, [&] {
      Spend();
      return Expression(choice);
    }));
  }
  Choose(Goal::Kind::kOr, {}, branches);
  return out;
}

Node* Translator::Empty(Arguments) { return Fail(); }

Node* Translator::Cut(Arguments) {
  has_cut_ = true;
  Add(Goal::Kind::kCut);
  return Value(kTrue);
}

Node* Translator::Once(Arguments a) {
  Node* result = nullptr;
  Scoped(Goal::Kind::kOnce, [&] { result = Expression(a[0]); });
  return result;
}

// Runs goals for all their answers, and then goes on with nothing bound.
void Translator::Exhaust(Action action) {
  const Block all = Nested([&] {
    Scoped(Goal::Kind::kScope, action);
    Fail();
  });
  Choose(Goal::Kind::kOr, {}, std::array{all, Block{}});
  block_->last->role = ChoiceRole::kAggregate;
}

Node* Translator::Collapse(Arguments a) {
  Node* cell = Internal("__new-cell", {Value(kNil)});
  Exhaust([&] { Internal("__gather", {cell, Expression(a[0])}); });
  return Internal("__gathered", {cell});
}

// The length of a `collapse` is counted, and no list is made.
Node* Translator::LengthOfCollapse(Arguments a) {
  Terms parts;
  Assume(sym::kCollapse);
  if (!IsForm(a[0], sym::kCollapse, 2, parts) || program_.IsFunction(scope_, sym::kCollapse))
    return nullptr;
  for (const char* spelling : {"length", "size-atom"}) {
    const Term name = m_.runtime.symbols.Intern(spelling);
    if (!ArrowsFor(name, 1).empty()) return nullptr;
  }
  Node* cell = Internal("__new-cell", {Value(Int(0))});
  Exhaust([&] {
    Expression(parts[1]);
    Internal("__count", {cell});
  });
  Node* length = arena_.Variable();
  ExpectLength(length, Value(kNil));
  return Call(program_.Internal("__get-cell", 1), {&cell, 1}, length);
}

Node* Translator::Test(Arguments a) {
  Node* actual = Internal("__tested", {Collapse(a.first(1))});
  Node* expected = nullptr;
  Node* out = arena_.Variable();
  const Block expectation = Nested([&] { expected = Expression(a[1]); });
  Choose(Goal::Kind::kSoftIf, {},
         std::array{expectation, Branch(out, [&] { return Internal("test", {actual, expected}); }),
                    Branch(out, [&] { return Internal("__test-without-expected", {actual}); })});
  return out;
}

// The head and the arguments of a generator that is a call. Nothing if it is a special form.
ir::Nodes Translator::Generator(Term t) {
  Terms parts;
  if (!IsCons(t) || Elements(t, parts) != kNil) return {Expression(t)};
  if (IsSymbol(parts[0])) {
    Assume(parts[0]);
    const Function* own = program_.Find(scope_, parts[0], parts.size() - 1);
    const bool is_form =
        frontend_.vocabulary->forms.contains(parts[0]) && (own == nullptr || own->space == nullptr);
    if (is_form || frontend_.rules.Has(parts[0])) return {};
  }
  return Expressions(parts);
}

Node* Translator::Generate(Term t, NodeSpan call) {
  return call.empty() ? Expression(t) : CallValue(call[0], call.subspan(1));
}

Node* Translator::Forall(Arguments a) {
  Node* test = Expression(a[1]);
  Node* verdict = Internal("__new-cell", {Value(kTrue)});
  Exhaust([&] {
    Scoped(Goal::Kind::kOnce, [&] {
      Node* answer = Generate(a[0], Generator(a[0]));
      const Block holds = Nested([&] {
        Scoped(Goal::Kind::kOnce, [&] {
          If(CallValue(test, {&answer, 1}), [&] { return Value(kTrue); }, [&] { return Fail(); });
        });
      });
      Choose(Goal::Kind::kSoftIf, {}, std::array{holds, Nested([&] { Fail(); }), Block{}});
    });
    Internal("__set-cell", {verdict, Value(kFalse)});
  });
  return Internal("__get-cell", {verdict});
}

Node* Translator::Foldall(Arguments a) {
  Node* combine = Expression(a[0]);
  const ir::Nodes call = Generator(a[1]);
  Node* cell = Internal("__new-cell", {Expression(a[2])});
  Exhaust([&] {
    Node* answer = Generate(a[1], call);
    Internal("__set-cell",
             {cell, CallValue(combine, std::array{Internal("__get-cell", {cell}), answer})});
  });
  return Internal("__get-cell", {cell});
}

// Applies a list builtin to the answers of each argument, and gives its elements one by one.
Node* Translator::OnAnswers(std::string_view builtin, Arguments a) {
  ir::Nodes lists;
  for (const Term argument : a) {
    if (a.size() == 2 && (!IsCons(argument) || Head(argument) != sym::kSuperpose)) return nullptr;
  }
  for (const Term& argument : a) lists.push_back(Collapse({&argument, 1}));
  return Internal("superpose", {Call(program_.Internal(builtin, a.size()), lists)});
}

Node* Translator::Unique(Arguments a) { return OnAnswers("unique-atom", a); }
Node* Translator::AlphaUnique(Arguments a) { return OnAnswers("alpha-unique-atom", a); }
Node* Translator::Union(Arguments a) { return OnAnswers("union-atom", a); }
Node* Translator::Intersection(Arguments a) { return OnAnswers("intersection-atom", a); }
Node* Translator::Subtraction(Arguments a) { return OnAnswers("subtraction-atom", a); }

}  // namespace mj
