// Running a translator rule, and translating what it answers in the place of the call.
#include "frontend/translate/translator.h"
#include "runtime/machine/query.h"
#include "runtime/terms/copy.h"

namespace mj {
namespace {

using ir::Node;

// The call as the rule sees it: a term, with a real variable for each variable node.
class CallTerms {
 public:
  explicit CallTerms(Machine& m) : m_(m) {}

  Term Of(Node* node) {
    if (node->kind == Node::Kind::kValue) return node->value;
    if (node->kind == Node::Kind::kPartial) return m_.Partial(node->value, Of(node->items[0]));
    if (node->kind == Node::Kind::kList) {
      Terms elements;
      for (Node* element : node->elements()) elements.push_back(Of(element));
      return m_.List(elements, Of(node->items.back()));
    }
    const size_t known = std::ranges::find(nodes, node) - nodes.begin();
    if (known == nodes.size()) {
      nodes.push_back(node);
      variables.push_back(m_.NewVariable());
    }
    return variables[known];
  }

  ir::Nodes nodes;
  Terms variables;

 private:
  Machine& m_;
};

// Numbers the call's variables first. False if the rule has bound one, even to another.
bool NumberUntouched(Term variables, VariableNumbers& numbers) {
  bool untouched = true;
  uint32_t count = 0;
  ForEachElement(variables,
                 [&](Term t) { untouched &= IsVariable(t) && numbers.NumberOf(t) == count++; });
  return untouched;
}

}  // namespace

Node* Translator::Expand(Term name, Arguments arguments) {
  Function* rule = program_.Find(scope_, name, arguments.size());
  // Inside its own equations a rule is an ordinary function.
  if (rule == nullptr || rule == &function_ || rule->space == nullptr) return nullptr;
  if (!m_.at_rest) {
    m_.LeaveToCall(code_.version);
    throw Stopped{};
  }
  code_.assumptions.AssumeEquations(*rule);
  ir::Nodes values;
  const Block before = Nested([&] {
    const std::vector<Term> arrows = ArrowsFor(name, arguments.size());
    values =
        arrows.empty() ? Expressions(arguments) : TypedArguments(arguments, ArrowNodes(arrows[0]));
  });

  CallTerms call(m_);
  Terms terms;
  for (Node* value : values) terms.push_back(call.Of(value));
  const Root variables(m_, m_.List(call.variables));
  Term expansion = kNone;
  {
    Query query(m_, rule->Plain(), terms);
    while (expansion == kNone) {
      const Term answer = query.Next();
      if (answer == kFail) return nullptr;
      if (answer == kLeave) {
        m_.RaiseAgain();
        throw Stopped{};
      }
      VariableNumbers numbers;
      if (!NumberUntouched(*variables, numbers) || IsCyclic(m_, answer)) continue;
      // Each variable takes the slot that it has in the equation, or else a new one.
      m_.runtime.store.Intern(answer, numbers);
      Captured(kNil, kNil);
      size_t unused = std::max(slots_.size(), visible_.size());
      for (const Term t : {equation_->parameters, equation_->body}) {
        for (const Term slot : SlotsIn(t)) unused = std::max<size_t>(unused, SlotNumber(slot) + 1);
      }
      for (uint32_t i = 0; i < numbers.size(); ++i) {
        Node* node = i < call.nodes.size() ? call.nodes[i] : arena_.Variable();
        size_t number = std::ranges::find(slots_, node) - slots_.begin();
        if (number == slots_.size()) {
          SlotNode(Slot(number = unused++)) = node;
          if (i < call.nodes.size()) NoteVisible(Slot(number));
        }
        m_.Bind(numbers[i], Slot(number));
      }
      expansion = m_.runtime.store.Intern(Deref(answer));
    }
  }
  NoteVisible(expansion);
  Append(before);
  const Term outer = std::exchange(expanding_, name);
  Node* result = Expression(expansion);
  expanding_ = outer;
  return result;
}

}  // namespace mj
