// The conformance kit: it asks a provider the same thing in two ways, and compares.
//
// Enumeration is taken as the truth. Patterns are made from the atoms, by opening positions,
// repeating a variable and putting in a value that no atom has.

#include <absl/cleanup/cleanup.h>

#include "library/conformance/install.h"

namespace mj {
namespace {

using Ability = SpaceProvider::Ability;
using Atoms = std::vector<Term>;

// Nothing may be collected while it runs. A method returns false after raising.
class Examination {
 public:
  Examination(Machine& m, Term space, SpaceProvider& provider)
      : m_(m), space_(space), provider_(provider) {}

  Outcome Run(const Terms& samples) {
    if (!Can(Ability::kMatch) && !Can(Ability::kEnumerate)) {
      Fail("capabilities", "it offers neither `match` nor `enumerate`");
      return kUnwind;
    }
    Pass("capabilities");
    if (!samples.empty() && !(Can(Ability::kAdd) && Can(Ability::kRemove))) {
      Fail("add", "samples need both `add` and `remove`");
      return kUnwind;
    }
    Atoms before;
    if (!All(before)) return kUnwind;
    Atoms expected = before;
    bool fine = Adds(samples, expected) && Reads(expected);
    const Error error = m_.error;
    const Term formal = m_.value;
    for (size_t i = before.size(); i < expected.size(); ++i) {
      const Outcome outcome = provider_.Remove(m_, space_, expected[i]);
      if (fine && outcome != kTrue) {
        if (outcome != kUnwind) Fail("remove", "it cannot find " + Quoted(m_, expected[i]));
        return kUnwind;
      }
    }
    if (!fine) {
      m_.error = error;
      m_.value = formal;
      return m_.RaiseAgain();
    }
    if (!samples.empty())
      fine = Holds("remove", before) && Pass("remove") && Undoes(samples, before);
    return fine ? m_.List(report_) : kUnwind;
  }

 private:
  static constexpr size_t kMostProbed = 24;
  static constexpr size_t kMostJoined = 6;

  bool Can(Ability ability) const { return provider_.Can(space_, ability); }
  bool Pass(const char* check) {
    report_.push_back(m_.String(absl::StrCat(check, ": ok")));
    return true;
  }
  bool Fail(const char* check, const std::string& why) {
    Refuse(m_, "metta_provider_nonconforming", {space_, Word(m_, check)},
           "the provider of " + Quoted(m_, space_) + " fails the check `" + check + "`: " + why);
    return false;
  }
  bool Did(const char* check, Outcome outcome) {
    return outcome == kFail ? Fail(check, "the write failed") : outcome != kUnwind;
  }

  bool Drain(std::unique_ptr<Candidates> candidates, Atoms& atoms) {
    if (candidates == nullptr) return false;
    Outcome atom = kFail;
    while (!IsStatus(atom = candidates->Next(m_))) atoms.push_back(*atom);
    return atom != kUnwind;
  }
  bool All(Atoms& atoms) {
    return Drain(Can(Ability::kEnumerate) ? provider_.Enumerate(m_, space_)
                                          : provider_.Match(m_, space_, m_.NewVariable(), {}),
                 atoms);
  }
  Atoms Unifying(Term pattern, Atoms atoms) {
    std::erase_if(atoms, [&](Term atom) { return !Unifiable(m_, pattern, atom); });
    return atoms;
  }

  // Compares as multisets, up to the names of variables.
  bool Same(const char* check, const std::string& query, const Atoms& expected, const Atoms& got) {
    absl::flat_hash_map<std::string, int> surplus;
    for (const Term atom : got) ++surplus[Print(m_.runtime.symbols, atom)];
    for (const Term atom : expected) --surplus[Print(m_.runtime.symbols, atom)];
    for (const Atoms* atoms : {&expected, &got}) {
      for (const Term atom : *atoms) {
        const int count = surplus[Print(m_.runtime.symbols, atom)];
        if (count == 0) continue;
        return Fail(check, query + (count < 0 ? " misses " : " has an extra ") + Quoted(m_, atom));
      }
    }
    return true;
  }
  bool Holds(const char* check, const Atoms& expected) {
    Atoms got;
    return All(got) && Same(check, "the space", expected, got);
  }

  bool Adds(const Terms& samples, Atoms& expected) {
    if (samples.empty()) return true;
    // The first goes alone, and the others in a batch if it takes one.
    const size_t alone = Can(Ability::kAddMany) ? 1 : samples.size();
    for (size_t i = 0; i < alone; ++i) {
      if (!Did("add", provider_.Add(m_, space_, samples[i]))) return false;
      expected.push_back(Copy(m_, samples[i]));
    }
    const auto batch = std::span(samples).subspan(alone);
    if (!batch.empty() && !Did("add", provider_.AddMany(m_, space_, batch))) return false;
    for (const Term atom : batch) expected.push_back(Copy(m_, atom));
    return Holds("add", expected) && Pass("add");
  }

  bool Undoes(const Terms& samples, const Atoms& before) {
    if (!Can(Ability::kTransactions)) return true;
    if (!Did("rollback", provider_.Begin(m_, space_))) return false;
    const bool added = Did("rollback", provider_.Add(m_, space_, samples[0]));
    const Error error = m_.error;
    provider_.Rollback(m_, space_);
    if (!added) {
      m_.error = error;
      return false;
    }
    return Holds("rollback", before) && Pass("rollback");
  }

  // An atom with new variables in all but its head.
  Terms Opened(Term atom) {
    Terms parts = PartsOf(Copy(m_, atom));
    for (size_t i = 1; i < parts.size(); ++i) parts[i] = m_.NewVariable();
    return parts;
  }

