// The Prolog terms that a lane keeps from call to call, so that a large term is copied only once.
//
// A twin is the Prolog form of a MeTTa term. When (put_assoc k $table v) passes its table, the twin
// is passed. In the result, the subtrees that Prolog has not touched are twins too, and become the
// MeTTa terms that they stand for. So only the new path is converted in either direction, and
// MeTTa's terms stay ordinary expressions.
//
// Twins lie on Prolog's global stack, below the mark that nb_linkval/2 sets, which keeps them from
// backtracking. They are built from their parts up, so they hold no binding that could be undone.
//
// They keep no MeTTa term alive, and know it only by its address. So they are dropped after each
// collection that may have moved or freed it, and copying the living ones again costs about what
// that collection did. A term from Prolog without variables is stored, where only a full collection
// reaches it. One with variables, such as a red-black tree, stays on the heap, young and then old.
// Its twin serves while those variables are unbound, and one query at a time.
#pragma once

#include "twin_table.h"

namespace plugin::prolog {

class Visit;

// All methods need the lane attached.
class Twins {
 public:
  // A part that takes fewer steps than this to convert is not worth remembering.
  static constexpr size_t kLeastSteps = 16;
  static constexpr size_t kBytesPerStep = 24;  // A list cell on Prolog's stack.

  void MakeReferences();
  // Before each conversion.
  void DropOutdated(Visit& visit);
  void Drop();

  const Twin* Of(mj_term original, mj_age age) { return GenerationOf(age).table.Of(original); }
  const Twin* At(term_t term);

  // Preserve() or Drop() must follow before the newest frame is discarded.
  void Add(Twin twin, mj_age age, term_t term, size_t steps);
  void Preserve(Visit& visit);

  // Prolog is about to overwrite an argument of this term, as setarg/3 does.
  void NoteAssignment(term_t target);

 private:
  struct Generation {
    void Drop();

    TwinTable table;
    std::optional<Epoch> epoch;  // Nothing from when it is dropped until the next conversion.
    size_t steps = 0;
  };

  Generation& GenerationOf(mj_age age) { return age == MJ_YOUNG ? young_ : old_; }
  void Restart(Generation& generation, Epoch epoch);

  Generation young_;  // These hold old twins, and so cannot outlast them.
  Generation old_;
  bool has_new_terms_ = false;
};

}  // namespace plugin::prolog
