#include "frontend/translate/calls.h"
#include "library/typing/install.h"
#include "runtime/builtins/natives.h"
#include "runtime/execution/nested_query.h"

namespace mj {
namespace {

enum class Verdict : uint8_t { kDefer, kAccept, kRefuse };

class TypingRules final : public Extension {
 public:
  explicit TypingRules(Seams& seams)
      : shipped_(seams.frontend.shipped),
        program_(seams.program),
        check_(program_.Declare("__check-by-rules", 3)) {}

  Function* CheckerFor(Scope scope) const {
    return scope.space != nullptr && by_space_.contains(scope.space) ? &check_ : nullptr;
  }

  // (SPACE (NAME FAMILY ACTUAL EXPECTED OUTCOME))
  Outcome Add(Machine& m, const Term* args) {
    if (!m.at_safepoint) return m.Defer();
    if (IsCyclic(m, args[1])) return RaiseCyclic(m);
    const Terms parts = PartsOf(args[1]);
    if (!IsSymbol(parts[0])) return RaiseBadArgument(m, 1, "Symbol", parts[0]);
    const std::string_view family = WordOf(m, parts[1]);
    if (family != "ordinary" && family != "widening" && family != "metatype") {
      return RaiseDomainError(
          m, "typing_rule_family", parts[1],
          "needs the family `ordinary`, `widening` or `metatype`, not " + Quoted(m, parts[1]));
    }
    const std::optional<Verdict> verdict = VerdictOf(m, parts[4]);
    if (!verdict) {
      return RaiseDomainError(m, "typing_rule_outcome", parts[4],
                              "needs Accept, (Refuse REASON) or Defer, not " + Quoted(m, parts[4]));
    }
    std::vector<Rule>& rules = by_space_[&program_.SpaceNamed(args[0])];
    if (const auto same = std::ranges::find(rules, parts[0], &Rule::name); same != rules.end()) {
      if (Variant(m, Instantiate(m, same->written), args[1])) return kTrue;
      return m.Raise(Formal(m, "metta_duplicate_typing_rule", {parts[0]}),
                     "finds another rule named " + Quoted(m, parts[0]) + "; remove that first");
    }
    rules.push_back({parts[0], std::string(family), *verdict, m.runtime.store.Intern(args[1])});
    shipped_.LoadBuiltins("typing");
    program_.TouchAll();
    return kTrue;
  }

  // (SPACE NAME)
  Outcome Remove(Machine& m, const Term* args) {
    if (!IsSymbol(args[1])) return RaiseBadArgument(m, 1, "Symbol", args[1]);
    if (!m.at_safepoint) return m.Defer();
    const auto found = by_space_.find(&program_.SpaceNamed(args[0]));
    if (found == by_space_.end()) return kTrue;
    std::erase_if(found->second, [&](const Rule& rule) { return rule.name == args[1]; });
    if (found->second.empty()) by_space_.erase(found);
    program_.TouchAll();
    return kTrue;
  }

  // (SPACE TYPES METATYPES EXPECTED). A refusal closes only its own way of passing.
  Outcome Judge(Machine& m, const Term* args) {
    bool is_refused = false;
    bool may_pass = false;
    for (const auto& [family, types] : {std::pair{"ordinary", args[1]}, {"metatype", args[2]}}) {
      for (const Term actual : PartsOf(types)) {
        const Verdict verdict = Decide(m, args[0], family, actual, args[3]);
        if (verdict == Verdict::kAccept) return Word(m, "Accept");
        is_refused |= verdict == Verdict::kRefuse;
        may_pass |= verdict == Verdict::kDefer && Unifiable(m, actual, args[3]);
      }
    }
    return Word(m, is_refused && !may_pass ? "Refuse" : "Defer");
  }

  // (SPACE TYPES EXPECTED)
  Outcome Widens(Machine& m, const Term* args) {
    const auto widens = [&](Term actual) {
      return Decide(m, args[0], "widening", actual, args[2]) == Verdict::kAccept;
    };
    return std::ranges::any_of(PartsOf(args[1]), widens) ? kTrue : kFail;
  }

