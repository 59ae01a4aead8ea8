// The way of a read: the route that the declarations give it, then providers and parents.
#pragma once

#include "frontend/translate/effect_analysis.h"
#include "seams/routing/annotations.h"
#include "seams/routing/routes.h"
#include "seams/routing/transactions.h"

namespace mj {

// A method that returns a Term returns kUnwind after raising.
class SpaceReader {
 public:
  SpaceReader(Runtime& runtime, const Catalog& catalog, EffectAnalysis& effects, Policies& policies,
              Routes& routes, Transactions& transactions, const Annotations& annotations)
      : runtime_(runtime),
        catalog_(catalog),
        effects_(effects),
        policies_(policies),
        routes_(routes),
        transactions_(transactions),
        annotations_(annotations) {}

  // As SpaceRouter::Open().
  Outcome Open(Machine& m, Space& space, std::span<const Term> columns, bool whole);
  // A cursor for a whole query of a provider. Each answer is the list of patterns left to match.
  Outcome OpenQuery(Machine& m, Space& space, Term query, std::optional<size_t> limit, bool ranked);
  // The list of the space's own atoms that unify with a pattern, whatever is declared of it.
  // A provider is read no further than for the first `enough`. At a safepoint it may run code.
  Outcome Stored(Machine& m, Space& space, Term pattern, size_t enough = SIZE_MAX);
  // The list of failures that an `on-error` row has kept since this was last asked.
  Term TakeKeptErrors(Machine& m, const Space& space);

 private:
  class Stream;

  std::unique_ptr<Candidates> Ask(Machine& m, const Space& space, Term pattern,
                                  std::optional<size_t> limit);
  Stream& NewStream(Machine& m, const Space& space, Term pattern, std::string_view on_error,
                    std::optional<std::unique_ptr<Candidates>> candidates);
  // The candidates of a space and its parents. Returns false after raising.
  bool ReadChain(Machine& m, Space& space, Term pattern, std::vector<Annotated>& all);

  Runtime& runtime_;
  const Catalog& catalog_;
  EffectAnalysis& effects_;
  Policies& policies_;
  Routes& routes_;
  Transactions& transactions_;
  const Annotations& annotations_;
};

}  // namespace mj
