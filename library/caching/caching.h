// What the three caches share: keys, when answers go stale, and the words for why a function cannot
// be cached.
#pragma once

#include "ir/analysis/facts.h"
#include "seams/contract/reflection.h"
#include "seams/seams.h"

namespace mj {

// One stored word for all the terms that are equal up to the names of their variables. The term
// is not cyclic.
Term VariantKey(Machine& m, Term term);

// The same for a call with this list of arguments. Restricted code may read less, and has state
// cells of its own, so it shares answers only with code under the same restrictions.
Term CallKey(Machine& m, Term arguments);

inline bool OnlyReads(const ir::Facts& facts) { return facts.effect <= Effect::kNondeterministic; }

// As InterceptingBody(), where QUESTION is the list that keys a call, and ANSWER runs the function.
// With `keys_expected`, an expected result flows into the function, and is the first part of the
// question. Otherwise it only sifts the answers.
Term CachingBody(Machine& m, const Interception& call, bool keys_expected, Term subject,
                 std::string_view text);

// Such as "`f` is writesState, because of `add-atom`".
std::string DescribeEffect(Machine& m, const Function& function, const ir::Facts& facts);

class Caching final : public Extension {
 public:
  explicit Caching(Seams& seams)
      : runtime(seams.runtime),
        frontend(seams.frontend),
        catalog(seams.catalog),
        router_(seams.router) {}

  // What a function may do. The machine is at a safepoint.
  ir::Facts FactsOf(Machine& m, Function& function) const {
    return frontend.translation.effects.Of(m, function.Plain(), {.runs_rules = true});
  }
  // The word in its `cache` row, or nothing.
  std::string_view PolicyOf(const Function& function) const {
    return catalog.Setting("cache", function.name);
  }
  // A number that changes whenever something that a function reads does. Nothing tells when the
  // data of a provider or an extension changes, so it then also changes with `outermost_call`.
  uint64_t StampOfReads(const ir::Facts& facts, uint64_t outermost_call) const;

  Runtime& runtime;
  Frontend& frontend;
  const Catalog& catalog;

  // Has the program asked for a cache of this function? It then gets no automatic one.
  Handlers<bool(const Function&)> is_requested;
  // Are there answers about that may yet change, as in a table that is still filling?
  Handlers<bool()> has_provisional_answers;

 private:
  const Router& router_;
};

void InstallAutomaticCaching(Seams& seams, Caching& caching);
void InstallMemo(Seams& seams, Caching& caching);

}  // namespace mj
