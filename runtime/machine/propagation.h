// One round of waking relations, which ends when none has more to say or one fails.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "runtime/machine/constraints.h"
#include "runtime/terms/lists.h"

namespace mj {

enum class Progress : uint8_t { kFails, kWaits, kHolds };

class Propagation {
 public:
  // It follows up the bindings from this height of the trail on.
  Propagation(Machine& machine, uint64_t height);

  // Each returns false, perhaps with bindings, if the relations cannot hold.
  bool Post(Relation relation, Term a, Term b, Term result);
  bool Run();
  bool Narrow(Term part, const Domain& to);

  Domain DomainOf(Term part) const;

  Machine& m;

 private:
  Term Constrained(Term variable);
  void AddWaiter(Term part, Term relation);
  bool WakeBound(Term variable);
  bool Wake(Term variable, bool is_bound);

  uint64_t height_;
  int64_t since_;  // Older relations and domains are set aside.
  Terms narrowed_;
  absl::flat_hash_map<Term, uint32_t> narrowings_;
};

// relation_steps.cc. Does what a relation can with what is known. `changed` is the value of the
// part that has just been bound, or kNone.
Progress Step(Propagation& round, Relation relation, Term a, Term b, Term result, Term changed);

}  // namespace mj
