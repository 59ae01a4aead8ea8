#include "frontend/translate/rules.h"

#include <algorithm>
#include <array>

#include "frontend/translate/variables.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

// Checks one registration and works out its equations, changing nothing.
class Registration {
 public:
  Registration(const Rules& rules, Machine& m, Space& space, Term name)
      : rules_(rules), m_(m), symbols_(m.runtime.symbols), name_(name) {
    rule.space = &space;
  }

  // Each of these returns false after raising.
  bool Read(Term declarations) {
    Terms all;
    if (IsCyclic(m_, declarations) || Elements(declarations, all) != kNil) {
      return Misdeclared(declarations, "is not a list, such as ((direction bidirectional))");
    }
    rule.declarations = m_.runtime.store.Intern(declarations);
    if (!std::ranges::all_of(all, [this](Term one) { return ReadOne(one); })) return false;
    if ((left_ == kNone) != (right_ == kNone)) {
      return Misdeclared(declarations, "needs both a `left` and a `right`");
    }
    if (left_ != kNone && rule.bidirectional) {
      return Uninvertible("conjunctive-left-side", "it would have to assert what it matches");
    }
    return left_ != kNone ? DeriveJoin() : !rule.bidirectional || DeriveInverses();
  }

  Rule rule;
  Terms inverses;  // The heads of the derived equations, other than the rule's own.

 private:
  bool ReadOne(Term declaration) {
    Terms parts;
    if (Elements(declaration, parts) != kNil || parts.empty() || !IsSymbol(parts[0])) {
      return Misdeclared(declaration, "is not a (NAME VALUE) pair");
    }
    const std::string_view key = symbols_.Name(parts[0]);
    const Term value = parts.size() == 2 ? parts[1] : kNone;
    if (key == "direction") {
      rule.bidirectional = value == symbols_.Intern("bidirectional");
      return rule.bidirectional || value == symbols_.Intern("forward") ||
             Misdeclared(declaration, "must say `forward` or `bidirectional`");
    }
    if (key == "cost") {
      rule.cost = IsInt(value) ? IntValue(value) : -1;
      return rule.cost >= 0 ||
             Misdeclared(declaration, "needs a whole number that is not negative");
    }
    if (key == "extra-variables-exempt") {
      if (!IsSymbol(value) && (!IsString(value) || StringValue(value).empty())) {
        return Misdeclared(declaration, "needs a reason");
      }
      rule.exemption = m_.runtime.store.Intern(value);
      return true;
    }
    if (key != "left" && key != "right") {
      return Misdeclared(declaration,
                         "is not a `direction`, `cost`, `left`, `right` or "
                         "`extra-variables-exempt`");
    }
    (key == "left" ? left_ : right_) = value;
    return value != kNone || Misdeclared(declaration, "needs exactly one value");
  }

  bool DeriveJoin() {
    Terms patterns;
    if (Elements(left_, patterns) != kNil || patterns.empty() || !IsCons(patterns[0]) ||
        Deref(Head(patterns[0])) != name_ || !IsList(patterns[0])) {
      return Misdeclared(left_, "must be a list that starts with a call of the rule");
    }
    Term body = Formal(m_, "noeval", {right_});
    for (size_t i = patterns.size(); i-- > 1;) {
      body = Formal(m_, "match", {rule.space->name(), patterns[i], body});
    }
    Derive(patterns[0], body);
    return true;
  }

  bool DeriveInverses() {
    const Program& program = m_.runtime.program;
    const Scope scope{rule.space};
    for (const uint32_t arity : program.Arities(scope, name_)) {
      for (const Equation& equation : program.Find(scope, name_, arity)->equations) {
        if (!Invert(equation)) return false;
      }
    }
    return !rule.derived.empty() || Uninvertible("no-equation", "it has no equation yet");
  }

