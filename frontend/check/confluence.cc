#include "frontend/check/confluence.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include <map>

#include "frontend/driver/frontend.h"
#include "frontend/translate/variables.h"
#include "runtime/base/native_stack.h"
#include "runtime/execution/nested_query.h"

namespace mj {
namespace {

// Templates that share their slots.
struct Rewrite {
  Term left;
  Term right;  // kNone if the rule computes it.
  size_t clause;
  bool priced;  // It fires only if it lowers the cost.

  Term name() const { return Head(left); }
};

// Visits every expression in a term, the term first, until `visit` returns false for one.
template <class Visit>
void ForEachExpression(Term t, Visit visit) {
  for (std::vector<Term> work{t}; !work.empty();) {
    const Term next = Deref(work.back());
    work.pop_back();
    if (IsCons(next) && visit(next)) Elements(next, work);
  }
}

class Report {
 public:
  Report(Machine& m, const Rules& rules) : m_(m), rules_(rules) {}

  std::string Run() {
    std::map<std::string_view, Term> by_name;
    for (const auto& [name, rule] : rules_.all()) by_name.emplace(WordOf(m_, name), name);
    if (by_name.empty()) return {};
    for (const auto& [spelling, name] : by_name) Extract(name, rules_.Get(name));
    for (const Rewrite& rewrite : rewrites_) {
      if (!Descends(rewrite)) Doubt("may expand for ever", rewrite.name());
    }
    for (size_t i = 0; i < rewrites_.size(); ++i) {
      for (size_t j = 0; j < rewrites_.size(); ++j) Overlap(i, j);
    }

    const bool decided = refusing_ == 0 && (divergent_ != 0 || (doubts_.empty() && open_ == 0));
    const char* verdict = !decided          ? "NOT DECIDED"
                          : divergent_ != 0 ? "NOT CONFLUENT"
                                            : "CONFLUENT";
    return absl::StrCat(
        "translator rules: ", by_name.size(), ", of which ", refusing_, " can refuse\n", notes_,
        "termination: ", doubts_.empty() ? "proved" : "not proved: " + absl::StrJoin(doubts_, "; "),
        "\n", exemptions_, overlaps_, "confluence: ", verdict, "\n");
  }

 private:
  std::string Show(Term t) const { return Print(m_.runtime.symbols, t, 200); }

  void Doubt(const std::string& words, Term name) {
    const std::string doubt = Show(name) + " " + words;
    if (std::ranges::count(doubts_, doubt) == 0) doubts_.push_back(doubt);
  }

  void Extract(Term name, const Rule& rule) {
    const Program& program = m_.runtime.program;
    if (rule.takes_over) notes_ += "takeover: " + Show(name) + " goes ahead of the engine's own\n";
    if (rule.exemption != kNone) {
      exemptions_ +=
          "  " + Show(name) + " is exempt from extra_variables: " + Show(rule.exemption) + "\n";
    }
    bool refuses = false;
    for (const uint32_t arity : program.Arities({rule.space}, name)) {
      const Function& function = *program.Find({rule.space}, name, arity);
      if (function.space == nullptr) continue;
      for (const Equation& equation : function.equations) refuses |= Extract(name, rule, equation);
    }
    refusing_ += refuses ? 1 : 0;
  }

  // Returns true if the equation can refuse.
  bool Extract(Term name, const Rule& rule, const Equation& equation) {
    const Term left = m_.runtime.store.Cons(name, equation.parameters);
    bool refuses = false;
    Terms rights;
    Terms bound = SlotsIn(left);
    absl::flat_hash_set<Term> computed;
    ForEachExpression(equation.body, [&](Term t) {
      refuses |= WordOf(m_, Head(t)) == "refuse";
      const Term right = WrittenExpansion(m_.runtime.symbols, t);
      if (right != kNone) {
        rights.push_back(right);
        return false;
      }
      ForEachElement(t, [&](Term part) { computed.insert(part); });
      return true;
    });
    const bool declines = refuses || Show(equation.body) == "(empty)";
    if (rights.empty() && !declines) rights.push_back(kNone);
    ++clauses_;
    for (Term right : rights) {
      Terms invented;
      for (const Term slot : right != kNone ? SlotsIn(right) : Terms()) {
        if (std::ranges::count(bound, slot) != 0) continue;
        computed.contains(slot) ? void(right = kNone) : invented.push_back(slot);
      }
      if (right == kNone) Doubt("computes its expansion", name);
      if (right != kNone && !invented.empty() && rule.exemption == kNone) {
        notes_ +=
            absl::StrCat("extra_variables: ", Show(name), " invents ", invented.size(), " in ",
                         Show(m_.runtime.store.List(std::array{sym::kEquals, left, right})), "\n");
        Doubt("has extra_variables", name);
      }
      rewrites_.push_back({left, right, clauses_, rule.bidirectional});
    }
    return refuses;
  }

  // The rules that the expansions of one can lead to.
  absl::flat_hash_set<Term> Successors(Term name) const {
    absl::flat_hash_set<Term> reached;
    for (Terms work{name}; !work.empty();) {
      const Term from = work.back();
      work.pop_back();
      for (const Rewrite& rewrite : rewrites_) {
        if (rewrite.name() != from) continue;
        ForEachExpression(rewrite.right, [&](Term t) {
          if (rules_.Has(Head(t)) && reached.insert(Head(t)).second) work.push_back(Head(t));
          return true;
        });
      }
    }
    return reached;
  }

