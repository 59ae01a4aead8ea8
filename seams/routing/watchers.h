// Callbacks that hear of the atoms that are added to a space or removed from it.
#pragma once

#include "seams/routing/policies.h"

namespace mj {

struct AtomEvent {
  Space& space;
  Term atom;  // On the heap: a watcher that runs a query holds it with a Root.
  bool added;
  bool undoes;  // A transaction is taking back an earlier event.
};

// Every method needs the machine at a safepoint.
class Watchers {
 public:
  // It runs after the write, and returns false if it has raised. The others still run.
  using Watcher = std::function<bool(Machine&, const AtomEvent&)>;

  explicit Watchers(Policies& policies) : policies_(policies) {}

  // Watches one space, or every space if that is null. Returns zero after raising.
  HandlerId Add(Machine& m, Space* space, Watcher watcher);
  void Remove(HandlerId id);
  // Returns kTrue, or passes on the first error.
  Outcome Notify(Machine& m, Space& space, Term atom, bool added, bool undoes);

 private:
  struct Watching {
    HandlerId id;
    Space* space;
    Watcher watcher;
  };

  Policies& policies_;
  std::vector<Watching> watchers_;
  HandlerId last_id_ = 0;
};

}  // namespace mj
