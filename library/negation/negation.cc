#include "library/negation/install.h"
#include "library/negation/logical.h"
#include "runtime/base/native_stack.h"
#include "runtime/builtins/natives.h"
#include "runtime/machine/constraints.h"

namespace mj {
namespace {

Outcome EnterNegation(Router& router, Machine& m, const Term*) {
  if (!m.exclusive) return m.Defer();
  router.routes.BeginNegation(m);
  return kTrue;
}

Outcome LeaveNegation(Router& router, Machine& m, const Term* args) {
  router.routes.EndNegation(m);
  return args[0];
}

Outcome TestGround(Machine& m, const Term* args) { return Bool(IsGround(m, args[0])); }

// The variables of a term, as those that depend on the open ones and the rest.
struct Dependence {
  Dependence(Machine& m, Term open, Term term) {
    VariableNumbers variables;
    const auto number = [&](Term variable) { variables.NumberOf(variable); };
    ForEachVariable(open, number);
    ForEachVariable(WaitingRelations(m, open), number);
    const uint32_t dependent = variables.size();
    ForEachVariable(term,
                    [&](Term variable) { has_open |= variables.NumberOf(variable) < dependent; });
    for (uint32_t i = dependent; i < variables.size(); ++i) others.push_back(variables[i]);
  }

