#include "frontend/translate/clauses.h"

#include "frontend/translate/calls.h"
#include "frontend/translate/closures.h"
#include "frontend/translate/partition.h"
#include "frontend/translate/types.h"

namespace mj {
namespace {

ir::Clause ClauseOf(Translator& t, const Equation& equation, bool body_as_written) {
  BeginEquation(t, equation);
  ir::Clause clause;
  clause.body = t.Nested([&] {
    ir::Nodes patterns;
    ForEachElement(equation.parameters,
                   [&](Term parameter) { patterns.push_back(t.Pattern(parameter)); });
    clause.patterns = t.arena.Nodes(patterns);
    clause.result = body_as_written ? t.AsWritten(equation.body) : t.Expression(equation.body);
  });
  clause.has_cut = t.has_cut;
  return clause;
}

Term ParameterSlots(Translator& t) {
  Terms slots;
  for (uint32_t i = 0; i < t.function.arity; ++i) slots.push_back(Slot(i));
  return t.m.runtime.store.List(slots);
}

// A builtin that is called as a value needs a body: (= (f $0 $1) (f $0 $1)).
ir::Clause BuiltinClause(Translator& t) {
  const Term parameters = ParameterSlots(t);
  return ClauseOf(t, {parameters, t.m.runtime.store.Cons(t.function.name, parameters)}, false);
}

void CallParts(Translator& t, ir::Clause& clause) {
  clause.result = t.arena.Variable();
  std::vector<Block> calls;
  for (Function* part : t.function.parts) {
    calls.push_back(t.Nested(
        [&] { t.Add(Goal::Kind::kCall, clause.patterns, clause.result).function = part; }));
  }
  t.Choose(Goal::Kind::kOr, {}, calls);
}

ir::Clause PartitionClause(Translator& t) {
  t.code.is_partition = true;
  ir::Clause clause{.patterns = t.arena.Array<Node*>(t.function.arity)};
  for (Node*& pattern : clause.patterns) pattern = t.arena.Variable();
  clause.body = t.Nested([&] {
    if (!t.function.parts.empty()) return CallParts(t, clause);
    clause.result = Dispatch(t, ResolvePartition, "partition", clause.patterns);
    t.last().dispatcher->context = t.m.runtime.New<Partition>(t.function, t.context.rules);
  });
  return clause;
}

std::optional<ir::Clause> InterceptedClause(Translator& t) {
  Version& version = *t.code.version;
  Outcome body = kNone;
  HandlerId owner = 0;
  const Interception call{t.function, version.mode, t.code.assumptions};
  t.m.runtime.hooks.intercept.Any(
      [&](const auto& handler) {
        owner = handler.id;
        body = handler.run(t.m, call);
        return body != kNone;
      },
      version.function->under_handler);
  if (body == kUnwind) t.RequireSafepoint();
  version.intercepted = !IsStatus(body);
  if (!version.intercepted) return std::nullopt;

  const auto known = std::ranges::find(t.function.inner, owner, &Function::under_handler);
  if (known != t.function.inner.end()) {
    t.proceed = *known;
  } else {
    t.proceed = t.m.runtime.New<Function>(t.function.name, t.function.arity, t.function.space);
    t.proceed->outer = &t.function;
    t.proceed->under_handler = owner;
    t.function.inner.push_back(t.proceed);
  }
  t.proceed->covers_tail_calls = call.covers_tail_calls;
  t.Assume(t.function.name);
  t.code.assumptions.AssumeEquations(t.function);
  const Location where = t.function.equations.empty() ? Location{} : t.function.equations[0].where;
  return ClauseOf(t, {ParameterSlots(t), *body, where, /*library=*/true}, false);
}

}  // namespace

bool IsIntercepted(Machine& m, Function& function, Assumptions& assumptions, HandlerId except_by) {
  if (function.space == nullptr) return false;
  assumptions.AssumeName(m.runtime.program, function.name);
  const Mode plain;
  const Interception call{function, plain, assumptions};
  return m.runtime.hooks.intercept.Any([&](const auto& handler) {
    return handler.id != except_by && handler.run(m, call) != kNone;
  });
}

void BeginEquation(Translator& t, const Equation& equation) {
  t.scope.library = equation.library;
  t.origin = {equation.where};
  t.has_cut = false;
  t.variables.BeginEquation(t.function, equation);
}

std::span<ir::Clause> TranslateFunction(Translator& t) {
  if (t.function.kind >= Function::Kind::kMap) return LoopClauses(t);
  if (t.function.kind != Function::Kind::kEquations) return {t.arena.New(BuiltinClause(t)), 1};
  if (!t.function.parts.empty()) return {t.arena.New(PartitionClause(t)), 1};

  // Extensions see a function whole, not the parts of its partition.
  const bool announced =
      t.purpose == Purpose::kRun && t.function.space != nullptr &&
      t.program.Find({t.function.space}, t.function.name, t.function.arity) == &t.function;
  if (announced) {
    if (const auto clause = InterceptedClause(t)) return {t.arena.New(*clause), 1};
  }
  if (t.purpose == Purpose::kRun && Partition::Suits(t.function) &&
      t.function.name != sym::kGetType)
    return {t.arena.New(PartitionClause(t)), 1};

  if (!t.function.anonymous) t.code.assumptions.AssumeEquations(t.function);
  // A rule that runs on the way may change the function.
  const absl::InlinedVector<Equation, 4> equations(t.function.equations.begin(),
                                                   t.function.equations.end());
  const bool extends_builtin =
      t.function.name == sym::kGetType && t.function.arity == 1 && t.function.space != nullptr;
  const std::span<ir::Clause> clauses =
      t.arena.Array<ir::Clause>(equations.size() + (extends_builtin ? 1 : 0));
  ir::Clause* clause = clauses.data();
  if (extends_builtin) {
    Node* atom = t.arena.Variable();
    clause->patterns = t.arena.Nodes({&atom, 1});
    clause->body =
        t.Nested([&] { clause->result = Call(t, t.core.type_of, {t.Value(sym::kSelf), atom}); });
    ++clause;
  }
  const bool as_written = ReturnsAtom(t, t.function);
  for (const Equation& equation : equations) *clause++ = ClauseOf(t, equation, as_written);
  for (const Equation& equation : equations) {
    if (announced) t.m.runtime.hooks.equation_compiled.Notify(t.function, equation);
  }
  return clauses;
}

}  // namespace mj
