// The forms that bound or guard a computation, and those that concern a whole space.
#include "frontend/translate/translator.h"
#include "runtime/machine/native_stack.h"
#include "runtime/terms/unify.h"

namespace mj {

using ir::Goal;
using ir::Node;

// All the answers of an expression, by their annotations, each with the bindings that it made.
Node* Translator::BestFirst(Term expression, absl::FunctionRef<Node*()> answers) {
  Node* witness = AsWritten(expression);
  Node* cell = Internal("__new-cell", {Value(kNil)});
  Exhaust([&] {
    Internal("__start-afresh", {});
    Node* answer = answers();
    Internal("__gather", {cell, arena_.List(std::array{Internal("__score", {}), answer, witness})});
  });
  return Internal("__best-first", {Internal("__gathered", {cell}), witness});
}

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
      Node* limit = matches && AnswersAreAtoms(parts[2], parts[3]) ? count : nullptr;
      // Where each answer is one candidate, the space puts them in order.
      const bool in_order = limit != nullptr && IsCons(parts[2]) && Head(parts[2]) != sym::kComma;
      const bool sorts = ranked && program_.has_annotations && !in_order;
      const auto answers = [&] {
        return matches ? MatchUpTo(Arguments(parts).subspan(1), sorts ? nullptr : limit, ranked)
                       : Expression(a[1]);
      };
      result = sorts ? BestFirst(a[1], answers) : answers();
    });
    If(Internal("__count-down", {left}), [&] { return Cut({}); }, [&] { return Value(kTrue); });
  });
  // What is expected of an answer must not change which answers are counted.
  return Internal("id", {result});
}

Node* Translator::Take(Arguments a) { return First(a, /*ranked=*/false); }

Node* Translator::Top(Arguments a) { return First(a, /*ranked=*/true); }

// (|-> () BODY), for a builtin that runs the body as a query of its own.
Node* Translator::Thunk(Term body) { return Lambda(std::array{kNil, body}); }

Node* Translator::Transaction(Arguments a) { return Internal("__transaction", {Thunk(a[0])}); }

Term Translator::Written(std::string_view head, std::initializer_list<Term> arguments) {
  Store& store = m_.runtime.store;
  return store.Cons(m_.runtime.symbols.Intern(head),
                    store.List({arguments.begin(), arguments.size()}));
}

// Only a variable stands for code. In a written body it stands for its value, as everywhere.
Node* Translator::Atomically(Arguments a) {
  return IsSlot(a[0]) ? Transaction(std::array{Written("eval", {a[0]})}) : Transaction(a);
}

namespace {

// A template of a shipped library, with an argument in the place of each parameter.
Term Substituted(Store& store, Term t, Arguments arguments) {
  if (IsSlot(t)) return arguments[SlotNumber(t)];
  if (!IsCons(t)) return t;
  return store.Cons(Substituted(store, Head(t), arguments), Substituted(store, Tail(t), arguments));
}

}  // namespace

// A shipped library's function that runs an argument later is written like this:
//
//   (: after (-> Number Atom %Undefined%))
//   (= (after $seconds $code) (__after $seconds (|-> () $code)))
//
// A call (after 1 (f $x)) is translated as (__after 1 (|-> () (f $x))). So the code is compiled
// once, in the caller's space and with the caller's place, and $x is captured as a value.
Node* Translator::WithDelayedArgument(const Function& function, Arguments arguments) {
  if (function.equations.size() != 1 || !function.equations[0].library) return nullptr;
  const Equation equation = function.equations[0];
  Terms parts;
  Terms thunk;
  if (Elements(equation.body, parts) != kNil || parts.size() < 2 || !IsSymbol(parts[0]) ||
      !IsForm(parts.back(), sym::kLambda, 3, thunk) || thunk[1] != kNil ||
      ArrowsFor(function.name, function.arity).empty()) {
    return nullptr;
  }
  Terms parameters;
  Elements(equation.parameters, parameters);
  Function* inner = program_.Find({function.space, /*library=*/true}, parts[0], parts.size() - 1);
  const bool has_only_parameters = std::ranges::all_of(parameters, IsSlot) &&
                                   SlotsIn(equation.parameters).size() == parameters.size() &&
                                   SlotsIn(equation.body).size() == parameters.size();
  if (inner == nullptr || !has_only_parameters) return nullptr;
  code_.assumptions.AssumeEquations(function);
  ir::Nodes values;
  for (const Term part : Arguments(parts).subspan(1)) {
    values.push_back(Expression(Substituted(m_.runtime.store, part, arguments)));
  }
  return Call(*inner, values);
}

