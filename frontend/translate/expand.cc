// Running a translator rule, and translating what it answers in the place of the call.
#include "frontend/guests.h"
#include "frontend/translate/translator.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/native_stack.h"
#include "runtime/machine/query.h"
#include "runtime/terms/copy.h"

namespace mj {

using ir::Node;

// A call as its rule sees it: terms, with a real variable for each variable node.
class Translator::CallTerms {
 public:
  CallTerms(Machine& m, NodeSpan values) : m_(m) {
    for (Node* value : values) arguments.push_back(Of(value));
  }

  Terms arguments;
  ir::Nodes nodes;
  Terms variables;  // One for each of `nodes`.

 private:
  Term Of(Node* node) {
    CheckStack();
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

  Machine& m_;
};

namespace {

// Numbers the call's variables first. False if the rule has bound one, even to another.
bool NumberUntouched(Term variables, VariableNumbers& numbers) {
  bool untouched = true;
  uint32_t count = 0;
  ForEachElement(variables,
                 [&](Term t) { untouched &= IsVariable(t) && numbers.NumberOf(t) == count++; });
  return untouched;
}

// True if the answer is (refuse REASON), which &metta then has once.
bool PublishRefusal(Machine& m, Term rule, Term answer) {
  Terms parts;
  if (!IsForm(answer, m.runtime.symbols.Intern("refuse"), 2, parts)) return false;
  Space& metta = m.runtime.program.SpaceNamed(sym::kMetta);
  const Term row = Formal(m, "translator-rule-refusal", {rule, parts[1]});
  if (metta.FindSame(m, row).empty()) metta.Add(row);
  return true;
}

}  // namespace

// An answer as a template of the equation being translated. Each of the call's variables takes the
// slot that it has there, and any other a new one.
Term Translator::AsTemplate(Term answer, VariableNumbers& numbers, NodeSpan given) {
  m_.runtime.store.Intern(answer, numbers);
  Captured(kNil, kNil);  // Finds the visible slots, before more are added.
  size_t unused = std::max(slots_.size(), visible_.size());
  for (const Term t : {equation_->parameters, equation_->body}) {
    for (const Term slot : SlotsIn(t)) unused = std::max<size_t>(unused, SlotNumber(slot) + 1);
  }
  for (uint32_t i = 0; i < numbers.size(); ++i) {
    Node* node = i < given.size() ? given[i] : arena_.Variable();
    size_t number = std::ranges::find(slots_, node) - slots_.begin();
    if (number == slots_.size()) {
      SlotNode(Slot(number = unused++)) = node;
      if (i < given.size()) NoteVisible(Slot(number));
    }
    m_.Bind(numbers[i], Slot(number));
  }
  return m_.runtime.store.Intern(Deref(answer));
}

// The first expansion that applies. kNone if there is none, and kUndecided if a two-way rule
// applies but the call is the cheaper form.
Term Translator::RunRule(Function& rule, NodeSpan values) {
  const Rules& rules = frontend_.rules;
  const CallTerms call(m_, values);
  const bool priced = rules.Get(rule.name).bidirectional;
  const double cost = priced ? rules.Cost(m_.Cons(rule.name, m_.List(call.arguments))) : 0;
  const Root variables(m_, m_.List(call.variables));
  Term verdict = kNone;
  Query query(m_, rule.Plain(), call.arguments);
  for (Term answer = query.Next(); answer != kFail; answer = query.Next()) {
    if (answer == kLeave) {
      if (m_.error.callers.empty()) m_.error.callers.push_back({function_.name, origin_});
      m_.RaiseAgain();
      throw Stopped{};
    }
    VariableNumbers numbers;
    if (!NumberUntouched(*variables, numbers) || IsCyclic(m_, answer)) continue;
    if (PublishRefusal(m_, rule.name, answer)) continue;
    if (!priced || rules.Cost(answer) < cost) return AsTemplate(answer, numbers, call.nodes);
    verdict = kUndecided;
  }
  return verdict;
}

// An expansion is made again once anything that the rule calls or reads has changed, so that it
// does not matter when the caller happened to be compiled.
void Translator::AssumeInputsOf(Function& rule) {
  if (std::ranges::count(rules_run_, &rule) != 0) return;
  rules_run_.push_back(&rule);
  const ir::Facts facts = frontend_.survey.Of(m_, rule.Plain(), {});
  Assumptions& assumptions = code_.assumptions;
  assumptions.Include(facts.assumptions);
  // A rule that writes would undo its own expansions, and repeat its writes.
  if (facts.known_effect >= Effect::kWrites) return;
  if (facts.calls_unknown || facts.reflects) assumptions.AssumeNoChange(program_);
  if (facts.reads_elsewhere) Assume(program_.WatchWrites(nullptr, kNone));
  for (const auto [name, head] : facts.reads) {
    for (const Space* at = &program_.SpaceNamed(name); at != nullptr; at = at->parent) {
      Assume(program_.WatchWrites(at, head));
    }
  }
}

Node* Translator::Expand(Term name, Arguments arguments) {
  const Rule& declared = frontend_.rules.Get(name);
  // The prelude and the shipped libraries keep the builtins.
  if (scope_.space == nullptr || (scope_.library && declared.takes_over)) return nullptr;
  Function* rule = program_.Find(scope_, name, arguments.size());
  Scope home = scope_;
  if (rule == nullptr || rule->space == nullptr) {
    home = {declared.space};
    rule = program_.Find(home, name, arguments.size());
  }
  // Inside its own equations a rule is an ordinary function.
  if (rule == nullptr || rule == &function_ || rule->space == nullptr) return nullptr;
  const Space* expanders = frontend_.guests != nullptr ? frontend_.guests->expanders : nullptr;
  if (declared.space == expanders && rule->space != expanders) return nullptr;
  if (purpose_ == Purpose::kSurveyWithoutRules) throw Stopped{};
  NeedRest();
  code_.assumptions.AssumeEquations(*rule);

  ir::Nodes values;
  const Block before = Nested([&] {
    if (declared.inverse_of != kNone) {
      for (const Term argument : arguments) values.push_back(AsWritten(argument));
      return;
    }
    const Scope here = std::exchange(scope_, home);
    const std::vector<Term> arrows = ArrowsFor(name, arguments.size());
    scope_ = here;
    values =
        arrows.empty() ? Expressions(arguments) : TypedArguments(arguments, ArrowNodes(arrows[0]));
  });
  const Term expansion = RunRule(*rule, values);
  AssumeInputsOf(*rule);
  if (expansion == kNone) return nullptr;
  Append(before);
  if (expansion == kUndecided) {
    values.insert(values.begin(), Value(name));
    return arena_.List(values);
  }
  NoteVisible(expansion);
  const Term outer = std::exchange(expanding_, name);
  Node* result = Expression(expansion);
  expanding_ = outer;
  return result;
}

Node* Translator::AddRule(Arguments a) {
  return Internal("__add-rule", {Expression(a[0]), a.size() == 2 ? AsWritten(a[1]) : Value(kNil),
                                 ContextSpace({})});
}

}  // namespace mj
