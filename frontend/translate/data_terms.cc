#include "frontend/translate/data_terms.h"

#include "runtime/program/runtime.h"
#include "runtime/terms/lists.h"

namespace mj {

void DataTerms::CatchUp(Machine& m) {
  if (epoch_ == m.runtime.program.epoch()) return;
  m.Lock();
  epoch_ = m.runtime.program.epoch();
  Forget();
}

DataTerms::Role DataTerms::FindRole(Machine& m, Term symbol) const {
  if (hooks_.autoloader != nullptr &&
      hooks_.autoloader->StateOf(m, symbol) != Autoloader::State::kOrdinary) {
    return Role::kAutoloads;
  }
  return forms_.Has(symbol) || rules_.Has(symbol) ? Role::kSpecial : Role::kPlain;
}

inline DataTerms::Role DataTerms::RoleOf(Machine& m, Term symbol) {
  auto& known = roles_[SymbolId(symbol) % roles_.size()];
  if (known.first != symbol) {
    m.Lock();
    known = {symbol, FindRole(m, symbol)};
  }
  return known.second;
}

bool DataTerms::IsData(Machine& m, Term expression) {
  constexpr size_t kMostExpressions = size_t{1} << 18;
  if (m.MayBeCallable(Head(expression))) return false;
  CatchUp(m);
  Terms work{expression};
  for (size_t count = 0; !work.empty(); ++count) {
    Term rest = work.back();
    work.pop_back();
    const Term head = Deref(Head(rest));
    if (count == kMostExpressions || IsVariable(head) || m.MayBeCallable(head)) return false;
    if (IsSymbol(head) && RoleOf(m, head) != Role::kPlain) return false;
    if (IsCons(head)) work.push_back(head);
    for (rest = Deref(Tail(rest)); IsCons(rest); rest = Deref(Tail(rest))) {
      const Term element = Deref(Head(rest));
      if (IsSymbol(element) && RoleOf(m, element) == Role::kAutoloads) return false;
      if (IsCons(element)) work.push_back(element);
    }
    if (rest != kNil) return false;
  }
  return true;
}

Term DataTerms::WithDataBoxed(Machine& m, Term expression, int depth) {
  constexpr int kMostDepth = 4;
  const Term head = IsCons(expression) ? Deref(Head(expression)) : kNone;
  CatchUp(m);
  if (depth == kMostDepth || !IsSymbol(head) || RoleOf(m, head) != Role::kPlain) return expression;
  absl::InlinedVector<std::pair<size_t, Term>, 4> changes;
  size_t position = 0;
  const Term end = ForEachElement(expression, [&](Term part) {
    const size_t at = position++;
    if (!IsCons(part)) return;
    const Term boxed = IsData(m, part) ? m.NewCell(part) : WithDataBoxed(m, part, depth + 1);
    if (boxed != part) changes.emplace_back(at, boxed);
  });
  if (changes.empty() || end != kNil) return expression;
  Terms parts = PartsOf(expression);
  for (const auto [at, boxed] : changes) parts[at] = boxed;
  return m.List(parts);
}

// The builtin that a call of the name is, if that gives a number and does nothing else.
const Builtin* DataTerms::OperatorFor(Machine& m, Scope scope, Term name, uint32_t arity) {
  Program& program = m.runtime.program;
  CatchUp(m);
  for (const Operator& known : operators_) {
    if (known.name == name && known.scope == scope && known.arity == arity) return known.builtin;
  }
  const Function* function = program.Find(scope, name, arity);
  const Builtin* builtin = function != nullptr ? function->builtin.get() : nullptr;
  if (builtin == nullptr || builtin->effect != Effect::kPure || builtin->needs_lock ||
      builtin->answers != Answers::kOne || builtin->sees_result ||
      !Within(builtin->result, Type::kNumber) || RoleOf(m, name) != Role::kPlain) {
    return nullptr;
  }
  m.Lock();
  if (!program.ArrowTypes(m, scope, name).empty()) return nullptr;
  return operators_.emplace_back(Operator{name, scope, arity, builtin}).builtin;
}

Term DataTerms::Calculate(Machine& m, Scope scope, Term term, int depth) {
  // This bounds the work on shared parts too, and leaves room on the stack.
  constexpr int kMostDepth = 16;
  term = Deref(term);
  if (!IsCons(term)) return IsPlainNumber(term) ? term : kNone;
  std::array<Term, 2> operands{};
  uint32_t count = 0;
  Term rest = Deref(Tail(term));
  for (; IsCons(rest) && count < operands.size(); rest = Deref(Tail(rest))) {
    operands[count++] = Head(rest);
  }
  const Builtin* builtin = rest == kNil && depth < kMostDepth
                               ? OperatorFor(m, scope, Deref(Head(term)), count)
                               : nullptr;
  if (builtin == nullptr) return kNone;
  for (Term& operand : std::span(operands).first(count)) {
    if ((operand = Calculate(m, scope, operand, depth + 1)) == kNone) return kNone;
  }
  const Outcome answer = builtin->Run(m, operands.data());
  return IsStatus(answer) ? kNone : *answer;
}

}  // namespace mj
