// Specialising a higher-order function on the functions that it is given.
//
// The version has the same IR as the plain one. What it gains is a profile of its own: each of its
// variable heads sees one callee, which the JIT then calls directly or inlines. So a
// wrong guess here costs time and never an answer.
#include "ir/lower/builder.h"

namespace mj::ir {
namespace {

// Does the function call that argument, or pass it to one that does?
bool Applies(const Runtime& runtime, Function& callee, uint32_t position, int depth) {
  constexpr size_t kMostEquations = 8;
  constexpr int kMostDepth = 3;
  const Function& function = callee.Source();
  if (function.kind == Function::Kind::kForm) return position + 1 == function.arity;
  if (function.equations.size() > kMostEquations || depth > kMostDepth) return false;
  return std::ranges::any_of(function.equations, [&](const Equation& equation) {
    Terms parameters;
    Elements(equation.parameters, parameters);
    const Term slot = parameters[position];
    if (!IsSlot(slot)) return false;
    if (function.applies) return equation.body == slot;
    for (Terms work{equation.body}; !work.empty();) {
      const Term t = work.back();
      work.pop_back();
      Terms parts;
      if (!IsCons(t) || !IsOpen(t) || Elements(t, parts) != kNil) continue;
      if (parts[0] == slot) return true;
      work.insert(work.end(), parts.begin(), parts.end());
      const auto passed = static_cast<size_t>(std::ranges::find(parts, slot) - parts.begin());
      if (passed == parts.size()) continue;
      Function* next = runtime.program.Find({function.space}, parts[0], parts.size() - 1);
      if (next != nullptr && next != &function && Applies(runtime, *next, passed - 1, depth + 1))
        return true;
    }
    return false;
  });
}

}  // namespace

// The function that a node is known to be, or to be a partial application of, or kNone.
Term Builder::CalleeNamedBy(Node* node) const {
  node = Resolve(node);
  if (node->kind == Node::Kind::kPartial) return node->constant();
  if (node->kind != Node::Kind::kValue) return kNone;
  if (node->IsConstant()) {
    const Term value = node->constant();
    if (IsPartial(value)) return PartialName(value);
    const Scope scope{code_.version->function->space};
    return runtime_.program.IsFunction(scope, value) ? value : kNone;
  }
  for (Term at = mode_.callees; IsCons(at); at = Tail(at)) {
    if (Head(Head(at)) == Int(node->value.reg())) return Tail(Head(at));
  }
  return kNone;
}

Term Builder::CalleesOf(const Goal& call) {
  Term callees = kNil;
  for (uint32_t i = call.arguments.size(); i-- > 0;) {
    const Term name = CalleeNamedBy(call.arguments[i]);
    if (name == kNone || !Applies(runtime_, *call.function, i, 0)) continue;
    callees = runtime_.store.Cons(runtime_.store.Cons(Int(i), name), callees);
  }
  return callees;
}

}  // namespace mj::ir
