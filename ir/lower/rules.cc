// A `match` on a small table of rules, with the unification with each row compiled.
//
// The code first asks whether the table is as it was. If so, its rows are the very atoms that a
// cursor would see, whatever is written between its answers. If not, it opens a cursor.
#include "ir/lower/builder.h"
#include "runtime/builtins/builtins.h"
#include "runtime/machine/copy.h"

namespace mj::ir {

// A ground expression is taken apart too, since the term that meets it is seldom a stored one.
Node* Builder::NodeForTemplate(Term stored, Nodes& slots) {
  if (!IsOpen(stored) && !IsCons(stored)) return arena_.Value(stored);
  if (IsSlot(stored)) {
    while (slots.size() <= SlotNumber(stored)) slots.push_back(arena_.Variable());
    return slots[SlotNumber(stored)];
  }
  Nodes elements;
  const Term tail =
      ForEachElement(IsCons(stored) ? stored : PartialArguments(stored),
                     [&](Term element) { elements.push_back(NodeForTemplate(element, slots)); });
  return IsCons(stored) ? arena_.List(elements, NodeForTemplate(tail, slots))
                        : arena_.Partial(PartialName(stored), elements);
}

// `pattern` is a space and its columns. A clause has the row's other columns as its patterns, and
// the list of those that are outputs as its result.
Builder::Rules Builder::RulesFor(std::span<const Operand> pattern) {
  constexpr uint32_t kMostRowsToRead = 1024;
  constexpr size_t kMostRules = 16;
  constexpr size_t kMostText = 256;  // Of one column.
  if (!simplify_.rules || is_rare_ || runtime_.runs_compiled_libraries || pattern.size() < 2 ||
      !pattern[0].Is(IsSymbol) || !pattern[1].Is(IsSymbol)) {
    return {};
  }
  const Space* space = runtime_.program.FindSpace(pattern[0].constant());
  const std::span<const Operand> columns = pattern.subspan(1);
  const Term head = columns[0].constant();
  const Table* table = space != nullptr ? space->OnlyTableFor(columns.size(), head) : nullptr;
  if (table == nullptr || table->is_packed() || !table->HasOpenRowsFor(head) ||
      table->rows() > kMostRowsToRead)
    return {};

  Rules rules{.stamp = table->stamp()};
  for (uint32_t row = 0; row < table->rows(); ++row) {
    const Term* stored = table->Columns(row);
    if (table->IsDead(row) || (IsSymbol(stored[0]) && stored[0] != head)) continue;
    if (rules.clauses.size() == kMostRules) return {};
    Nodes slots;
    Nodes patterns;
    Nodes outputs;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (LeastTextSize(stored[i], kMostText) > kMostText) return {};
      (columns[i] == kNone ? outputs : patterns).push_back(NodeForTemplate(stored[i], slots));
    }
    rules.clauses.push_back({.patterns = arena_.Nodes(patterns), .result = arena_.List(outputs)});
  }
  constexpr size_t kGoalsForEachRule = 8;
  if (rules.clauses.size() * kGoalsForEachRule > spare_goals_) return {};
  spare_goals_ -= rules.clauses.size() * kGoalsForEachRule;
  return rules;
}

// It binds nothing, and passes over the parts that are unbound.
void Builder::RequireMayMatch(Operand value, Node* pattern, Label otherwise) {
  if (pattern->kind != Node::Kind::kList && !pattern->IsConstant()) return;
  value = HiddenIfHandled(value, pattern);
  const Label unbound = out_.NewLabel();
  if (pattern->kind == Node::Kind::kList) {
    Nodes parts;
    const Operand first = EmitUnpack(value, pattern, {otherwise, unbound}, parts);
    for (uint32_t i = 0; i < parts.size(); ++i) {
      RequireMayMatch(Operand::Register(first.reg() + i), parts[i], otherwise);
    }
  } else if (value.IsRegister()) {
    out_.Emit(Op::kIsConstant, std::array{value, pattern->value}, {otherwise, unbound});
  } else if (value != pattern->value) {
    out_.Jump(otherwise);
  }
  out_.Place(unbound);
}

void Builder::LowerRules(const Goal& goal, const Rules& rules, std::span<const Operand> pattern,
                         const Nodes& outputs, Action with_cursor) {
  Operands inputs;
  std::ranges::copy_if(pattern.subspan(1), std::back_inserter(inputs),
                       [](Operand column) { return column != kNone; });
  const auto require_number = [&](Operand value, uint64_t number, Label otherwise) {
    const Operand constant = Int(static_cast<int64_t>(number));
    out_.Emit(Op::kIsConstant, std::array{value, constant}, {otherwise, otherwise});
  };
  const Label changed = out_.NewLabel();
  const Operand width = Int(std::ssize(pattern) - 1);
  EmitBuiltin(TableStampBuiltin(), std::array{pattern[0], width, pattern[1]}, {});
  require_number(out_.Results(Type::kInt), rules.stamp, changed);

  // As with a cursor, no choice point outlives the last row that may match.
  const uint32_t last = out_.NewRegisters(1, Type::kNothing);
  Label next = out_.NewLabel();
  for (int64_t i = std::ssize(rules.clauses) - 1; i >= 0; --i) {
    const Label earlier = i > 0 ? out_.NewLabel() : out_.fail();
    for (size_t k = 0; k < inputs.size(); ++k) {
      RequireMayMatch(inputs[k], rules.clauses[i].patterns[k], earlier);
    }
    out_.Move(last, Int(i));
    out_.Jump(next);
    if (i > 0) out_.Place(earlier);
  }

  Join join = BeginJoin(goal, /*tail=*/false);
  for (size_t i = 0; i < rules.clauses.size(); ++i) {
    const Clause& rule = rules.clauses[i];
    out_.Place(std::exchange(next, out_.NewLabel()));
    Branch(join, [&] {
      if (i + 1 < rules.clauses.size()) {
        const Label has_rival = out_.NewLabel();
        const Label chosen = out_.NewLabel();
        require_number(Operand::Register(last), i, has_rival);
        out_.Jump(chosen);
        out_.Place(has_rival);
        out_.Emit(Op::kTry, {}, {next});
        out_.Place(chosen);
      }
      for (size_t k = 0; k < inputs.size(); ++k) UnifyValue(inputs[k], rule.patterns[k]);
      for (size_t k = 0; k < outputs.size() && out_.reachable(); ++k) {
        UnifyValue(Materialize(rule.result->items[k]), outputs[k]);
      }
    });
  }
  out_.Place(changed);
  Branch(join, with_cursor);
  EndJoin(join);
}

}  // namespace mj::ir
