// `explain`: what would be done with a query or a call, said without doing it.
#include "frontend/translate/match.h"
#include "library/explain/install.h"
#include "runtime/builtins/joins.h"
#include "runtime/builtins/reach.h"
#include "seams/contract/reflection.h"

namespace mj {
namespace {

Term Item(Machine& m, std::string_view name, std::string_view word,
          std::string_view otherwise = "") {
  return Formal(m, name, {Word(m, word.empty() ? otherwise : word)});
}

// (route PATTERN CLASS ORIGIN [REASON])
Term RouteItem(Machine& m, Term pattern, const Route& route) {
  constexpr std::array kClasses{"refuse", "inexact", "exact"};
  Terms item{Word(m, "route"), pattern, Word(m, kClasses[static_cast<size_t>(route.trust)]),
             Word(m, route.origin)};
  if (!route.reason.empty()) item.push_back(m.String(route.reason));
  return m.List(item);
}

// (plan (claimed PATTERN...) (rest PATTERN...)), and the route of each pattern.
bool ExplainJoin(const Routes& routes, Machine& m, const Space& space,
                 std::span<const Term> patterns, Terms& items) {
  const std::optional<SpaceProvider::Join> join = routes.PlanOf(m, space, patterns);
  if (!join) return false;
  Terms plan{Word(m, "plan")};
  const uint64_t height = m.trail_height;
  for (const auto* positions : {&join->claimed, &join->rest}) {
    Terms group{Word(m, positions == &join->rest ? "rest" : "claimed")};
    for (const size_t position : *positions) {
      const Term pattern = group.emplace_back(patterns[position]);
      const std::optional<Route> route = routes.Of(m, space, pattern);
      if (!route) return false;
      items.push_back(RouteItem(m, pattern, *route));
      // The patterns after it will find its variables bound.
      VariableNumbers variables;
      m.runtime.store.Intern(pattern, variables);
      for (uint32_t i = 0; i < variables.size(); ++i) m.Bind(variables[i], sym::kHole);
    }
    plan.push_back(m.List(group));
  }
  m.Undo(height);
  items.push_back(m.List(plan));
  return true;
}

// The parts of an expression that have values, once the `known` variables have.
void AddKeys(Machine& m, Term expression, const absl::flat_hash_set<Term>& known, Terms& keys) {
  ForEachElement(expression, [&](Term part) {
    known.contains(part) || IsGround(m, part) ? keys.push_back(part)
                                              : AddKeys(m, part, known, keys);
  });
}

// (order (PATTERN (index KEY...) (rows N))...), or (order written).
Term OrderItem(Machine& m, const Space& space, std::span<const Term> patterns) {
  Terms written;
  for (const Term pattern : patterns) written.push_back(m.Cons(space.name(), pattern));
  std::vector<JoinPattern> searchable = SearchablePatterns(m, m.List(written));
  if (searchable.empty()) return Item(m, "order", "written");
  absl::flat_hash_set<Term> known;
  Terms item{Word(m, "order")};
  for (const auto [pattern, rows] : JoinSearch(std::move(searchable)).Sample()) {
    Terms index{Word(m, "index")};
    AddKeys(m, patterns[pattern], known, index);
    ForEachVariable(patterns[pattern], [&](Term variable) { known.insert(variable); });
    item.push_back(m.List(
        {patterns[pattern], m.List(index), Formal(m, "rows", {Int(static_cast<int64_t>(rows))})}));
  }
  return m.List(item);
}

// (SPACE QUERY ANSWERS-ARE-ATOMS)
Outcome ExplainMatch(Seams& seams, Machine& m, const Term* args) {
  const Term query = Deref(args[1]);
  const bool answers_are_atoms = args[2] == kTrue;
  Space* space = SpaceArgument(m, args[0]);
  if (space == nullptr || !PermitsReading(m, space, "explain")) return kUnwind;
  if (IsCyclic(m, query)) return RaiseCyclic(m);
  const Routes& routes = seams.router.routes;
  const Catalog& catalog = seams.catalog;
  const Terms parts = PartsOf(query);
  const bool joins = !parts.empty() && parts[0] == sym::kComma;
  const Term first = joins && parts.size() > 1 ? parts[1] : query;
  const std::optional<Route> route = routes.Of(m, *space, first);
  if (!route) return kUnwind;

  const Terms entry = route->entry != kNone ? PartsOf(Instantiate(m, route->entry)) : Terms();
  const std::optional<SpaceProvider::Delivery> delivery = seams.router.policies.DeliveryOf(*space);
  const bool pushes = route->takes_limit && answers_are_atoms && !joins && space->parent == nullptr;
  Terms items{entry.size() < 4
                  ? Item(m, "handles", "none")
                  : Formal(m, "handles",
                           {entry[2], entry[3], entry.size() > 4 ? entry[4] : Word(m, "nondet")}),
              Formal(m, "pushes", {Bool(pushes)}),
              Item(m, "source", catalog.Setting("source", *space), "repeated"),
              Item(m, "context", catalog.Setting("context", *space), "undeclared"),
              Item(m, "annotations", catalog.Setting("annotations", *space), "bool"),
              Item(m, "emits", catalog.Setting("emits", *space), "none"),
              delivery
                  ? Formal(m, "events", {Word(m, delivery->guarantee), Word(m, delivery->order)})
                  : Item(m, "events", "none"),
              Item(m, "writes", catalog.Setting("writes", *space), "undeclared"),
              Item(m, "on-error", route->on_error),
              Item(m, "merge", route->merge)};
  if (joins) {
    const std::span<const Term> patterns = std::span<const Term>(parts).subspan(1);
    if (!ExplainJoin(routes, m, *space, patterns, items)) return kUnwind;
    if (!space->ReadBacking(m)) return kUnwind;
    for (const Term pattern : patterns) {
      const Terms columns = PartsOf(pattern);
      space->PrepareFor(m, columns.size(), TableSet::HeadOf(columns));
    }
    items.push_back(OrderItem(m, *space, patterns));
  } else {
    items.push_back(RouteItem(m, query, *route));
  }
  return m.List(items);
}

// (SPACE CALL)
Outcome ExplainCall(Seams& seams, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  Program& program = m.runtime.program;
  const Scope scope{&program.SpaceNamed(args[0])};
  const Terms call = PartsOf(args[1]);
  if (call.empty() || !IsSymbol(call[0])) return RaiseTypeError(m, "call", args[1]);
  Function* function = program.Find(scope, call[0], call.size() - 1);
  if (function == nullptr) return m.List({Item(m, "effect", "none")});

  const ir::Facts facts =
      seams.frontend.translation.effects.Of(m, function->Plain(), {.runs_rules = true});
  const Runtime::Pin pin(m.runtime);
  Term cache = kNone;
  m.runtime.hooks.explain_cache.Any([&](const auto& handler) {
    const Term decision = function->space != nullptr ? handler.run(m, *function) : kNone;
    if (decision != kNone) cache = m.runtime.store.Intern(decision);
    return false;
  });
  constexpr std::array kCounts{"det", "semidet", "nondet"};
  const Builtin* builtin = function->builtin.get();
  Terms items;
  if (builtin != nullptr) items.push_back(OperationRow(m, *function));
  items.insert(items.end(),
               {Item(m, "effect", ir::NameOf(facts.Class())),
                Item(m, "answers", kCounts[static_cast<size_t>(facts.answers)]),
                Formal(m, "inverse", {Bool(builtin == nullptr || !builtin->relation.empty())}),
                Item(m, "annotations", seams.catalog.Setting("annotations", *scope.space), "bool"),
                Item(m, "on-error", "abort"),
                m.Cons(Word(m, "cache"),
                       cache != kNone ? Instantiate(m, cache) : Item(m, "declined", "builtin"))});
  return m.List(items);
}

Node* Explain(Function* explain_match, Function* explain_call, Translator& t, Arguments a) {
  Terms parts;
  if (!IsForm(a[0], sym::kMatch, 4, parts))
    return Call(t, explain_call, {t.OwnSpace(), t.AsWritten(a[0])});
  return Call(t, explain_match,
              {t.SpaceOperand(parts[1]), t.AsWritten(parts[2]),
               t.Value(Bool(AnswersAreAtoms(t, parts[2], parts[3])))});
}

}  // namespace

void InstallExplain(Seams& seams) {
  Program& program = seams.program;
  Function* match = &program.AddBuiltin({.spelling = "__explain-match",
                                         .shown = "explain",
                                         .arity = 3,
                                         .run = Method<ExplainMatch>(seams),
                                         .result = Type::kExpression,
                                         .effect = Effect::kReads});
  Function* call = &program.AddBuiltin({.spelling = "__explain-call",
                                        .shown = "explain",
                                        .arity = 2,
                                        .run = Method<ExplainCall>(seams),
                                        .result = Type::kExpression,
                                        .effect = Effect::kIo});
  seams.forms.Add(
      {.name = "explain", .arguments = 1, .translate = std::bind_front(Explain, match, call)});
}

}  // namespace mj
