#include "runtime/machine/constraints.h"

#include "library/constraints/install.h"
#include "runtime/base/native_stack.h"
#include "runtime/builtins/natives.h"

namespace mj {
namespace {

// Returns false after raising.
bool CheckIntegers(Machine& m, std::span<const Term> parts) {
  const auto other =
      std::ranges::find_if(parts, [](Term t) { return !IsInteger(Plain(t)) && !IsVariable(t); });
  if (other != parts.end()) RaiseBadArgument(m, 1, "Integer", *other);
  return other == parts.end();
}

Outcome Dif(Machine& m, Term a, Term b) {
  return Constrain(m, Relation::kDistinct, a, b, kNil) ? kTrue : kFail;
}

// Of one part, or of each in a list.
Outcome InRange(Machine& m, Term parts, int64_t low, int64_t high) {
  const Terms each = IsList(parts) ? PartsOf(parts) : Terms{parts};
  if (!CheckIntegers(m, each)) return kUnwind;
  for (const int64_t end : {low, high}) {
    if (!Domain::IsExact(end))
      return RaiseDomainError(m, "bound", m.String(std::to_string(end)),
                              "needs bounds of less than 60 bits");
  }
  const Term range = Domain::Between(low, high).Write(m);
  const auto narrow = [&](Term part) { return Constrain(m, Relation::kIn, part, range); };
  return std::ranges::all_of(each, narrow) ? kTrue : kFail;
}

Outcome AllDifferent(Machine& m, std::vector<Term> parts) {
  if (!CheckIntegers(m, parts)) return kUnwind;
  return Constrain(m, Relation::kAllDifferent, m.List(parts), Int(0)) ? kTrue : kFail;
}

// (VARIABLE LEAST-VALUE), or () if none is left.
Outcome PickVariable(Machine& m, std::string_view order, std::vector<Term> parts) {
  if (order != "leftmost" && order != "ff") {
    return RaiseDomainError(m, "order", Word(m, order), "needs the order `leftmost` or `ff`");
  }
  if (!CheckIntegers(m, parts)) return kUnwind;
  std::array<Term, 2> picked{};
  int64_t fewest = INT64_MAX;
  for (const Term part : parts) {
    if (!IsVariable(part)) continue;
    const Domain domain = DomainOf(m, part);
    if (!domain.is_finite())
      return m.Raise(Word(m, "instantiation_error"),
                     "needs both bounds of each variable; give them with `#in`");
    if (domain.size() < fewest) picked = {part, Int(static_cast<int64_t>(domain.low()))};
    fewest = std::min(fewest, domain.size());
    if (order == "leftmost") break;
  }
  return fewest != INT64_MAX ? m.List(picked) : kNil;
}

Term GoalOf(Machine& m, Term relation) {
  constexpr std::array kNames{"#+",   "#-", "#*",  "#div", "#//",           "#mod", "#min",
                              "#max", "#=", "#=<", "#\\=", "all-different", "dif",  "#in"};
  const Terms parts = PartsOf(relation);
  const auto kind = static_cast<Relation>(IntValue(parts[0]));
  const Term name = Word(m, kNames[IntValue(parts[0])]);
  if (kind < Relation::kZero)
    return Formal(m, "#=", {m.List({name, parts[1], parts[2]}), parts[3]});
  if (kind == Relation::kAllDifferent) return m.List({name, parts[1]});
  if (kind == Relation::kDistinct) return m.List({name, parts[1], parts[2]});
  if (kind == Relation::kIn) {
    Terms goal{name, parts[1]};
    for (const Term end : PartsOf(parts[2])) {
      goal.push_back(Domain::IsExact(IntValue(end)) ? end
                                                    : Word(m, IntValue(end) > 0 ? "inf" : "-inf"));
    }
    return m.List(goal);
  }
  Term sum = parts[2];
  for (Term at = parts[1]; at != kNil; at = Tail(Tail(at))) {
    sum = Formal(m, "#+", {sum, Formal(m, "#*", {Head(at), Head(Tail(at))})});
  }
  return m.List({name, sum, Int(0)});
}

Outcome ResidualGoals(Machine& m, Term term) {
  Terms goals = PartsOf(WaitingRelations(m, term));
  for (Term& goal : goals) goal = GoalOf(m, goal);
  return m.List(goals);
}

// (KIND (FACTOR PART...) CONSTANT)
Outcome PostLinear(Machine& m, const Term* args) {
  const std::array own{args[0], Deref(args[1]), args[2]};
  if (!CheckIntegers(m, PartsOf(own[1]))) return kUnwind;
  return Bool(TryConstrain(m, static_cast<Relation>(IntValue(own[0])), own[1], own[2]));
}

// The name of the builtin relation that the term is a call of, or "".
std::string_view OperatorOf(Translator& t, Term term, Terms& parts) {
  parts = PartsOf(term);
  if (parts.size() != 3 || !IsSymbol(parts[0])) return "";
  const std::string_view name = WordOf(t.m, parts[0]);
  if (name != "#+" && name != "#-" && name != "#*") return "";
  t.Assume(parts[0]);
  return t.program.Find(t.scope, parts[0], 2)->space == nullptr && !t.context.rules.Has(parts[0])
             ? name
             : "";
}

void Collect(Translator& t, Term term, int64_t factor, ir::Nodes& sum) {
  CheckStack();
  Terms parts;
  const std::string_view name = OperatorOf(t, term, parts);
  if (name == "#+" || name == "#-") {
    Collect(t, parts[1], factor, sum);
    return Collect(t, parts[2], name == "#+" ? factor : -factor, sum);
  }
  if (name == "#*" && IsInt(parts[2])) std::swap(parts[1], parts[2]);
  if (name == "#*" && IsInt(parts[1]) && parts[1] != Int(0) &&
      std::abs(IntValue(parts[1])) <= kMostFactor / std::abs(factor)) {
    return Collect(t, parts[2], factor * IntValue(parts[1]), sum);
  }
  sum.insert(sum.end(), {t.Value(Int(factor)), t.Expression(term)});
}

// One relation narrows more than a chain of them through unnamed variables would, and costs less.
Node* LinearComparison(Function* post, Comparison comparison, Translator& t, Arguments a) {
  Terms parts;
  if (OperatorOf(t, a[0], parts).empty() && OperatorOf(t, a[1], parts).empty()) return nullptr;
  ir::Nodes sum;
  Collect(t, a[0], comparison.sign, sum);
  Collect(t, a[1], -comparison.sign, sum);
  return Call(t, post,
              {t.Value(Int(static_cast<int>(comparison.relation))), t.arena.List(sum),
               t.Value(Int(comparison.constant))});
}

}  // namespace

void InstallConstraints(Seams& seams) {
  Program& program = seams.program;
  AddNative<Dif>(program, {.spelling = "dif", .result = Type::kBool, .needs_lock = false});
  AddNative<InRange>(program, {.spelling = "#in", .result = Type::kBool, .needs_lock = false});
  AddNative<AllDifferent>(
      program, {.spelling = "__all-different", .result = Type::kBool, .needs_lock = false});
  AddNative<PickVariable>(
      program, {.spelling = "__labeling", .effect = Effect::kReads, .needs_lock = false});
  AddNative<ResidualGoals>(program, {.spelling = "residual-goals", .effect = Effect::kReads});
  Function* post = &program.AddBuiltin({.spelling = "__linear",
                                        .shown = "#+",
                                        .arity = 3,
                                        .run = PostLinear,
                                        .result = Type::kBool,
                                        .needs_lock = false});
  for (const Comparison comparison : kComparisons) {
    seams.forms.Add({.name = comparison.name,
                     .arguments = 2,
                     .translate = std::bind_front(LinearComparison, post, comparison)});
  }
}

}  // namespace mj