// The elements of a computed list are evaluated, as if they had been written.
Node* Translator::Hyperpose(Arguments a) {
  frontend_.LoadBuiltins("threads");
  if (Terms branches; Elements(a[0], branches) == kNil) {
    ir::Nodes thunks;
    for (const Term branch : branches) thunks.push_back(Thunk(branch));
    return Internal("__hyperpose", {arena_.List(thunks)});
  }
  const Term parameters = m_.runtime.store.List(std::array{Slot(0)});
  const Equation evaluate{parameters, Written("eval", {Slot(0)}), origin_.top, scope_.library};
  const Term name =
      frontend_.Anonymous(Function::Kind::kEquations, scope_, evaluate, false, false).name;
  return Internal("__hyperpose", {Internal("__thunks-of", {Value(name), Expression(a[0])})});
}

Node* Translator::WithMutex(Arguments a) {
  return Internal("__with-mutex", {AsWritten(a[0]), Thunk(Written("once", {a[1]}))});
}

Node* Translator::WithPragma(Arguments a) {
  return Internal("__with-pragmas", {AsWritten(a[0]), Thunk(a[1])});
}

namespace {

// ((KEY VALUE))
Node* OnePragma(ir::Arena& arena, Term key, Node* value) {
  return arena.List(std::array{arena.List(std::array{arena.Value(key), value})});
}

}  // namespace

Node* Translator::Timeout(Arguments a) {
  const Term key = m_.runtime.symbols.Intern("max-time");
  return Internal("__timeout", {OnePragma(arena_, key, Expression(a[0])), Thunk(a[1])});
}

Node* Translator::Inferences(Arguments a) {
  const Term key = m_.runtime.symbols.Intern("max-inferences");
  return Internal("__inferences", {OnePragma(arena_, key, Expression(a[0])), Thunk(a[1])});
}

Node* Translator::Elapsed(Arguments a) {
  Node* start = Internal("__now", {});
  Node* value = Expression(a[0]);
  return arena_.List(std::array{value, Internal("-", {Internal("__now", {}), start})});
}

Node* Translator::NotProvable(Arguments a) {
  Internal("__enter-negation", {AsWritten(a[0])});
  const Block proof = Nested([&] {
    Scoped(Goal::Kind::kOnce,
           [&] { If(Expression(a[0]), [&] { return Value(kTrue); }, [&] { return Fail(); }); });
  });
  Node* out = arena_.Variable();
  const auto verdict = [&](Term value) {
    return Branch(out, [&] { return Internal("__leave-negation", {Value(value)}); });
  };
  Choose(Goal::Kind::kSoftIf, {}, std::array{proof, verdict(kFalse), verdict(kTrue)});
  block_->last->role = ChoiceRole::kNegation;
  return out;
}

Node* Translator::Explain(Arguments a) {
  Terms parts;
  if (!IsForm(a[0], frontend_.vocabulary->match.name, 4, parts)) {
    return Internal("__explain-call", {ContextSpace({}), AsWritten(a[0])});
  }
  return Internal("__explain-match", {SpaceOperand(parts[1]), AsWritten(parts[2]),
                                      Value(Bool(AnswersAreAtoms(parts[2], parts[3])))});
}

Node* Translator::NewSpace(Arguments a) {
  return a.size() == 1 ? Internal("__new-space", {AsWritten(a[0])})
                       : Internal("__new-space", {AsWritten(a[0]), AsWritten(a[1])});
}

// Is each atom that matches one answer, so that a bound on the answers bounds the atoms too?
bool Translator::AnswersAreAtoms(Term pattern, Term result) {
  std::vector<std::function<void()>> guards;
  Unmodified(pattern, guards);
  if (Terms parts; IsForm(result, sym::kQuote, 2, parts) && Identical(m_, pattern, parts[1])) {
    Assume(sym::kQuote);
    const Function* own = program_.Find(scope_, sym::kQuote, 1);
    return guards.empty() && (own == nullptr || own->space == nullptr) &&
           !frontend_.rules.Has(sym::kQuote);
  }
  return guards.empty() && Identical(m_, pattern, result) && IsPlainData(result);
}

// Does evaluating it give the same expression, once?
bool Translator::IsPlainData(Term t) {
  if (!IsCons(t)) return true;
  CheckStack();
  const Term head = Head(t);
  if (!IsSymbol(head)) return false;
  Assume(head);
  bool plain = !program_.IsFunction(scope_, head) && !frontend_.rules.Has(head) &&
               !frontend_.vocabulary->forms.contains(head);
  ForEachElement(t, [&](Term part) { plain = plain && IsPlainData(part); });
  return plain;
}

}  // namespace mj