  bool Invert(const Equation& equation) {
    const Term right = WrittenExpansion(symbols_, equation.body);
    if (right == kNone) {
      return Uninvertible("computed-expansion", "its body is not of the shape (noeval FORM)");
    }
    if (!IsCons(right) || !IsSymbol(Head(right)) || !IsList(right)) {
      return Uninvertible("headless-expansion", "its expansion has no symbol at its head");
    }
    if (rules_.IsProtected(Head(right))) {
      return Uninvertible("protected-head", Quoted(symbols_, Head(right)) + " is protected");
    }
    if (!std::ranges::is_permutation(SlotsIn(equation.parameters), SlotsIn(right))) {
      return Uninvertible("unshared-variables", "its two sides have different variables");
    }
    const Term head = Head(right);
    if (head != name_ && rules_.Has(head)) {
      return Uninvertible("head-is-a-rule", Quoted(symbols_, head) + " is a rule already");
    }
    // The derived equation would take its place, and leave most of its calls with no answer.
    if (head != name_ && m_.runtime.program.IsFunction({}, head))
      return Uninvertible("head-is-a-builtin", Quoted(symbols_, head) + " is a builtin");
    SlotValues slots;
    const Term left = m_.Cons(name_, Instantiate(m_, equation.parameters, slots));
    Derive(Instantiate(m_, right, slots), Formal(m_, "noeval", {left}));
    if (head != name_) inverses.push_back(head);
    return true;
  }

  void Derive(Term head, Term body) {
    rule.derived.push_back(m_.runtime.store.Intern(m_.List({sym::kEquals, head, body})));
  }

  bool Misdeclared(Term declaration, const std::string& fault) {
    m_.Raise(Formal(m_, "metta_rule_declaration", {name_, declaration}),
             "cannot register the rule " + Quoted(symbols_, name_) + ": " +
                 Quoted(symbols_, declaration) + " " + fault,
             Error::Kind::kBare);
    return false;
  }

  bool Uninvertible(std::string_view why, const std::string& words) {
    m_.Raise(Formal(m_, "metta_uninvertible_rule", {name_, symbols_.Intern(why)}),
             "the rule " + Quoted(symbols_, name_) + " cannot be read backwards: " + words,
             Error::Kind::kBare);
    return false;
  }

  const Rules& rules_;
  Machine& m_;
  Symbols& symbols_;
  Term name_;
  Term left_ = kNone;
  Term right_ = kNone;
};

Outcome AddRuleIn(Rules& rules, Machine& m, Space& space, Term name, Term declarations) {
  if (!IsSymbol(name)) return RaiseBadArgument(m, 1, "Symbol", name);
  return m.at_safepoint ? rules.Add(m, space, name, declarations) : m.Defer();
}

Outcome AddRule(Rules& rules, Machine& m, const Term* args) {
  return AddRuleIn(rules, m, m.runtime.program.self(), Deref(args[0]), kNil);
}

Outcome AddDeclaredRule(Rules& rules, Machine& m, const Term* args) {
  return AddRuleIn(rules, m, m.runtime.program.SpaceNamed(args[2]), Deref(args[0]), Deref(args[1]));
}

Outcome RemoveRule(Rules& rules, Machine& m, const Term* args) {
  const Term name = Deref(args[0]);
  if (!IsSymbol(name)) return RaiseBadArgument(m, 1, "Symbol", name);
  return m.at_safepoint ? rules.Remove(m, name) : m.Defer();
}

}  // namespace

Term WrittenExpansion(const Symbols& symbols, Term body) {
  Terms parts;
  if (Elements(body, parts) != kNil || parts.size() != 2 || !IsSymbol(parts[0])) return kNone;
  return parts[0] == sym::kQuote || symbols.Name(parts[0]) == "noeval" ? parts[1] : kNone;
}

// The equations of a rule that takes over a form or a builtin are no definition of the program's
// own, so they must not stand in its way once the rule has gone.
void Rules::SetTakeoverWithdrawn(Machine& m, const Space& space, Term name, bool withdrawn) const {
  Program& program = m.runtime.program;
  const Form* form = forms_.Find(name);
  for (Function* function : program.FunctionsNamed(name)) {
    const uint32_t arity = function->arity;
    const bool is_form = form != nullptr && form->Takes(arity);
    if (function->space == &space && function->Exists() &&
        (is_form || program.Find({}, name, arity) != nullptr)) {
      program.SetWithdrawn(*function, withdrawn);
    }
  }
}

