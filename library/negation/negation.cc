#include "library/negation/install.h"

namespace mj {
namespace {

Outcome EnterNegation(Router& router, Machine& m, const Term* args) {
  if (!IsGround(m, args[0])) {
    return m.Raise(Word(m, "instantiation_error"),
                   "needs a goal with no unbound variable, not " + Quoted(m, args[0]));
  }
  if (!m.exclusive) return m.Defer();
  router.routes.BeginNegation(m);
  return kTrue;
}

Outcome LeaveNegation(Router& router, Machine& m, const Term* args) {
  router.routes.EndNegation(m);
  return args[0];
}

Node* NotProvable(Function* enter, Function* leave, Translator& t, Arguments a) {
  Call(t, enter, {t.AsWritten(a[0])});
  const auto prove = [&] { t.Scoped(Goal::Kind::kOnce, [&] { t.Require(t.Expression(a[0])); }); };
  const auto verdict = [&](Term value) { return Call(t, leave, {t.Value(value)}); };
  Node* out = t.IfAny(prove, [&] { return verdict(kFalse); }, [&] { return verdict(kTrue); });
  t.last().role = ChoiceRole::kNegation;
  return out;
}

}  // namespace

void InstallNegation(Seams& seams) {
  Program& program = seams.program;
  Function* enter = &program.AddBuiltin({.spelling = "__enter-negation",
                                         .shown = "not-provable",
                                         .arity = 1,
                                         .run = Method<EnterNegation>(seams.router),
                                         .result = Type::kBool,
                                         .effect = Effect::kReads});
  Function* leave = &program.AddBuiltin({.spelling = "__leave-negation",
                                         .shown = "not-provable",
                                         .arity = 1,
                                         .run = Method<LeaveNegation>(seams.router),
                                         .result = Type::kBool,
                                         .effect = Effect::kReads});
  seams.forms.Add({.name = "not-provable",
                   .arguments = 1,
                   .translate = std::bind_front(NotProvable, enter, leave)});
}

}  // namespace mj
