#include "frontend/translate/types.h"

#include <algorithm>

#include "frontend/translate/calls.h"

namespace mj {
namespace {

bool IsAtomType(const ir::Node* type) {
  return type->IsConstant() && type->constant() == sym::kAtom;
}

bool IsUnchecked(const ir::Node* type) {
  return IsAtomType(type) || (type->IsConstant() && (type->constant() == sym::kUndefined ||
                                                     type->constant() == sym::kUnderscore));
}

size_t ParameterCount(Term arrow) {
  size_t count = 0;
  ForEachElement(arrow, [&count](Term) { ++count; });
  return count - 1;
}

Function* OwnChecker(const Translator& t) {
  return t.context.hooks.checker_for ? t.context.hooks.checker_for(t.scope) : nullptr;
}

// A literal has its own type exactly once, unless the program has added to `get-type`.
const Builtin* TestFor(Translator& t, const Node* type) {
  t.Assume(sym::kGetType);
  if (!type->IsConstant() || t.program.HasOwnTypeRules() || OwnChecker(t) != nullptr)
    return nullptr;
  return ir::LiteralTest(t.program, type->constant());
}

// Is it worth knowing that a value has this type? Not if it is tested by the value's kind alone.
bool IsDeclaredType(Translator& t, const Node* type) {
  if (!type->IsConstant() || IsUnchecked(type) || IsOutsideSelf(t) || OwnChecker(t) != nullptr)
    return false;
  const Term name = IsCons(type->constant()) ? Head(type->constant()) : type->constant();
  constexpr std::array kOthers{sym::kHole,     sym::kArrow,      sym::kNumber,
                               sym::kBool,     sym::kString,     sym::kSymbol,
                               sym::kGrounded, sym::kExpression, sym::kVariable};
  return IsSymbol(name) && std::ranges::count(kOthers, name) == 0;
}

// Checks one of an arrow's types. In an arrow that has a declared type, the optimiser may prove the
// check instead, and then this gives the type. Otherwise it gives %Undefined%.
Term CheckOneOf(Translator& t, NodeSpan types, size_t index, Node* value) {
  Node* type = types[index];
  const auto is_declared = [&t](const Node* one) { return IsDeclaredType(t, one); };
  if (!is_declared(type) &&
      (TestFor(t, type) == nullptr || std::ranges::none_of(types, is_declared))) {
    Check(t, value, type);
    return sym::kUndefined;
  }
  t.checks_declared_types = true;
  t.Choose(Goal::Kind::kCheck, {&value, 1}, std::array{t.Nested([&] { Check(t, value, type); })});
  return t.last().check = type->constant();
}

// A checking version of a function knows only the types of &self.
bool DeclaresValueOf(Translator& t, Term type) {
  for (Space* at = t.scope.space; at != nullptr && at != &t.program.self(); at = at->parent) {
    if (!at->Find(t.m, t.m.List({sym::kColon, t.m.NewVariable(), type})).empty()) return true;
  }
  return false;
}

}  // namespace

std::vector<Term> ArrowsFor(Translator& t, Term name, size_t count) {
  std::vector<Term> arrows = t.program.ArrowTypes(t.m, t.scope, name);
  const bool exact = std::ranges::count(arrows, count, ParameterCount) != 0;
  std::erase_if(arrows, [&](Term arrow) {
    return exact ? ParameterCount(arrow) != count : ParameterCount(arrow) < count;
  });
  return arrows;
}

bool ReturnsAtom(Translator& t, const Function& function) {
  if (function.anonymous || function.space == nullptr) return false;
  t.Assume(function.name);
  return std::ranges::any_of(ArrowsFor(t, function.name, function.arity), [](Term arrow) {
    Term last = kNone;
    ForEachElement(arrow, [&last](Term type) { last = type; });
    return last == sym::kAtom;
  });
}

// A type variable that occurs once becomes a hole.
ir::Nodes ArrowNodes(Translator& t, Term arrow) {
  ir::Nodes types;
  Variables::Slots slots = t.variables.NoSlots();
  Terms written;
  Elements(arrow, written);
  for (const Term type : written) {
    const auto mentions = [type](Term other) {
      return std::ranges::count(SlotsIn(other), type) != 0;
    };
    const bool alone = IsSlot(type) && std::ranges::count_if(written, mentions) == 1;
    types.push_back(alone ? t.Value(sym::kHole) : t.AsWritten(type, slots));
  }
  return types;
}

ir::Nodes TypedArguments(Translator& t, Arguments arguments, NodeSpan types, Terms* provable) {
  ir::Nodes values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    values.push_back(IsAtomType(types[i]) ? t.AsWritten(arguments[i]) : t.Expression(arguments[i]));
    const Term checked = CheckOneOf(t, types, i, values.back());
    if (provable != nullptr) provable->push_back(checked);
  }
  return values;
}

Node* TypedCall(Translator& t, Term name, Arguments arguments, std::span<const Term> arrows) {
  Function* function = t.program.Find(t.scope, name, arguments.size());
  Node* out = t.arena.Variable();
  absl::InlinedVector<Block, 2> branches;
  for (const Term arrow : arrows) {
    branches.push_back(t.Nested([&] {
      const ir::Nodes types = ArrowNodes(t, arrow);
      Terms provable;
      const ir::Nodes values = TypedArguments(t, arguments, types, &provable);
      if (function != nullptr) {
        Call(t, *function, values, out);
        if (t.last().kind == Goal::Kind::kCall && t.last().function == function &&
            std::ranges::count(provable, sym::kUndefined) != std::ssize(provable)) {
          t.last().types = t.m.runtime.store.List(provable);
        }
      } else {
        t.Append(t.Branch(out, [&] { return CallByName(t, name, values); }));
      }
      if (types.size() != arguments.size() + 1 || IsUnchecked(types.back())) return;
      Goal& call = t.last();
      const Block check = t.Nested([&] { CheckOneOf(t, types, types.size() - 1, out); });
      if (call.kind != Goal::Kind::kCall || call.function != function) return t.Append(check);
      call.blocks = {t.arena.New(check), 1};
      if (TestFor(t, types.back()) != nullptr && !DeclaresValueOf(t, types.back()->constant()))
        call.check = types.back()->constant();
    }));
  }
  if (branches.size() == 1) {
    t.Append(branches[0]);
  } else {
    t.Choose(Goal::Kind::kOr, {}, branches);
  }
  return out;
}

bool IsOutsideSelf(Translator& t) {
  return t.scope.space != nullptr && t.scope.space != &t.program.self();
}

void Check(Translator& t, Node* value, Node* type) {
  if (IsUnchecked(type)) return;
  const bool any = type->IsConstant() && type->constant() == sym::kHole;
  const Block general = t.Nested([&] {
    if (Function* checker = any ? nullptr : OwnChecker(t)) {
      Call(t, checker, {t.OwnSpace(), value, type});
    } else if (IsOutsideSelf(t)) {
      Call(t, t.core.check_in,
           {t.Value(t.scope.space->name()), value, any ? t.arena.Variable() : type});
    } else {
      any ? Call(t, t.core.check_any, {value}) : Call(t, t.core.check, {value, type});
    }
  });
  const Builtin* test = TestFor(t, type);
  if (test == nullptr) return t.Append(general);
  Node* holds = t.arena.Variable();
  t.Add(Goal::Kind::kBuiltin, {&value, 1}, holds).builtin = test;
  t.Choose(Goal::Kind::kIf, {&holds, 1}, std::array{Block{}, general});
}

}  // namespace mj
