// The forms that bound or guard a computation, and those that concern a whole space.
#include "frontend/translate/translator.h"
#include "runtime/terms/unify.h"

namespace mj {

using ir::Goal;
using ir::Node;

// The first a[0] answers of a[1]. The last of them cuts, so the producer goes no further.
Node* Translator::First(Arguments a, bool ranked) {
  Node* count = Expression(a[0]);
  Node* left = Internal("__new-countdown", {count});
  Node* result = nullptr;
  Scoped(Goal::Kind::kScope, [&] {
    Scoped(Goal::Kind::kScope, [&] {
      Terms parts;
      const Term match = frontend_.vocabulary->match.name;
      Assume(match);
      const bool matches = IsForm(a[1], match, 4, parts) && !frontend_.rules.Has(match) &&
                           program_.Find(scope_, match, 3)->space == nullptr;
      // Only if each atom is one answer does the count bound the atoms too.
      Node* limit =
          matches && Identical(m_, parts[2], parts[3]) && IsPlainData(parts[3]) ? count : nullptr;
      result = matches ? MatchUpTo(Arguments(parts).subspan(1), limit, ranked) : Expression(a[1]);
    });
    If(Internal("__count-down", {left}), [&] { return Cut({}); }, [&] { return Value(kTrue); });
  });
  // What is expected of an answer must not change which answers are counted.
  return Internal("id", {result});
}

Node* Translator::Take(Arguments a) { return First(a, /*ranked=*/false); }

// Does evaluating it give the same expression, once?
bool Translator::IsPlainData(Term t) {
  if (!IsCons(t)) return true;
  const Term head = Head(t);
  if (!IsSymbol(head)) return false;
  Assume(head);
  bool plain = !program_.IsFunction(scope_, head) && !frontend_.rules.Has(head) &&
               !frontend_.vocabulary->forms.contains(head);
  ForEachElement(t, [&](Term part) { plain = plain && IsPlainData(part); });
  return plain;
}

}  // namespace mj
