// Where translation meets extensions: names that load one, and values that match for themselves.
#include "frontend/guests.h"

#include "frontend/translate/translator.h"

namespace mj {

using ir::Node;

void Translator::Summon(Term name) {
  Guests* guests = frontend_.guests;
  if (guests == nullptr || scope_.space == nullptr || program_.IsFunction(scope_, name) ||
      guests->StandingOf(m_, name) != Guests::Standing::kAwaited) {
    return;
  }
  if (purpose_ == Purpose::kSurveyWithoutRules) throw Stopped{};
  NeedRest();
  guests->Summon(m_, name);
  throw Outdated{};
}

Node* Translator::Absent(Term name) {
  Guests* guests = frontend_.guests;
  if (guests == nullptr || guests->StandingOf(m_, name) != Guests::Standing::kAbsent)
    return nullptr;
  return Internal("__absent", {Value(name)});
}

// (unify A B THEN ELSE)
Node* Translator::UnifyForm(Arguments a) {
  const Block test = Nested([&] { Internal("__unify", {AsWritten(a[0]), AsWritten(a[1])}); });
  Node* out = arena_.Variable();
  const Block then = Branch(out, [&] { return Expression(a[2]); });
  const Block otherwise = Branch(out, [&] { return Expression(a[3]); });
  Choose(Goal::Kind::kSoftIf, {}, std::array{test, then, otherwise});
  return out;
}

}  // namespace mj