Outcome Rules::Add(Machine& m, Space& space, Term name, Term declarations) {
  Symbols& symbols = m.runtime.symbols;
  Program& program = m.runtime.program;
  if (IsProtected(name)) {
    return m.Raise(
        Formal(m, "permission_error",
               {symbols.Intern("register"), symbols.Intern("metta_protected_core"), name}),
        "no rule may take over " + Quoted(symbols, name) + ", which the language rests on",
        Error::Kind::kBare);
  }
  if (Has(name)) {
    const Term before = Instantiate(m, Get(name).declarations);
    if (Variant(m, before, declarations)) return kTrue;
    return m.Raise(Formal(m, "metta_rule_conflict", {name, before, declarations}),
                   "the rule " + Quoted(symbols, name) + " is registered with " +
                       Quoted(symbols, before) + "; remove it before declaring it otherwise",
                   Error::Kind::kBare);
  }
  const Runtime::Pin pin(m.runtime);
  SetTakeoverWithdrawn(m, space, name, /*withdrawn=*/false);
  Registration registration(*this, m, space, name);
  if (!registration.Read(declarations)) return kUnwind;
  for (const Term equation : registration.rule.derived) {
    if (program.Store(m, space, Instantiate(m, equation)) == kUnwind) return kUnwind;
  }
  const auto enter = [&](Term head, Rule rule) {
    rule.takes_over = forms_.Has(head) || program.IsFunction({}, head);
    rules_[head] = std::move(rule);
    program.Touch(head);
  };
  enter(name, std::move(registration.rule));
  for (const Term head : registration.inverses) {
    enter(head, {.space = &space, .bidirectional = true, .inverse_of = name});
  }
  return kTrue;
}

Term Rules::Remove(Machine& m, Term name) {
  if (!Has(name)) return kTrue;
  // The two directions come and go together.
  if (const Term source = Get(name).inverse_of; source != kNone) name = source;
  Program& program = m.runtime.program;
  const Rule rule = Get(name);
  for (const Term equation : rule.derived) {
    Space::Rows rows = rule.space->FindSame(m, Instantiate(m, equation));
    if (!rows.empty()) program.Erase(m, *rule.space, {rows.back()});
  }
  SetTakeoverWithdrawn(m, *rule.space, name, /*withdrawn=*/true);
  absl::erase_if(rules_, [&](const auto& entry) {
    if (entry.first != name && entry.second.inverse_of != name) return false;
    program.Touch(entry.first);
    return true;
  });
  return kTrue;
}

double Rules::Cost(Term form) const {
  double cost = 0;
  for (std::vector<Term> work{form}; !work.empty();) {
    const Term t = Deref(work.back());
    work.pop_back();
    if (!IsCons(t)) {
      cost += 1;
      continue;
    }
    // The head is counted once more as an element.
    const Term head = Deref(Head(t));
    if (Has(head)) cost += static_cast<double>(Get(head).cost.value_or(1) - 1);
    Elements(t, work);
  }
  return cost;
}

void Rules::Trace(Marker& marker) const {
  for (const auto& [name, rule] : rules_) {
    marker.Mark(name);
    marker.Mark(rule.space);
    marker.Mark(rule.declarations);
    marker.Mark(rule.exemption);
    for (const Term equation : rule.derived) marker.Mark(equation);
  }
}

Rules::Rules(Program& program, const Forms& forms) : forms_(forms) {
  program.AddBuiltin({.spelling = "add-translator-rule!",
                      .arity = 1,
                      .run = Method<AddRule>(*this),
                      .result = Type::kBool,
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
  add_declared_ = &program.AddBuiltin({.spelling = "__add-rule",
                                       .shown = "add-translator-rule!",
                                       .arity = 3,
                                       .run = Method<AddDeclaredRule>(*this),
                                       .result = Type::kBool,
                                       .effect = Effect::kWrites,
                                       .needs = Capability::kProcess});
  program.AddBuiltin({.spelling = "remove-translator-rule!",
                      .arity = 1,
                      .run = Method<RemoveRule>(*this),
                      .result = Type::kBool,
                      .effect = Effect::kWrites,
                      .needs = Capability::kProcess});
}

}  // namespace mj
