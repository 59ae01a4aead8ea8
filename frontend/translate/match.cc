// `match`: a written pattern becomes probes of the space's tables.
#include "frontend/translate/translator.h"
#include "runtime/machine/native_stack.h"

namespace mj {

using ir::Goal;
using ir::Node;

// A part of a pattern, with a variable in the place of each modifier.
Node* Translator::Unmodified(Term pattern, std::vector<std::function<void()>>& guards) {
  constexpr size_t kMostDepth = 16;
  const auto lift = [&](const auto& self, Term t, size_t depth) -> Node* {
    Terms parts;
    if (!IsCons(t) || depth == kMostDepth || Elements(t, parts) != kNil) return AsWritten(t);
    const Term guard = frontend_.modifiers.GuardOf(m_, scope_, parts);
    ir::Nodes nodes;
    if (guard == kNone) {
      for (const Term part : parts) nodes.push_back(self(self, part, depth + 1));
      return Data(t, nodes);
    }
    for (const Term part : parts) nodes.push_back(AsWritten(part));
    nodes[0] = arena_.Variable();
    guards.emplace_back([this, guard, nodes] {
      If(CallByName(guard, nodes), [&] { return Value(kTrue); }, [&] { return Fail(); });
    });
    return nodes[0];
  };
  return lift(lift, pattern, 0);
}

void Translator::MatchPattern(Node* space, Term pattern) {
  CheckStack();
  Terms parts;
  const bool written = Elements(pattern, parts) == kNil && parts.size() <= Space::kMostColumns;
  if (!parts.empty() && parts[0] == sym::kComma && IsList(pattern)) {
    for (const Term conjunct : Arguments(parts).subspan(1)) MatchPattern(space, conjunct);
  } else if (written) {
    // An equation is code, in which the same shapes are not modifiers.
    const bool literal = !parts.empty() && parts[0] == sym::kEquals;
    std::vector<std::function<void()>> guards;
    ir::Nodes columns{space};
    for (const Term part : parts) {
      columns.push_back(literal ? AsWritten(part) : Unmodified(part, guards));
    }
    Add(Goal::Kind::kMatch, columns).builtin = &frontend_.vocabulary->match;
    Spend();
    for (const auto& guard : guards) guard();
  } else {
    Node* atom = AsWritten(pattern);
    If(
        Internal("__is-conjunction", {atom}),
        [&] { return Internal("__match-all", {space, Internal("cdr-atom", {atom})}); },
        [&] { return Internal("__match-atom", {space, atom}); });
    Spend();
  }
}

Node* Translator::Match(Arguments a) { return MatchUpTo(a, nullptr, /*ranked=*/false); }

Node* Translator::MatchUpTo(Arguments a, Node* limit, bool ranked) {
  Node* space = SpaceOperand(a[0]);
  if (ranked) Internal("__require-order", {space});
  if (!program_.keeps_errors) return MatchIn(space, a, limit, ranked);
  Node* out = arena_.Variable();
  Choose(Goal::Kind::kOr, {},
         std::array{Branch(out, [&] { return MatchIn(space, a, limit, ranked); }),
                    Branch(out, [&] { return Internal("__kept-errors", {space}); })});
  return out;
}

Node* Translator::MatchIn(Node* space, Arguments a, Node* limit, bool ranked) {
  const bool joins = IsCons(a[1]) && Head(a[1]) == sym::kComma;
  // Only a provider gains by seeing the query whole, so other programs pay for no test.
  std::vector<std::function<void()>> guards;
  const bool whole = program_.has_providers && (joins || limit != nullptr || ranked) &&
                     (Unmodified(a[1], guards), guards.empty());
  const auto in_parts = [&] { return MatchPattern(space, a[1]), Value(kTrue); };
  if (whole) {
    const auto at_once = [&] {
      Node* rest = Internal(
          "__match-provided",
          {space, AsWritten(a[1]), limit != nullptr ? limit : Value(kFalse), Value(Bool(ranked))});
      return Internal("__match-all", {space, rest});
    };
    If(Internal("__is-provided", {space}), at_once, in_parts);
  } else {
    in_parts();
  }
  Goal& acyclic = Add(Goal::Kind::kAcyclic, std::array<Node*, 1>{});
  acyclic.builtin = frontend_.vocabulary->acyclic;
  return acyclic.arguments[0] = Expression(a[2]);
}

}  // namespace mj
