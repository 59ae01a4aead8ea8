#include "seams/routing/routes.h"

#include <numeric>

namespace mj {

using Ability = SpaceProvider::Ability;

Term WithoutCycles(Machine& m, Term pattern) {
  if (!IsCyclic(m, pattern)) return Deref(pattern);
  Terms parts = PartsOf(pattern);
  for (Term& part : parts) {
    if (IsCyclic(m, part)) part = m.NewVariable();
  }
  return parts.empty() ? m.NewVariable() : m.List(parts);
}

HandlerId Routes::AddAdvisor(Advisor advisor) {
  const HandlerId id = advisors_.Add(std::move(advisor));
  policies_.SetRoutesAllReads(!advisors_.empty());
  return id;
}

void Routes::RemoveAdvisor(HandlerId id) {
  advisors_.Remove(id);
  policies_.SetRoutesAllReads(!advisors_.empty());
}

std::optional<Route> Routes::Of(Machine& m, const Space& space, Term pattern) const {
  const Outcome entry = catalog_.Route(m, "handles", space, pattern);
  if (entry == kUnwind) return std::nullopt;
  Route route{.entry = *entry, .origin = "default"};
  for (const auto& [head, setting] :
       {std::pair{"on-error", &route.on_error}, {"merge", &route.merge}}) {
    const Outcome row = catalog_.Route(m, head, space, pattern);
    if (row == kUnwind) return std::nullopt;
    if (row != kNone) *setting = WordOf(m, PartsOf(*row).back());
  }

  const std::shared_ptr<SpaceProvider> provider = policies_.ProviderOf(space);
  const bool matches = provider != nullptr && provider->Can(space.name(), Ability::kMatch);
  if (const Terms entry = PartsOf(route.entry); entry.size() > 3) {
    const std::string_view fidelity = WordOf(m, entry[3]);
    route.origin = "declared";
    route.trust = fidelity == "Exact"    ? Trust::kExact
                  : fidelity == "Refuse" ? Trust::kRefuse
                                         : Trust::kInexact;
    if (fidelity == "Refuse") route.reason = "&metta has " + Quoted(m, route.entry);
  } else if (matches) {
    route.origin = "provider";
    if (!IsCyclic(m, pattern) && provider->IsExact(m, space.name(), pattern)) {
      route.trust = Trust::kExact;
    }
  }
  const auto demote = [&route](std::string_view origin, Advice advice) {
    if (advice.trust >= route.trust) return;
    route.trust = advice.trust;
    route.origin = origin;
    route.reason = std::move(advice.reason);
  };
  if (policies_.Of(space).consumed) {
    demote("source", {Trust::kRefuse, "it is a linear source, and has been read"});
  }
  if (IsNegatingOpenWorld(space)) {
    demote("context",
           {Trust::kRefuse, "`not-provable` cannot consult it unless &metta has (context " +
                                std::string(WordOf(m, space.name())) + " closed-world)"});
  }
  advisors_.Any([&](const auto& advisor) {
    demote("advisor", advisor.run(m, space, WithoutCycles(m, pattern)));
    return false;
  });
  route.takes_limit = matches && route.trust == Trust::kExact;
  return route;
}

std::optional<Route> Routes::Use(Machine& m, const Space& space, Term pattern) {
  std::optional<Route> route = Of(m, space, pattern);
  if (route && route->trust == Trust::kRefuse) {
    Refuse(m, "metta_route_refused", {space.name(), pattern, m.String(route->reason)},
           Quoted(m, space.name()) + " refuses the query " + Quoted(m, pattern) + ": " +
               route->reason);
    return std::nullopt;
  }
  if (route && catalog_.Setting("source", space) == "linear") policies_.Edit(space).consumed = true;
  // Lacking the means is the engine's refusal, which no `on-error` row hides.
  const bool enumerates =
      space.foreign && policies_.ProviderOf(space)->Can(space.name(), Ability::kEnumerate);
  if (route && space.foreign && !enumerates && !policies_.Requires(m, space, Ability::kMatch))
    route.reset();
  return route;
}

std::optional<SpaceProvider::Join> Routes::PlanOf(Machine& m, const Space& space,
                                                  std::span<const Term> patterns) const {
  SpaceProvider::Join split{.rest = std::vector<size_t>(patterns.size())};
  std::iota(split.rest.begin(), split.rest.end(), 0);
  const std::shared_ptr<SpaceProvider> provider = policies_.ProviderOf(space);
  if (provider == nullptr || !provider->Can(space.name(), Ability::kPlan)) return split;
  for (const Term pattern : patterns) {
    // A provider would take a conjunction within this one for the pattern of an atom.
    if (IsCons(Deref(pattern)) && Deref(Head(Deref(pattern))) == sym::kComma) return split;
    const std::optional<Route> route = Of(m, space, pattern);
    if (!route) return std::nullopt;
    // A claim is trusted as exact, so a route that is in doubt is taken one pattern at a time.
    if (route->trust == Trust::kRefuse || route->origin == "advisor") return split;
  }
  std::optional<SpaceProvider::Join> join = provider->Plan(m, space.name(), patterns);
  if (!join) return split;
  std::vector<size_t> all = join->claimed;
  all.insert(all.end(), join->rest.begin(), join->rest.end());
  std::ranges::sort(all);
  if (all == split.rest && join->claimed.empty()) return split;
  if (all == split.rest && join->rows != nullptr) return join;
  Refuse(m, "metta_bad_plan", {space.name(), m.List(patterns)},
         "the provider of " + Quoted(m, space.name()) + " has planned " +
             Quoted(m, m.List(patterns)) +
             " wrongly: each pattern must be either claimed or left, and a claim needs rows");
  return std::nullopt;
}

bool Routes::IsNegatingOpenWorld(const Space& space) const {
  if (negations_.empty()) return false;
  const std::string_view world = catalog_.Setting("context", space);
  return space.foreign ? world != "closed-world" : world == "open-world";
}

void Routes::BeginNegation(Machine& m) {
  if (negation_handler_ == 0) {
    negation_handler_ = runtime_.hooks.unwound.Add([this](int64_t serial) {
      while (!negations_.empty() && negations_.back() >= serial) {
        negations_.pop_back();
        runtime_.running->EndAtomic();
      }
    });
  }
  // The list is the engine's, so no other thread may read meanwhile.
  m.BeginAtomic();
  negations_.push_back(VariableSerial(m.NewVariable()));
}

void Routes::EndNegation(Machine& m) {
  negations_.pop_back();
  m.EndAtomic();
}

}  // namespace mj