  bool has_open = false;
  Terms others;
};

Outcome RaiseUndecided(Machine& m, const std::string& what) {
  return m.Raise(Word(m, "instantiation_error"),
                 "`not-provable` cannot decide " + what + " before its variables have values",
                 Error::Kind::kBare);
}

Outcome IsClosed(Machine& m, Term open, Term term) {
  return Bool(!Dependence(m, open, term).has_open);
}

Outcome RequireClosed(Machine& m, Term open, Term inputs, Term name) {
  return Dependence(m, open, inputs).has_open ? RaiseUndecided(m, Quoted(m, name)) : kTrue;
}

// For an expression whose head is computed.
Outcome RequireData(Machine& m, Term open, Term head, Term arguments) {
  return m.MayBeCallable(head) ? RequireClosed(m, open, arguments, head) : kTrue;
}

Outcome RequireAllOpen(Machine& m, Term open, Term term) {
  return Dependence(m, open, term).others.empty() ? kTrue : RaiseUndecided(m, "`==`");
}

// Whatever values the variables that are not open have.
Outcome Differ(Machine& m, Term open, Term a, Term b) {
  const Terms local = Dependence(m, open, m.Cons(a, b)).others;
  const Terms kept = Dependence(m, m.List(local), m.Cons(a, b)).others;
  if (std::ranges::any_of(local, [&](Term one) { return WaitingRelations(m, one) != kNil; })) {
    return RaiseUndecided(m, "a pattern with relations of its own");
  }
  // The relation gets copies of those, since another branch may yet bind them.
  Terms copy{a, b, m.List(local), m.List(kept)};
  CopyAll(m, copy);
  UnifyWithoutWaking(m, copy[3], m.List(kept));
  return Constrain(m, Relation::kDistinct, copy[0], copy[1], copy[2]) ? kTrue : kFail;
}

// (VALUES RELATION...), with plain variables.
Outcome Detached(Machine& m, Term proof) {
  const Term relations = WaitingRelations(m, proof);
  VariableNumbers variables;
  ForEachVariable(proof, [&](Term variable) { variables.NumberOf(variable); });
  const uint32_t given = variables.size();
  for (const Term relation : PartsOf(relations)) {
    const Terms parts = PartsOf(relation);
    const auto kind = static_cast<Relation>(IntValue(parts[0]));
    const Terms universal = kind == Relation::kDistinct ? PartsOf(parts[3]) : Terms();
    bool is_negatable = kind >= Relation::kZero && kind != Relation::kAllDifferent;
    ForEachVariable(relation, [&](Term variable) {
      is_negatable &=
          variables.NumberOf(variable) < given || std::ranges::count(universal, variable) != 0;
    });
    if (!is_negatable)
      return RaiseUndecided(m, "a relation other than a comparison of its own variables");
  }
  return Copy(m, m.Cons(proof, relations));
}

// Makes one of those relations hold, or its opposite.
Outcome Impose(Machine& m, Term holds, std::vector<Term> relation) {
  auto kind = static_cast<Relation>(IntValue(relation[0]));
  Term a = relation[1];
  Term b = relation[2];
  if (holds == kFalse) {
    if (kind == Relation::kDistinct) return Unify(m, a, b) ? kTrue : kFail;
    if (kind == Relation::kIn) {
      b = Domain::Read(b).Complement().Write(m);
    } else if (kind == Relation::kAtMostZero) {
      Terms sum = PartsOf(a);
      sum.insert(sum.end(), {Int(1), b});
      for (size_t i = 0; i < sum.size(); i += 2) sum[i] = Int(-IntValue(sum[i]));
      a = m.List(sum);
      b = Int(1);
    } else {
      kind = kind == Relation::kZero ? Relation::kNonZero : Relation::kZero;
    }
  }
  return Constrain(m, kind, a, b, relation[3]) ? kTrue : kFail;
}

// The code of (PARAMETERS . BODY), called with these values. They stay data, as in any call.
Outcome LogicalCall(Seams& seams, Machine& m, Space& space, Term open, Term values, Term equation) {
  const Term holder = m.NewVariable();
  const auto row = [&](Term first, Term rest) {
    return m.List(std::array{Word(m, "__values"), first}, rest);
  };
  try {
    LogicalCode logical(seams, m, space, holder, equation);
    const Term pattern = logical.Of(row(holder, Deref(Head(equation))));
    return Formal(
        m, "let",
        {pattern, m.List({sym::kQuote, row(open, values)}), logical.Of(Deref(Tail(equation)))});
  } catch (const StackExhausted&) {
    return RaiseStackExhausted(m);
  }
}

Outcome LogicalGoal(Seams& seams, Machine& m, Term space, Term open, Term values, Term equation) {
  if (!m.at_safepoint) return m.Defer();
  return LogicalCall(seams, m, m.runtime.program.SpaceNamed(space), open, values, equation);
}

// The code of each equation of a call, as they are now.
Outcome LogicalBodies(Seams& seams, Machine& m, Term space, Term open, Term call) {
  if (!m.at_safepoint) return m.Defer();
  Program& program = m.runtime.program;
  const Function* function =
      program.Find({&program.SpaceNamed(space)}, Deref(Head(call)), PartsOf(call).size() - 1);
  if (function == nullptr) return kFail;
  Terms bodies;
  for (const Equation& equation : function->equations) {
    const Terms copy = InstantiateAll(m, std::array{equation.parameters, equation.body});
    const Outcome code = LogicalCall(seams, m, program.SpaceNamed(space), open, Deref(Tail(call)),
                                     m.Cons(copy[0], copy[1]));
    if (code == kUnwind) return kUnwind;
    bodies.push_back(*code);
  }
  return EachOf(m, m.List(bodies));
}

struct Negation {
  // `shared` are the goal's variables that the rest of its equation can see.
  Node* Translate(Translator& t, const Terms& shared, Term goal) const {
    if (shared.empty()) return AsFailure(t, goal);
    shipped->LoadBuiltins("negation");
    const auto list = [&](Variables::Slots* slots) {
      ir::Nodes nodes;
      for (const Term part : shared)
        nodes.push_back(slots != nullptr ? t.AsWritten(part, *slots) : t.AsWritten(part));
      return t.arena.List(nodes);
    };
    return t.If(
        Call(t, is_ground, {list(nullptr)}), [&] { return AsFailure(t, goal); },
        [&] {
          Variables::Slots fresh = t.variables.NoSlots();
          Node* parameters = list(&fresh);
          Node* equation = t.arena.List({&parameters, 1}, t.AsWritten(goal, fresh));
          return Call(t, negate, {t.OwnSpace(), list(nullptr), equation});
        });
  }

