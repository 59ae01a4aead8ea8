// Reading spaces.
#include "ir/lower/builder.h"
#include "runtime/builtins/joins.h"

namespace mj::ir {

// See BeginJoinBuiltin().
Term Builder::TemplateOf(Node* node, Operands& inputs, Nodes& variables) {
  CheckStack();
  node = ResolveBuilt(node);
  if (node->IsConstant()) return node->constant();
  const auto number_in = [](auto& known, auto one) {
    const auto number = static_cast<uint32_t>(std::ranges::find(known, one) - known.begin());
    if (number == known.size()) known.push_back(one);
    return number;
  };
  if (node->kind == Node::Kind::kValue) return Slot(2 * number_in(inputs, node->value));
  if (node->kind == Node::Kind::kVariable) return Slot(2 * number_in(variables, node) + 1);
  Terms parts;
  for (Node* item : node->items) parts.push_back(TemplateOf(item, inputs, variables));
  if (node->kind == Node::Kind::kPartial) return runtime_.store.Partial(node->constant(), parts[0]);
  return runtime_.store.List(std::span<const Term>(parts).first(parts.size() - 1), parts.back());
}

void Builder::BeginConjunction(const Goal& first) {
  constexpr size_t kMostInputs = 64;
  conjunction_ = {};
  if (first.next == nullptr || first.next->kind != Goal::Kind::kMatch) return;
  Operands inputs;
  Nodes variables;
  Terms patterns;
  for (const Goal* at = &first; at != nullptr && at->kind == Goal::Kind::kMatch &&
                                patterns.size() < JoinPattern::kMostInJoin;
       at = at->next) {
    patterns.push_back(TemplateOf(arena_.List(at->arguments), inputs, variables));
  }
  if (inputs.size() > kMostInputs) return;
  inputs.insert(inputs.begin(), {Int(std::ssize(inputs)), runtime_.store.List(patterns)});
  EmitBuiltin(BeginJoinBuiltin(), inputs, {});
  conjunction_ = {
      .next = &first, .join = out_.Results(Type::kOther), .levels = std::ssize(patterns)};
}

// A column that is a fresh variable is an output of the cursor, and is never made a variable.
void Builder::LowerMatch(Goal& goal) {
  MakeDelayed();
  if (conjunction_.next != &goal) BeginConjunction(goal);
  const size_t mark = trail_.size();
  Materialize(goal.arguments[0]);
  for (Node* column : goal.arguments) {
    if (!IsFresh(column)) Materialize(column);
  }
  Operands operands;
  Nodes outputs;
  for (Node* column : goal.arguments) {
    if (IsFresh(column)) outputs.push_back(column);
    operands.push_back(IsFresh(column) ? kNone : Materialize(column));
  }
  const bool is_joined = conjunction_.next == &goal;
  if (is_joined) {
    operands.insert(operands.end(), {conjunction_.join, Int(conjunction_.level)});
    conjunction_.next = ++conjunction_.level < conjunction_.levels ? goal.next : nullptr;
  }
  const auto next_row = [&] {
    out_.Emit(is_joined ? Op::kOpenJoined : Op::kOpen, operands, {}).builtin = goal.builtin;
    const Operand cursor = out_.Results(Type::kOther);
    out_.Emit(Op::kNext, {cursor});
    return out_.Results(Type::kAny, outputs.size()).reg();
  };
  const auto take_outputs = [&](uint32_t first) {
    for (uint32_t i = 0; i < outputs.size(); ++i)
      UnifyValue(Operand::Register(first + i), outputs[i]);
  };
  if (const Rules rules = is_joined ? Rules{} : RulesFor(operands); !rules.clauses.empty()) {
    LowerRules(goal, rules, operands, outputs, [&] { take_outputs(next_row()); });
    return Refresh(mark, goal);
  }
  const uint32_t first = next_row();
  Refresh(mark, goal);
  take_outputs(first);
}

}  // namespace mj::ir
