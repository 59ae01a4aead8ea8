// `assertEqual` and its kin. Each takes an expression, what is expected of all its answers, and
// perhaps a message. They are forms, so that a failure names the line of the assertion.
#include "frontend/translate/translator.h"

namespace mj {

using ir::Node;

// As `collapse`, but an answer mentions the variables in the list `variables`, not copies of them.
Node* Translator::AnswersWith(Node* variables, Term expression) {
  Node* cell = Internal("__new-cell", {Value(kNil)});
  Exhaust(
      [&] { Internal("__gather", {cell, arena_.List({&variables, 1}, Expression(expression))}); });
  return Internal("__rejoin-answers", {Internal("__gathered", {cell}), variables});
}

Node* Translator::Assertion(Arguments a, Agreement agreement, bool expects_result) {
  Node* how = Value(Int(static_cast<int>(agreement)));
  ir::Nodes slots;
  for (const Term side : a.first(2)) {
    for (const Term slot : SlotsIn(side)) slots.push_back(Variable(slot));
  }
  Node* variables = Internal("__variables-of", {arena_.List(slots)});
  Node* answers = AnswersWith(variables, a[0]);
  const auto passes = [&] { return Value(kTrue); };
  const auto unless = [&](Node* holds, Node* expected) {
    return If(holds, passes, [&] {
      Node* message = a.size() == 3 ? arena_.List(std::array{AsWritten(a[2])}) : Value(kNil);
      return Internal("__fail-assertion", {how, answers, expected, message});
    });
  };
  if (!expects_result) {
    Node* expected = AnswersWith(variables, a[1]);
    return unless(Internal("__answers-agree", {how, answers, expected}), expected);
  }
  // Hyperon's programs write the result as data, and PeTTa's may compute it.
  Node* written = AsWritten(a[1]);
  return If(Internal("__result-agrees", {how, answers, arena_.List({&written, 1})}), passes, [&] {
    Node* computed = AnswersWith(variables, a[1]);
    return unless(Internal("__result-agrees", {how, answers, computed}),
                  Internal("__tested", {computed}));
  });
}

}  // namespace mj
