// Twins that are dropped together, found by their MeTTa term or by their place in Prolog.
#pragma once

#include <deque>

#include "session.h"

namespace plugin::prolog {

struct Twin {
  // A compound's place on Prolog's global stack. A newer term has a higher one.
  using Address = PL_atomic_t;
  struct Variable {
    mj_term term;
    uint64_t id;
  };

  mj_term original;
  std::vector<Variable> variables;
  Address address = 0;  // Good until Prolog next allocates.
};

// The Prolog terms are in a list, which keeps them from Prolog's collector. All methods need the
// lane attached.
class TwinTable {
 public:
  // Before the lane's first frame, so that the references last as long as the lane.
  void MakeReferences();
  // Empties it. Start() must come before the next twin's first part is built.
  void Clear();
  void Start();

  const Twin* Of(mj_term original);
  const Twin* At(term_t term);
  void Add(Twin twin, term_t term);
  // Could this compound be a twin, or a part of one?
  bool MayHold(term_t compound) const;

 private:
  void FollowCollector();

  term_t list_ = 0;    // Newest first.
  term_t bottom_ = 0;  // The end of that list: a compound that is older than all their parts.
  term_t rest_ = 0;    // These two walk the list.
  term_t element_ = 0;
  Twin::Address list_address_ = 0;
  std::deque<Twin> twins_;  // Oldest first.
  std::unordered_map<mj_term, const Twin*> by_original_;
  std::unordered_map<Twin::Address, const Twin*> by_address_;
};

}  // namespace plugin::prolog
