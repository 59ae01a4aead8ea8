#include "frontend/translate/match.h"

#include "frontend/translate/calls.h"
#include "runtime/base/native_stack.h"
#include "runtime/machine/unify.h"

namespace mj {
namespace {

// A part of a pattern, with a variable in the place of each modifier.
Node* Unmodified(Translator& t, Term pattern, std::vector<std::function<void()>>& guards) {
  constexpr size_t kMostDepth = 16;
  const auto lift = [&](const auto& self, Term term, size_t depth) -> Node* {
    Terms parts;
    if (!IsCons(term) || depth == kMostDepth || Elements(term, parts) != kNil)
      return t.AsWritten(term);
    const auto [guard, takes_whole] = t.context.modifiers.GuardOf(t.m, t.scope, term);
    ir::Nodes nodes;
    if (guard == kNone) {
      for (const Term part : parts) nodes.push_back(self(self, part, depth + 1));
      return t.Data(term, nodes);
    }
    for (const Term part : parts) nodes.push_back(t.AsWritten(part));
    if (takes_whole) nodes = {nullptr, t.AsWritten(term)};
    nodes[0] = t.arena.Variable();
    guards.emplace_back([&t, guard = guard, nodes] { t.Require(CallByName(t, guard, nodes)); });
    return nodes[0];
  };
  return lift(lift, pattern, 0);
}

// Does evaluating it give the same expression, once?
bool IsPlainData(Translator& t, Term term) {
  if (!IsCons(term)) return true;
  CheckStack();
  const Term head = Head(term);
  if (!IsSymbol(head)) return false;
  t.Assume(head);
  bool plain = !t.program.IsFunction(t.scope, head) && !t.context.rules.Has(head) &&
               !t.context.forms.Has(head);
  ForEachElement(term, [&](Term part) { plain = plain && IsPlainData(t, part); });
  return plain;
}

}  // namespace

void MatchPattern(Translator& t, Node* space, Term pattern) {
  CheckStack();
  Terms parts;
  const bool written = Elements(pattern, parts) == kNil && parts.size() <= Space::kMostColumns;
  if (!parts.empty() && parts[0] == sym::kComma && IsList(pattern)) {
    for (const Term conjunct : Arguments(parts).subspan(1)) MatchPattern(t, space, conjunct);
  } else if (written && !parts.empty() && parts[0] == sym::kEquals) {
    // An equation is code, in which the same shapes are not modifiers.
    MatchLiterally(t, space, pattern);
  } else if (written) {
    std::vector<std::function<void()>> guards;
    ir::Nodes columns{space};
    for (const Term part : parts) columns.push_back(Unmodified(t, part, guards));
    t.Add(Goal::Kind::kMatch, columns).builtin = &t.context.match;
    Spend(t);
    for (const auto& guard : guards) guard();
  } else {
    Node* atom = t.AsWritten(pattern);
    t.If(
        Call(t, t.core.is_conjunction, {atom}),
        [&] { return Call(t, t.core.match_all, {space, Call(t, t.core.cdr, {atom})}); },
        [&] { return Call(t, t.core.match_atom, {space, atom}); });
    Spend(t);
  }
}

void MatchLiterally(Translator& t, Node* space, Term pattern) {
  const Terms parts = PartsOf(pattern);
  if (parts.empty() || parts.size() > Space::kMostColumns) {
    return void(Call(t, t.core.match_atom, {space, t.AsWritten(pattern)}));
  }
  ir::Nodes columns{space};
  for (const Term part : parts) columns.push_back(t.AsWritten(part));
  t.Add(Goal::Kind::kMatch, columns).builtin = &t.context.match;
  Spend(t);
}

Node* MatchResult(Translator& t, Term result) {
  Goal& acyclic = t.Add(Goal::Kind::kAcyclic, std::array<Node*, 1>{});
  acyclic.builtin = t.core.acyclic->builtin.get();
  Node* value = acyclic.arguments[0] = t.Expression(result);
  // A `match` directly inside makes the same check. Without this one, the patterns are a
  // conjunction.
  const Goal* after = acyclic.next;
  while (after != nullptr && after->kind == Goal::Kind::kMatch) after = after->next;
  if (after != acyclic.next && after != nullptr && after->kind == Goal::Kind::kAcyclic &&
      after->arguments[0] == value) {
    acyclic = *acyclic.next;
  }
  return value;
}

bool HasModifiers(Translator& t, Term pattern) {
  std::vector<std::function<void()>> guards;
  Unmodified(t, pattern, guards);
  return !guards.empty();
}

bool AnswersAreAtoms(Translator& t, Term pattern, Term result) {
  const bool is_plain = !HasModifiers(t, pattern);
  if (Terms parts; IsForm(result, sym::kQuote, 2, parts) && Identical(t.m, pattern, parts[1])) {
    t.Assume(sym::kQuote);
    const Function* own = t.program.Find(t.scope, sym::kQuote, 1);
    return is_plain && (own == nullptr || own->space == nullptr) &&
           !t.context.rules.Has(sym::kQuote);
  }
  return is_plain && Identical(t.m, pattern, result) && IsPlainData(t, result);
}

}  // namespace mj