  Node* CallHelper(Translator& t, Arguments a) const {
    constexpr std::array<std::string_view, 7> kHelpers{
        "__require-closed", "__require-data", "__is-closed", "__decided",
        "__unifies",        "__is-same",      "__unfold"};
    const std::string_view name = WordOf(t.m, a[0]);
    if (name == "__not-provable") {
      // `eval` has made the goal's numbers and strings parameters, in even slots.
      Terms shared = SlotsIn(a[1]);
      std::ranges::copy_if(SlotsIn(a[2]), std::back_inserter(shared),
                           [](Term slot) { return SlotNumber(slot) % 2 == 0; });
      return Translate(t, shared, a[2]);
    }
    Function* helper =
        std::ranges::count(kHelpers, name) != 0 ? t.program.Find({}, a[0], a.size() - 1) : nullptr;
    return helper != nullptr ? Call(t, *helper, t.Expressions(a.subspan(1))) : nullptr;
  }

  Node* AsFailure(Translator& t, Term goal) const {
    Call(t, enter, {});
    const auto prove = [&] { t.Scoped(Goal::Kind::kOnce, [&] { t.Require(t.Expression(goal)); }); };
    const auto verdict = [&](Term value) { return Call(t, leave, {t.Value(value)}); };
    Node* out = t.IfAny(prove, [&] { return verdict(kFalse); }, [&] { return verdict(kTrue); });
    t.last().role = ChoiceRole::kNegation;
    return out;
  }

  ShippedFiles* shipped;
  Function* enter;
  Function* leave;
  Function* is_ground;
  Function* negate;
};

}  // namespace

void InstallNegation(Seams& seams) {
  Program& program = seams.program;
  const Negation negation{.shipped = &seams.frontend.shipped,
                          .enter = &program.AddBuiltin({.spelling = "__enter-negation",
                                                        .shown = "not-provable",
                                                        .run = Method<EnterNegation>(seams.router),
                                                        .result = Type::kBool,
                                                        .effect = Effect::kReads}),
                          .leave = &program.AddBuiltin({.spelling = "__leave-negation",
                                                        .shown = "not-provable",
                                                        .arity = 1,
                                                        .run = Method<LeaveNegation>(seams.router),
                                                        .effect = Effect::kReads}),
                          .is_ground = &program.AddBuiltin({.spelling = "__is-ground",
                                                            .arity = 1,
                                                            .run = TestGround,
                                                            .result = Type::kBool,
                                                            .needs_lock = false}),
                          .negate = &program.Declare("__negate", 3)};
  AddNative<IsClosed>(program,
                      {.spelling = "__is-closed", .result = Type::kBool, .effect = Effect::kReads});
  AddNative<RequireClosed>(program, {.spelling = "__require-closed", .effect = Effect::kReads});
  AddNative<RequireData>(program, {.spelling = "__require-data", .effect = Effect::kReads});
  AddNative<RequireAllOpen>(program, {.spelling = "__require-all-open", .effect = Effect::kReads});
  AddNative<Differ>(program, {.spelling = "__differ", .effect = Effect::kReads});
  AddNative<Detached>(program, {.spelling = "__detached", .effect = Effect::kReads});
  AddNative<Impose>(program, {.spelling = "__impose", .effect = Effect::kReads});
  AddNative<LogicalGoal>(program, seams, {.spelling = "__logical", .effect = Effect::kReads});
  AddNative<LogicalBodies>(
      program, seams,
      {.spelling = "__logical-bodies", .effect = Effect::kReads, .answers = Answers::kMany});
  seams.forms.Add(
      {.name = "not-provable", .arguments = 1, .translate = [negation](Translator& t, Arguments a) {
         return negation.Translate(t, t.variables.SharedWithRest(a[0]), a[0]);
       }});
  seams.forms.Add({.name = LogicalCode::kHelperForm,
                   .arguments = 3,
                   .optional = 1,
                   .translate = std::bind_front(&Negation::CallHelper, negation)});
  negation.negate->reruns_callers_goals = true;
}

}  // namespace mj
