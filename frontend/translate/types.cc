// What type declarations do to a call.
#include <algorithm>

#include "frontend/translate/translator.h"

namespace mj {
namespace {

bool IsAtomType(const ir::Node* type) { return type->IsConstant() && type->value == sym::kAtom; }

bool IsUnchecked(const ir::Node* type) {
  return IsAtomType(type) || (type->IsConstant() &&
                              (type->value == sym::kUndefined || type->value == sym::kUnderscore));
}

size_t ParameterCount(Term arrow) {
  size_t count = 0;
  ForEachElement(arrow, [&count](Term) { ++count; });
  return count - 1;
}

}  // namespace

using ir::Goal;
using ir::Node;

// Those for exactly that many arguments, or else those that a partial application could begin.
std::vector<Term> Translator::ArrowsFor(Term name, size_t count) {
  std::vector<Term> arrows = program_.ArrowTypes(m_, scope_, name);
  const bool exact = std::ranges::count(arrows, count, ParameterCount) != 0;
  std::erase_if(arrows, [&](Term arrow) {
    return exact ? ParameterCount(arrow) != count : ParameterCount(arrow) < count;
  });
  return arrows;
}

bool Translator::ReturnsAtom(const Function& function) {
  if (function.anonymous || function.space == nullptr) return false;
  Assume(function.name);
  return std::ranges::any_of(ArrowsFor(function.name, function.arity), [](Term arrow) {
    Term last = kNone;
    ForEachElement(arrow, [&last](Term type) { last = type; });
    return last == sym::kAtom;
  });
}

// A type variable that occurs once becomes a hole.
ir::Nodes Translator::ArrowNodes(Term arrow) {
  ir::Nodes types;
  std::vector<Node*> slots;
  Terms written;
  Elements(arrow, written);
  for (const Term type : written) {
    const auto mentions = [type](Term other) {
      return std::ranges::count(SlotsIn(other), type) != 0;
    };
    const bool alone = IsSlot(type) && std::ranges::count_if(written, mentions) == 1;
    types.push_back(alone ? Value(sym::kHole) : Foreign(type, slots));
  }
  return types;
}

ir::Nodes Translator::TypedArguments(Arguments arguments, NodeSpan types) {
  ir::Nodes values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    values.push_back(IsAtomType(types[i]) ? AsWritten(arguments[i]) : Expression(arguments[i]));
    Check(values.back(), types[i]);
  }
  return values;
}

Node* Translator::TypedCall(Term name, Arguments arguments, std::span<const Term> arrows) {
  Function* function = program_.Find(scope_, name, arguments.size());
  Node* out = arena_.Variable();
  absl::InlinedVector<Block, 2> branches;
  for (const Term arrow : arrows) {
    branches.push_back(Nested([&] {
      const ir::Nodes types = ArrowNodes(arrow);
      const ir::Nodes values = TypedArguments(arguments, types);
      if (function != nullptr) {
        Call(*function, values, out);
      } else {
        Append(Branch(out, [&] { return CallByName(name, values); }));
      }
      if (types.size() != arguments.size() + 1 || IsUnchecked(types.back())) return;
      Goal& call = *block_->last;
      const Block check = Nested([&] { Check(out, types.back()); });
      if (call.kind != Goal::Kind::kCall || call.function != function) return Append(check);
      call.blocks = {arena_.New(check), 1};
      if (LiteralTest(types.back()) != nullptr && !DeclaresValueOf(types.back()->value))
        call.check = types.back()->value;
    }));
  }
  if (branches.size() == 1) {
    Append(branches[0]);
  } else {
    Choose(Goal::Kind::kOr, {}, branches);
  }
  return out;
}

// A literal has its own type exactly once, unless the program has added to `get-type`.
const Builtin* Translator::LiteralTest(const Node* type) {
  Assume(sym::kGetType);
  if (!type->IsConstant() || program_.Find({}, sym::kGetType, 1)->space != nullptr) return nullptr;
  return ir::LiteralTest(program_, type->value);
}

bool Translator::IsOutsideSelf() const {
  return scope_.space != nullptr && scope_.space != &program_.self();
}

// A checking version of a function knows only the types of &self.
bool Translator::DeclaresValueOf(Term type) {
  for (Space* at = scope_.space; at != nullptr && at != &program_.self(); at = at->parent) {
    if (!at->Find(m_, m_.List({sym::kColon, m_.NewVariable(), type})).empty()) return true;
  }
  return false;
}

void Translator::Check(Node* value, Node* type) {
  if (IsUnchecked(type)) return;
  const bool any = type->IsConstant() && type->value == sym::kHole;
  const Block general = Nested([&] {
    if (IsOutsideSelf()) {
      Internal("__check-in", {Value(scope_.space->name()), value, any ? arena_.Variable() : type});
    } else {
      any ? Internal("__check-any", {value}) : Internal("__check", {value, type});
    }
  });
  const Builtin* test = LiteralTest(type);
  if (test == nullptr) return Append(general);
  Node* holds = arena_.Variable();
  Add(Goal::Kind::kBuiltin, {&value, 1}, holds).builtin = test;
  Choose(Goal::Kind::kIf, {&holds, 1}, std::array{Block{}, general});
}

}  // namespace mj
