#include "frontend/translate/expand.h"

#include "frontend/translate/types.h"
#include "runtime/base/native_stack.h"
#include "runtime/execution/query.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"

namespace mj {
namespace {

// A call as its rule sees it: terms, with a real variable for each variable node.
class CallTerms {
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
    if (node->kind == Node::Kind::kValue) return node->constant();
    if (node->kind == Node::Kind::kPartial) return m_.Partial(node->constant(), Of(node->items[0]));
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

// An answer as a template of the equation being translated. Each of the call's variables takes the
// slot that it has there, and any other a new one.
Term AsTemplate(Translator& t, Term answer, VariableNumbers& numbers, NodeSpan given) {
  t.m.runtime.store.Intern(answer, numbers);
  ir::Nodes nodes(given.begin(), given.end());
  while (nodes.size() < numbers.size()) nodes.push_back(t.arena.Variable());
  const Terms slots = t.variables.SlotsFor(nodes, given.size());
  for (uint32_t i = 0; i < numbers.size(); ++i) t.m.Bind(numbers[i], slots[i]);
  return t.m.runtime.store.Intern(Deref(answer));
}

// The first expansion that applies. kNone if there is none, and kUndecided if a two-way rule
// applies but the call is the cheaper form.
Outcome RunRule(Translator& t, Function& rule, NodeSpan values) {
  const Rules& rules = t.context.rules;
  const CallTerms call(t.m, values);
  const bool priced = rules.Get(rule.name).bidirectional;
  const double cost = priced ? rules.Cost(t.m.Cons(rule.name, t.m.List(call.arguments))) : 0;
  const Root variables(t.m, t.m.List(call.variables));
  Outcome verdict = kNone;
  Query query(t.m, rule.Plain(), call.arguments);
  for (Outcome answer = query.Next(); answer != kFail; answer = query.Next()) {
    if (answer == kUnwind) {
      if (t.m.error.callers.empty()) t.m.error.callers.push_back(t.origin);
      t.m.RaiseAgain();
      throw Translator::Stopped{};
    }
    VariableNumbers numbers;
    if (!NumberUntouched(*variables, numbers) || IsCyclic(t.m, *answer)) continue;
    if (PublishRefusal(t.m, rule.name, *answer)) continue;
    if (!priced || rules.Cost(*answer) < cost) return AsTemplate(t, *answer, numbers, call.nodes);
    verdict = kUndecided;
  }
  return verdict;
}

// An expansion is made again once anything that the rule calls or reads has changed, so that it
// does not matter when the caller happened to be compiled.
void AssumeInputsOf(Translator& t, Function& rule) {
  if (std::ranges::count(t.rules_run, &rule) != 0) return;
  t.rules_run.push_back(&rule);
  const ir::Facts facts = t.context.effects.Of(t.m, rule.Plain(), {});
  Assumptions& assumptions = t.code.assumptions;
  assumptions.Include(facts.assumptions);
  // A rule that writes would undo its own expansions, and repeat its writes.
  if (facts.known_effect >= Effect::kWrites) return;
  if (facts.calls_unknown || facts.reflects) {
    assumptions.AssumeNoChange(t.program);
    // Declaring the type of what is no function has no code checked again, unless it is watched.
    t.Assume(t.program.WatchWrites(&t.program.self(), sym::kColon));
    for (const Space* at = rule.space; at != nullptr; at = at->parent) {
      t.Assume(t.program.WatchWrites(at, sym::kColon));
    }
  }
  if (facts.reads_elsewhere) t.Assume(t.program.WatchWrites(nullptr, kNone));
  for (const auto [name, head] : facts.reads) {
    for (const Space* at = &t.program.SpaceNamed(name); at != nullptr; at = at->parent) {
      t.Assume(t.program.WatchWrites(at, head));
    }
  }
}

}  // namespace

Node* Expand(Translator& t, Term name, Arguments arguments) {
  const Rule& declared = t.context.rules.Get(name);
  // The prelude and the shipped libraries keep the builtins.
  if (t.scope.space == nullptr || (t.scope.library && declared.takes_over)) return nullptr;
  Function* rule = t.program.Find(t.scope, name, arguments.size());
  Scope home = t.scope;
  if (rule == nullptr || rule->space == nullptr) {
    home = {declared.space};
    rule = t.program.Find(home, name, arguments.size());
  }
  // Inside its own equations a rule is an ordinary function.
  if (rule == nullptr || rule == &t.function || rule->space == nullptr) return nullptr;
  const Space* expanders = t.context.hooks.expanders;
  if (declared.space == expanders && rule->space != expanders) return nullptr;
  if (t.purpose >= Purpose::kAnalysisWithoutRules) throw Translator::Stopped{};
  t.RequireSafepoint();
  t.code.assumptions.AssumeEquations(*rule);

  ir::Nodes values;
  const Block before = t.Nested([&] {
    if (declared.inverse_of != kNone) {
      for (const Term argument : arguments) values.push_back(t.AsWritten(argument));
      return;
    }
    const Scope here = std::exchange(t.scope, home);
    const std::vector<Term> arrows = ArrowsFor(t, name, arguments.size());
    t.scope = here;
    values = arrows.empty() ? t.Expressions(arguments)
                            : TypedArguments(t, arguments, ArrowNodes(t, arrows[0]));
  });
  const Outcome expansion = RunRule(t, *rule, values);
  AssumeInputsOf(t, *rule);
  if (expansion == kNone) return nullptr;
  t.Append(before);
  if (expansion == kUndecided) {
    values.insert(values.begin(), t.Value(name));
    return t.arena.List(values);
  }
  t.variables.NoteVisible(*expansion);
  const Term outer = std::exchange(t.expanding, name);
  Node* result = t.Expression(*expansion);
  t.expanding = outer;
  return result;
}

}  // namespace mj