  Atoms PatternsFrom(Term atom) {
    Atoms patterns{Copy(m_, atom), m_.NewVariable()};
    const Terms parts = PartsOf(Copy(m_, atom));
    const auto with = [&](Terms base, size_t i, Term part) {
      base[i] = part;
      patterns.push_back(m_.List(base));
    };
    for (size_t i = 0; i < parts.size(); ++i) {
      const Terms open = Opened(atom);
      with(parts, i, m_.NewVariable());
      with(parts, i, Word(m_, "absent-from-every-atom"));
      with(open, i, parts[i]);
      if (i > 1) with(open, i, open[i - 1]);
      if (IsCons(parts[i])) with(open, i, m_.List(Opened(parts[i])));
    }
    return patterns;
  }

  bool Matches(Term pattern, const Atoms& all) {
    const Atoms expected = Unifying(pattern, all);
    const std::string query = "matching " + Quoted(m_, pattern);
    Atoms got;
    if (!Drain(provider_.Match(m_, space_, pattern, {}), got)) return false;
    if (!Same("match", query, expected, Unifying(pattern, got))) return false;
    if (!provider_.IsExact(m_, space_, pattern)) return true;
    if (!Same("exactness", query + ", which it calls exact,", expected, got)) return false;
    for (const size_t limit : {1, 2}) {
      got.clear();
      if (!Drain(provider_.Match(m_, space_, pattern, limit), got)) return false;
      if (Unifying(pattern, got).size() < std::min(limit, expected.size())) {
        return Fail("exactness", absl::StrCat(query, " gives too few under a limit of ", limit));
      }
    }
    return true;
  }

  bool Joins(const Terms& patterns, const Atoms& all) {
    std::optional<SpaceProvider::Join> join = provider_.Plan(m_, space_, patterns);
    if (!join) return true;
    const std::string query = "joining " + Quoted(m_, m_.List(patterns));
    Atoms split;
    for (const auto* part : {&join->claimed, &join->rest}) {
      for (const size_t position : *part) split.push_back(Int(static_cast<int64_t>(position)));
    }
    if (!Same("join", "the plan for " + query, {Int(0), Int(1)}, split)) return false;
    if (join->claimed.empty()) return true;
    if (join->rows == nullptr) return Fail("join", query + " has no rows");
    const Term first = patterns[join->claimed[0]];
    const Term second = patterns[join->claimed.back()];
    const bool both = join->claimed.size() == 2;
    const Term claimed = both ? m_.List({first, second}) : m_.List({first});
    Atoms expected;
    const Atoms seconds = Unifying(second, all);
    for (const Term a : Unifying(first, all)) {
      if (!both) expected.push_back(m_.List({a}));
      for (size_t i = 0; both && i < seconds.size(); ++i) {
        const Term row = m_.List({a, Copy(m_, seconds[i])});
        if (Unifiable(m_, claimed, row)) expected.push_back(row);
      }
    }
    Atoms got;
    return Drain(std::move(join->rows), got) && Same("join", query, expected, got);
  }

  bool Reads(const Atoms& all) {
    if (all.empty()) return Fail("match", "the space is empty; add atoms, or give samples");
    // The newest, which include the samples.
    const auto probed = std::span(all).last(std::min(all.size(), kMostProbed));
    if (Can(Ability::kMatch)) {
      for (const Term atom : probed) {
        for (const Term pattern : PatternsFrom(atom)) {
          if (!Matches(pattern, all)) return false;
        }
      }
      Pass("match");
      Pass("exactness");
    }
    if (!Can(Ability::kPlan)) return true;
    const auto joined = probed.last(std::min(probed.size(), kMostJoined));
    for (const Term a : joined) {
      for (const Term b : joined) {
        const Terms left = Opened(a);
        Terms right = Opened(b);
        if (left.size() < 2 || right.size() < 2) continue;
        right[1] = left.back();
        if (!Joins({m_.List(left), m_.List(right)}, all) ||
            !Joins({Copy(m_, a), m_.List(Opened(b))}, all)) {
          return false;
        }
      }
    }
    return Pass("join");
  }

  Machine& m_;
  Term space_;
  SpaceProvider& provider_;
  Terms report_;
};

Outcome CheckProvider(Router& router, Machine& m, const Term* args) {
  if (!m.at_safepoint) return m.Defer();
  if (!IsList(args[1]) || IsCyclic(m, args[1]))
    return RaiseBadArgument(m, 2, "Expression", args[1]);
  const Terms samples = PartsOf(args[1]);
  const Space* space = SpaceArgument(m, args[0]);
  if (space == nullptr) return kUnwind;
  const std::shared_ptr<SpaceProvider> provider = router.policies.ProviderOf(*space);
  if (provider != nullptr) {
    bool& postpones = m.runtime.postpones_collection;
    const absl::Cleanup resume = [&postpones, before = std::exchange(postpones, true)] {
      postpones = before;
    };
    return Examination(m, space->name(), *provider).Run(samples);
  }
  return m.Raise(Formal(m, "existence_error", {Word(m, "provider"), space->name()}),
                 "finds no provider for " + Quoted(m, space->name()));
}

}  // namespace

void InstallConformance(Seams& seams) {
  seams.program.AddBuiltin({.spelling = "__check-provider",
                            .shown = "check-space-provider",
                            .arity = 2,
                            .run = Method<CheckProvider>(seams.router),
                            .result = Type::kExpression,
                            .effect = Effect::kIo,
                            .needs = Capability::kProcess});
}

}  // namespace mj
