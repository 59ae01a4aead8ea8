// How far a query of a space can be trusted, and how a provider would take it. Execution and
// `explain` both go by this.
#pragma once

#include "seams/routing/policies.h"

namespace mj {

enum class Trust : uint8_t { kRefuse, kInexact, kExact };

struct Advice {
  Trust trust = Trust::kExact;
  std::string reason;
};

struct Route {
  Term entry = kNone;  // The `handles` row, stored.
  Trust trust = Trust::kInexact;
  std::string_view origin;  // Who set `trust`.
  std::string reason;
  bool takes_limit = false;
  std::string_view on_error = "abort";
  std::string_view merge = "depth";
};

// An earlier step of a join may have made a pattern cyclic, which no extension could walk. This
// puts variables for the cyclic elements, and the engine unifies the candidates with the real
// pattern.
Term WithoutCycles(Machine& m, Term pattern);

class Routes {
 public:
  Routes(Runtime& runtime, const Catalog& catalog, Policies& policies)
      : runtime_(runtime), catalog_(catalog), policies_(policies) {}

  // These three return nothing after raising.
  std::optional<Route> Of(Machine& m, const Space& space, Term pattern) const;
  // The same for a query that is about to be made. It raises if the route refuses it.
  std::optional<Route> Use(Machine& m, const Space& space, Term pattern);
  // With no rows if the conjunction is left whole to the engine.
  std::optional<SpaceProvider::Join> PlanOf(Machine& m, const Space& space,
                                            std::span<const Term> patterns) const;

  // An advisor can only lower the trust in a route, and the most cautious wins.
  using Advisor = std::function<Advice(Machine&, const Space&, Term pattern)>;
  HandlerId AddAdvisor(Advisor advisor);
  void RemoveAdvisor(HandlerId id);

  // Between these two, a space that is an open world refuses every query. A provider's is one by
  // default.
  void BeginNegation(Machine& m);
  void EndNegation(Machine& m);
  bool IsNegatingOpenWorld(const Space& space) const;

 private:
  Runtime& runtime_;
  const Catalog& catalog_;
  Policies& policies_;
  Handlers<Advice(Machine&, const Space&, Term)> advisors_;
  std::vector<int64_t> negations_;  // The Machine::serial at which each began.
  HandlerId negation_handler_ = 0;
};

}  // namespace mj
