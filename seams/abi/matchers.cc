// `unify`, which consults the handles that match for themselves. Its loops are in matchers.metta.
#include "frontend/translate/calls.h"
#include "seams/abi/plugin_handle.h"

namespace mj::abi {
namespace {

bool Matches(Term t) { return PluginHandle::Of(t) != nullptr && PluginHandle::Of(t)->Matches(); }

// Puts in the place of a handle the expression that it reads as. Returns false after raising.
bool LookThrough(Machine& m, Term& term) {
  const Outcome view = Viewed(m, term);
  if (view != kUnwind) term = *view;
  return view != kUnwind;
}

// (unify-value A B)
Outcome UnifyPlainly(Machine& m, const Term* args) {
  if (Host::Of(m).has_matchers) return kUndecided;
  return Unify(m, args[0], args[1]) ? kTrue : kFail;
}

// Unifies all but the places where a matcher meets something other than a variable, and answers a
// list of those, each as (HANDLE OTHER).
Outcome UnifyAroundMatchers(Machine& m, const Term* args) {
  if (IsCyclic(m, args[0]) || IsCyclic(m, args[1]))
    return Unify(m, args[0], args[1]) ? kNil : kFail;
  Terms places;
  std::vector<std::pair<Term, Term>> work{{args[0], args[1]}};
  while (!work.empty()) {
    // Only a binding that is made here can close a cycle, so what lies behind one is checked.
    const bool indirect = IsVariable(work.back().first) || IsVariable(work.back().second);
    Term a = Deref(work.back().first);
    Term b = Deref(work.back().second);
    work.pop_back();
    if (!Matches(a) && Matches(b)) std::swap(a, b);
    if (Matches(a) && !IsVariable(b)) {
      places.push_back(m.List({a, b}));
      continue;
    }
    if (IsCons(b) && !LookThrough(m, a)) return kUnwind;
    if (IsCons(a) && !LookThrough(m, b)) return kUnwind;
    if ((a == kNil || b == kNil) && !(LookThrough(m, a) && LookThrough(m, b))) return kUnwind;
    if (IsCons(a) && IsCons(b) && !(indirect && (IsCyclic(m, a) || IsCyclic(m, b)))) {
      work.emplace_back(Tail(a), Tail(b));
      work.emplace_back(Head(a), Head(b));
    } else if (!Unify(m, a, b)) {
      return kFail;
    }
  }
  return m.List(places);
}

// (HANDLE OTHER)
Outcome AskMatcher(Machine& m, const Term* args) {
  const Term own = Deref(args[0]);
  const Term other = Deref(args[1]);
  const PluginHandle& handle = *PluginHandle::Of(own);
  const Callback callback(m, /*may_run=*/false);
  mj_stream stream{};
  if (!handle.callbacks.match(EngineOf(m), handle.value, Out(&other), &stream)) return Failed(m);
  // The handle comes along, so that it outlives its stream.
  return OpenStream(m, *handle.module, stream, m.List({other, own}), kTrue);
}

// (unify A B THEN ELSE)
Node* UnifyForm(Function* unify, Translator& t, Arguments a) {
  const Block test = t.Nested([&] { Call(t, unify, {t.AsWritten(a[0]), t.AsWritten(a[1])}); });
  Node* out = t.arena.Variable();
  const Block then = t.Branch(out, [&] { return t.Expression(a[2]); });
  const Block otherwise = t.Branch(out, [&] { return t.Expression(a[3]); });
  t.Choose(Goal::Kind::kSoftIf, {}, std::array{test, then, otherwise});
  return out;
}

}  // namespace

void InstallMatchers(Host& host) {
  Program& program = host.frontend.runtime.program;
  program.AddBuiltin({.spelling = "unify-value",
                      .arity = 2,
                      .run = UnifyPlainly,
                      .result = Type::kBool,
                      .effect = Effect::kReads,
                      .answers = Answers::kAtMostOne,
                      .relation = "__unify-with-matchers"});
  program.AddBuiltin({.spelling = "__unify-around-matchers",
                      .shown = "unify-value",
                      .arity = 2,
                      .run = UnifyAroundMatchers,
                      .result = Type::kExpression,
                      .effect = Effect::kReads,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "__ask-matcher",
                      .shown = "unify-value",
                      .arity = 2,
                      .run = AskMatcher,
                      .result = Type::kBool,
                      .effect = Effect::kReads,
                      .answers = Answers::kMany});
  host.frontend.shipped.LoadBuiltins("matchers");
  Function* unify = &program.Declare("__unify", 2);
  host.frontend.translation.forms.Add({.name = "unify",
                                       .arguments = 4,
                                       .translate = std::bind_front(UnifyForm, unify),
                                       .is_protected = true});
}

}  // namespace mj::abi
