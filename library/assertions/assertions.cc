// The assertions are forms, so that each sees all the answers, and a failure names its line.
#include "frontend/forms/core_forms.h"
#include "library/assertions/checks.h"
#include "library/assertions/install.h"

namespace mj {
namespace {

Node* Test(const Checks& checks, Translator& t, Arguments a) {
  Node* actual = Call(t, checks.tested, {Collapse(t, a.first(1))});
  Node* expected = nullptr;
  return t.IfAny([&] { expected = t.Expression(a[1]); },
                 [&] { return Call(t, checks.test, {actual, expected}); },
                 [&] { return Call(t, checks.test_without_expected, {actual}); });
}

// As `collapse`, but an answer mentions the variables in the list `variables`, not copies of them.
Node* AnswersWith(const Checks& checks, Translator& t, Node* variables, Term expression) {
  Node* cell = Call(t, t.core.new_cell, {t.Value(kNil)});
  t.Exhaust([&] {
    Call(t, t.core.gather, {cell, t.arena.List({&variables, 1}, t.Expression(expression))});
  });
  return Call(t, checks.rejoin_answers, {Call(t, t.core.gathered, {cell}), variables});
}

// (EXPRESSION EXPECTED [MESSAGE]). With `expects_result`, EXPECTED is the list of the answers.
Node* Assertion(const Checks& checks, Agreement agreement, bool expects_result, Translator& t,
                Arguments a) {
  Node* how = t.Value(Int(static_cast<int>(agreement)));
  ir::Nodes slots;
  for (const Term side : a.first(2)) {
    for (const Term slot : SlotsIn(side)) slots.push_back(t.variables.NodeOf(slot));
  }
  Node* variables = Call(t, t.core.variables_of, {t.arena.List(slots)});
  Node* answers = AnswersWith(checks, t, variables, a[0]);
  const auto passes = [&] { return t.Value(kTrue); };
  const auto unless = [&](Node* holds, Node* expected) {
    return t.If(holds, passes, [&] {
      Node* message = a.size() == 3 ? t.List({t.AsWritten(a[2])}) : t.Value(kNil);
      return Call(t, checks.fail_assertion, {how, answers, expected, message});
    });
  };
  if (!expects_result) {
    Node* expected = AnswersWith(checks, t, variables, a[1]);
    return unless(Call(t, checks.answers_agree, {how, answers, expected}), expected);
  }
  // Hyperon's programs write the result as data, and PeTTa's may compute it.
  return t.If(Call(t, checks.result_agrees, {how, answers, t.List({t.AsWritten(a[1])})}), passes,
              [&] {
                Node* computed = AnswersWith(checks, t, variables, a[1]);
                Node* holds = Call(t, checks.result_agrees, {how, answers, computed});
                return unless(holds, Call(t, checks.tested, {computed}));
              });
}

}  // namespace

void InstallAssertions(Seams& seams) {
  const Checks checks = AddChecks(seams.program);
  seams.forms.Add({.name = "test", .arguments = 2, .translate = std::bind_front(Test, checks)});

  const auto add = [&](std::string_view name, std::string_view with_message, Agreement agreement,
                       bool expects_result) {
    const auto translate = std::bind_front(Assertion, checks, agreement, expects_result);
    seams.forms.Add({.name = name, .arguments = 2, .translate = translate, .is_value = true});
    seams.forms.Add({.name = with_message, .arguments = 3, .translate = translate});
  };
  add("assertEqual", "assertEqualMsg", Agreement::kEqual, false);
  add("assertEqualToResult", "assertEqualToResultMsg", Agreement::kEqual, true);
  add("assertAlphaEqual", "assertAlphaEqualMsg", Agreement::kAlphaEqual, false);
  add("assertAlphaEqualToResult", "assertAlphaEqualToResultMsg", Agreement::kAlphaEqual, true);
  seams.forms.Add({.name = "assertIncludes",
                   .arguments = 2,
                   .translate = std::bind_front(Assertion, checks, Agreement::kIncludes, true)});
}

}  // namespace mj