  // Is every use of a rule that can lead back to this one smaller than its left side, whatever
  // the variables stand for? Rewrites that are priced lower a cost by their nature.
  bool Descends(const Rewrite& rewrite) const {
    const auto census = [](Term t) {
      std::map<Term, int> counts;  // Of each slot, and under kNone of all the nodes.
      ForEachExpression(t, [&](Term expression) {
        ForEachElement(expression, [&](Term part) {
          ++counts[kNone];
          if (IsSlot(part)) ++counts[part];
        });
        return true;
      });
      return counts;
    };
    std::map<Term, int> before = census(rewrite.left);
    bool descends = true;
    ForEachExpression(rewrite.right, [&](Term t) {
      if (!rules_.Has(Head(t)) || !Successors(Head(t)).contains(rewrite.name())) return true;
      if (rewrite.priced && rules_.Get(Head(t)).bidirectional) return true;
      std::map<Term, int> after = census(t);
      descends &=
          after[kNone] < before[kNone] &&
          std::ranges::all_of(after, [&](auto one) { return one.second <= before[one.first]; });
      // A rule among the arguments could make them larger first.
      ForEachExpression(Tail(t), [&](Term inner) { return descends &= !rules_.Has(Head(inner)); });
      return true;
    });
    return descends;
  }

  Term Replace(Term t, Term part, Term by) const {
    CheckStack();
    t = Deref(t);
    if (t == part) return by;
    Terms parts = PartsOf(t);
    for (Term& element : parts) element = Replace(element, part, by);
    return parts.empty() ? t : m_.List(parts);
  }

  // The normal form of a ground term, or kNone if it takes too long or a computed expansion.
  Term Normalize(Term t, int& fuel) const {
    CheckStack();
    t = Deref(t);
    if (!IsCons(t)) return t;
    if (--fuel < 0) return kNone;
    for (const Rewrite& rewrite : rewrites_) {
      SlotValues slots;
      if (!UnifyWithTemplate(m_, t, rewrite.left, slots)) continue;
      if (rewrite.right == kNone) return kNone;
      for (const Term slot : SlotsIn(rewrite.right)) {
        if (slots[slot] == kNone) slots[slot] = sym::kHole;
      }
      const Term next = Instantiate(m_, rewrite.right, slots);
      if (!rewrite.priced || rules_.Cost(next) < rules_.Cost(t)) return Normalize(next, fuel);
    }
    Terms parts = PartsOf(t);
    for (Term& part : parts) {
      if (part = Normalize(part, fuel); part == kNone) return kNone;
    }
    const Term inner = parts.empty() ? t : m_.List(parts);
    return Identical(m_, inner, t) ? t : Normalize(inner, fuel);
  }

  // Where the left side of one rewrite meets that of another, or a part of it.
  void Overlap(size_t outer_index, size_t inner_index) {
    const Rewrite& outer = rewrites_[outer_index];
    const Rewrite& inner = rewrites_[inner_index];
    SlotValues outer_slots;
    const Term whole = Instantiate(m_, outer.left, outer_slots);
    Terms places;
    ForEachExpression(whole, [&](Term t) {
      places.push_back(t);
      return true;
    });
    for (const Term place : places) {
      // The branches of one clause exclude each other, and a pair at the root is taken once.
      if (place == whole && outer.clause >= inner.clause) continue;
      SlotValues inner_slots;
      const uint64_t height = m_.trail_height;
      if (UnifyWithTemplate(m_, place, inner.left, inner_slots) && !IsCyclic(m_, whole)) {
        const bool known = outer.right != kNone && inner.right != kNone;
        const Term first = known ? Instantiate(m_, outer.right, outer_slots) : kNil;
        const Term second =
            known ? Replace(whole, place, Instantiate(m_, inner.right, inner_slots)) : kNil;
        NotePair(whole, known, first, second);
      }
      m_.Undo(height);
    }
  }

  void NotePair(Term peak, bool known, Term first, Term second) {
    VariableNumbers variables;
    m_.runtime.store.Intern(m_.List({peak, first, second}), variables);
    for (uint32_t i = 0; i < variables.size(); ++i)
      m_.Bind(variables[i], Word(m_, absl::StrCat("$_", i)));
    constexpr int kFuel = 2000;
    int fuel = kFuel;
    const Term one = known ? Normalize(first, fuel) : kNone;
    const Term other = known ? Normalize(second, fuel) : kNone;
    const bool settled = one != kNone && other != kNone;
    const bool joins = settled && Identical(m_, one, other);
    open_ += settled ? 0 : 1;
    divergent_ += settled && !joins ? 1 : 0;
    absl::StrAppend(
        &overlaps_, refusing_ != 0 || !settled ? "obligation: " : "overlap: ", Show(peak),
        known ? " gives " + Show(first) + " or " + Show(second) : " has a computed expansion",
        refusing_ != 0 || !settled ? "\n"
        : joins                    ? ", which join\n"
                                   : ", so the order of the rules decides\n");
  }

  Machine& m_;
  const Rules& rules_;
  std::vector<Rewrite> rewrites_;
  size_t clauses_ = 0;
  size_t refusing_ = 0;
  size_t divergent_ = 0;
  size_t open_ = 0;
  std::vector<std::string> doubts_;
  std::string notes_;
  std::string exemptions_;
  std::string overlaps_;
};

}  // namespace

std::string ReportOnRules(Machine& m, const Rules& rules) {
  try {
    return Report(m, rules).Run();
  } catch (const StackExhausted&) {
    return absl::StrCat("confluence: NOT DECIDED: ", std::string(StackExhausted::kMessage), "\n");
  }
}

}  // namespace mj
