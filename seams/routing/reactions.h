// The `on` rows of &metta: writes that follow the addition of an atom that fits a pattern.
#pragma once

#include "seams/routing/transactions.h"

namespace mj {

// Is it (insert SPACE ATOM), (retract SPACE ATOM) or (revise SPACE OLD NEW)?
bool IsReaction(Machine& m, Term operation);

class Reactions {
 public:
  Reactions(Runtime& runtime, const Policies& policies, Transactions& transactions)
      : runtime_(runtime), policies_(policies), transactions_(transactions) {}

  // The atom has been added, and the machine is at a safepoint. Returns kTrue, or kUnwind after
  // raising.
  Outcome Fire(Machine& m, Space& space, Term atom);

 private:
  Runtime& runtime_;
  const Policies& policies_;
  Transactions& transactions_;
  int cascade_ = 0;  // The depth of reactions to reactions.
};

}  // namespace mj
