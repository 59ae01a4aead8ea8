#include "twins.h"

#include <utility>

#include "query.h"

namespace plugin::prolog {
namespace {

// The rest of Prolog's stack limit is for the program.
size_t MostBytes() {
  static const atom_t kStackLimit = PL_new_atom("stack_limit");
  int64_t limit = 0;
  Check(PL_current_prolog_flag(kStackLimit, PL_INTEGER, &limit));
  return limit / 4;
}

}  // namespace

void Twins::Generation::Drop() {
  table.Clear();
  epoch.reset();
  steps = 0;
}

void Twins::MakeReferences() {
  young_.table.MakeReferences();
  old_.table.MakeReferences();
}

void Twins::Restart(Generation& generation, Epoch epoch) {
  if (generation.epoch == epoch) return;
  generation.Drop();
  generation.table.Start();
  generation.epoch = epoch;
  has_new_terms_ = true;
}

void Twins::DropOutdated(Visit& visit) {
  Epoch epoch = visit.session->epoch;
  try {
    Restart(old_, epoch);
    epoch.collections = mj->collections(visit.machine, MJ_YOUNG);
    Restart(young_, epoch);
  } catch (...) {
    Drop();
    throw;
  }
  Preserve(visit);
}

void Twins::Drop() {
  young_.Drop();
  old_.Drop();
}

const Twin* Twins::At(term_t term) {
  const Twin* young = young_.table.At(term);
  return young != nullptr ? young : old_.table.At(term);
}

void Twins::Add(Twin twin, mj_age age, term_t term, size_t steps) {
  Generation& generation = GenerationOf(age);
  if (!generation.epoch) return;
  has_new_terms_ = true;
  generation.table.Add(std::move(twin), term);
  generation.steps += steps;
}

void Twins::Preserve(Visit& visit) {
  if (!std::exchange(has_new_terms_, false)) return;
  static const predicate_t kPreserve = Own("preserve_global_stack", 0);
  try {
    if ((young_.steps + old_.steps) * kBytesPerStep > MostBytes()) return Drop();
    Check(Succeeds(visit, kPreserve, {}));
  } catch (...) {
    Drop();
    throw;
  }
}

void Twins::NoteAssignment(term_t target) {
  if (PL_is_compound(target) && (young_.table.MayHold(target) || old_.table.MayHold(target)))
    Drop();
}

}  // namespace plugin::prolog