  void Trace(Marker& marker) const override {
    for (const auto& [space, rules] : by_space_) {
      for (const Rule& rule : rules) marker.Mark(rule.written);
    }
  }
  void ForgetUnmarked(const Marker&) override {
    absl::erase_if(by_space_, [](const auto& entry) { return !entry.first->marked; });
  }

 private:
  struct Rule {
    Term name;
    std::string family;
    Verdict verdict;
    Term written;
  };

  static std::optional<Verdict> VerdictOf(Machine& m, Term outcome) {
    Terms parts;
    if (IsForm(outcome, Word(m, "Refuse"), 2, parts)) return Verdict::kRefuse;
    if (WordOf(m, outcome) == "Accept") return Verdict::kAccept;
    return WordOf(m, outcome) == "Defer" ? std::optional(Verdict::kDefer) : std::nullopt;
  }

  // By the first rule that decides. Only one that accepts leaves its bindings.
  Verdict Decide(Machine& m, Term space, std::string_view family, Term actual,
                 Term expected) const {
    const auto found = by_space_.find(program_.FindSpace(space));
    if (found == by_space_.end()) return Verdict::kDefer;
    // A type that is still unknown is not made to fit.
    const auto fits = [&m](Term pattern, Term type) {
      return (IsVariable(pattern) || !IsVariable(Deref(type))) && Unify(m, pattern, type);
    };
    const uint64_t height = m.trail_height;
    for (const Rule& rule : found->second) {
      if (rule.family != family || rule.verdict == Verdict::kDefer) continue;
      const Terms parts = PartsOf(Instantiate(m, rule.written));
      const bool applies = fits(parts[2], actual) && fits(parts[3], expected);
      if (!applies || rule.verdict == Verdict::kRefuse) m.Undo(height);
      if (applies) return rule.verdict;
    }
    return Verdict::kDefer;
  }

  ShippedFiles& shipped_;
  Program& program_;
  Function& check_;
  absl::flat_hash_map<const Space*, std::vector<Rule>> by_space_;
};

}  // namespace

void InstallTyping(Seams& seams) {
  Program& program = seams.program;
  auto& rules = seams.runtime.Add<TypingRules>(seams);
  Function* add = &program.AddBuiltin({.spelling = "__add-typing-rule",
                                       .shown = "add-typing-rule!",
                                       .arity = 2,
                                       .run = Method<&TypingRules::Add>(rules),
                                       .result = Type::kBool,
                                       .effect = Effect::kWrites});
  Function* remove = &program.AddBuiltin({.spelling = "__remove-typing-rule",
                                          .shown = "remove-typing-rule!",
                                          .arity = 2,
                                          .run = Method<&TypingRules::Remove>(rules),
                                          .result = Type::kBool,
                                          .effect = Effect::kWrites});
  program.AddBuiltin({.spelling = "__typing-verdict",
                      .arity = 4,
                      .run = Method<&TypingRules::Judge>(rules),
                      .result = Type::kSymbol,
                      .reads = Reads::kProgram});
  program.AddBuiltin({.spelling = "__widens",
                      .arity = 3,
                      .run = Method<&TypingRules::Widens>(rules),
                      .result = Type::kBool,
                      .answers = Answers::kAtMostOne,
                      .reads = Reads::kProgram});
  seams.forms.Add(
      {.name = "add-typing-rule!", .arguments = 5, .translate = [add](Translator& t, Arguments a) {
         ir::Nodes parts;
         for (const Term part : a) parts.push_back(t.AsWritten(part));
         return Call(t, add, {t.OwnSpace(), t.arena.List(parts)});
       }});
  seams.forms.Add({.name = "remove-typing-rule!",
                   .arguments = 1,
                   .translate = [remove](Translator& t, Arguments a) {
                     return Call(t, remove, {t.OwnSpace(), t.AsWritten(a[0])});
                   }});
  seams.frontend.translation.hooks.checker_for = std::bind_front(&TypingRules::CheckerFor, &rules);
}

}  // namespace mj
