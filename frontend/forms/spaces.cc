// The forms that read and write a space. Each takes its atom as it is written.
#include "frontend/forms/core_forms.h"
#include "frontend/translate/calls.h"
#include "frontend/translate/match.h"

namespace mj {
namespace {

Node* AddAtom(Translator& t, Arguments a) {
  return Call(t, t.core.add_atom, {t.SpaceOperand(a[0]), t.AsWritten(a[1])});
}

Node* RemoveAtom(Translator& t, Arguments a) {
  const std::array operands{t.SpaceOperand(a[0]), t.AsWritten(a[1])};
  Node* out = t.arena.Variable();
  // Only the removal of an equation can answer False.
  const Term head = IsCons(a[1]) ? Head(a[1]) : a[1];
  if (head != sym::kEquals && !IsSlot(head)) t.Unify(out, t.Value(kTrue));
  return Call(t, *t.core.remove_atom, operands, out);
}

Node* Match(Translator& t, Arguments a) {
  MatchPattern(t, t.SpaceOperand(a[0]), a[1]);
  return MatchResult(t, a[2]);
}

}  // namespace

void AddSpaceForms(Forms& forms) {
  forms.Add({.name = "add-atom", .arguments = 2, .translate = AddAtom});
  forms.Add({.name = "remove-atom", .arguments = 2, .translate = RemoveAtom});
  forms.Add({.name = "match", .arguments = 3, .translate = Match, .is_value = true});
}

}  // namespace mj
