// The way of a write: permission, admission, the provider or the storage, and then the events.
#pragma once

#include "seams/routing/admission.h"
#include "seams/routing/reactions.h"

namespace mj {

// A method returns kTrue, or kUnwind after raising. The first three may defer, and the rest need
// the machine at a safepoint.
class SpaceWriter {
 public:
  SpaceWriter(Runtime& runtime, const Catalog& catalog, Policies& policies, Watchers& watchers,
              Transactions& transactions, SpaceReader& reader, Admission& admission,
              Reactions& reactions)
      : runtime_(runtime),
        catalog_(catalog),
        policies_(policies),
        watchers_(watchers),
        transactions_(transactions),
        reader_(reader),
        admission_(admission),
        reactions_(reactions) {}

  Outcome Add(Machine& m, Space& space, Term atom, Location where, bool library);
  // Finishes an add whose pre-add hook has answered `verdict`, or kFail.
  Outcome AddJudged(Machine& m, Space& space, Term atom, Outcome verdict);
  Outcome Remove(Machine& m, Space& space, Term pattern);

  // A list of atoms, in one call of the provider if that changes nothing else.
  Outcome AddAll(Machine& m, Space& space, Term atoms);
  // Removes one copy of an atom, or returns kFalse.
  Outcome RemoveOne(Machine& m, Space& space, Term atom);
  // Removes one copy of the first atom that unifies, or returns kFalse.
  Outcome Subtract(Machine& m, Space& space, Term pattern);
  Outcome Clear(Machine& m, Space& space);
  // Tells watchers and reactions of a change, such as one that a provider has heard of.
  Outcome Announce(Machine& m, Space& space, Term atom, bool added);
  // Compiles the equations and declarations that the provider has now, in place of earlier ones.
  Outcome LoadRules(Machine& m, Space& space);

 private:
  bool MayWrite(Machine& m, const Space& space, std::string_view operation) const;
  bool CheckRow(Machine& m, Term row, bool added);
  Outcome Store(Machine& m, Space& space, Term atom, Location where = {}, bool library = false);
  Outcome Discard(Machine& m, Space& space, Term pattern);
  Outcome Write(Machine& m, Space& space, Term atom, Location where = {}, bool library = false);
  Outcome Review(Machine& m, Space& space, Term atom);

  Runtime& runtime_;
  const Catalog& catalog_;
  Policies& policies_;
  Watchers& watchers_;
  Transactions& transactions_;
  SpaceReader& reader_;
  Admission& admission_;
  Reactions& reactions_;
};

}  // namespace mj
