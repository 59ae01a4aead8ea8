#include <cmath>

#include "ir/lower/builder.h"
#include "runtime/terms/numbers.h"

namespace mj::ir {
namespace {

// No operation on two such numbers overflows, or makes a big integer.
bool IsModest(Term number) {
  constexpr double kLargest = 1 << 29;
  if (!IsInt(number) && !IsFloat(number)) return false;
  const double size = std::fabs(ToDouble(number));
  return size == 0 || (size <= kLargest && size >= 1 / kLargest);
}

// An error must wait until the code runs.
bool SurelyAnswers(Op op, std::span<const Term> operands) {
  if (IsIn(op, Family::kLogic)) return std::ranges::all_of(operands, IsBool);
  if (!TakesNumbers(op) || !std::ranges::all_of(operands, IsModest)) return false;
  if (op == Op::kModulo && !std::ranges::all_of(operands, IsInt)) return false;
  return (op != Op::kDivide && op != Op::kModulo) || ToDouble(operands[1]) != 0;
}

}  // namespace

// The builtin's answer for constants, or kNone.
Term Builder::Compute(const Goal& goal) const {
  Terms operands;
  for (Node* argument : goal.arguments) {
    if (!Resolve(argument)->IsConstant()) return kNone;
    operands.push_back(Resolve(argument)->constant());
  }
  if (!SurelyAnswers(OpFor(*goal.builtin), operands)) return kNone;
  return runtime_.store.Intern(*goal.builtin->Run(*runtime_.running, operands.data()));
}

// The answer of a builtin that what is known already settles, or kNone.
Term Builder::Decide(const Goal& goal) const {
  if (goal.arguments.empty()) return kNone;
  if (const Term answer = simplify_.fold ? Compute(goal) : kNone; answer != kNone) return answer;
  const Node* first = Resolve(goal.arguments[0]);
  const bool fresh = first->kind == Node::Kind::kVariable;
  const bool exact = first->kind != Node::Kind::kValue || first->IsConstant();
  const Type type = TypeOfNode(goal.arguments[0]);
  const auto is_a = [&](Type wanted) {
    if (Within(type, wanted)) return kTrue;
    return exact || Excludes(type, wanted) ? kFalse : kNone;
  };
  switch (OpFor(*goal.builtin)) {
    case Op::kIsVariable:
      return exact || Excludes(type, Type::kNothing) ? Bool(fresh) : kNone;
    case Op::kIsNumber:
      return is_a(Type::kNumber);
    case Op::kIsCallable:
      return fresh || Excludes(type, Type::kSymbol | Type::kBool) ? kFalse : kNone;
    case Op::kEqual:
    case Op::kNotEqual: {
      const Node* second = Resolve(goal.arguments[1]);
      if (!first->IsConstant() || !second->IsConstant()) return kNone;
      return Bool((first->value == second->value) == (OpFor(*goal.builtin) == Op::kEqual));
    }
    default:
      return goal.builtin == runtime_.program.core.is_bool->builtin.get() ? is_a(Type::kBool)
                                                                          : kNone;
  }
}

// The answer as a node, which may be a part of a known expression. Null if it is not known.
Node* Builder::Fold(const Goal& goal) {
  if (const Term known = Decide(goal); known != kNone) return arena_.Value(known);
  const Op op = OpFor(*goal.builtin);
  if (!simplify_.fold || (op != Op::kCar && op != Op::kCdr)) return nullptr;
  Node* list = ResolveBuilt(goal.arguments[0]);
  if (list->IsConstant() && IsCons(list->constant())) {
    return arena_.Value(op == Op::kCar ? Head(list->constant()) : Tail(list->constant()));
  }
  if (list->kind != Node::Kind::kList) return nullptr;
  Delay(list);
  return op == Op::kCar ? list->items[0]
                        : arena_.List(list->elements().subspan(1), list->items.back());
}

}  // namespace mj::ir
