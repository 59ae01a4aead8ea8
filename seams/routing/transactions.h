// Transactions. Writes happen at once and are journalled, so the body reads its own.
//
// A provider keeps its own journal. Its transaction begins before the first read, so that no other
// process can change what the body has read before the body's writes are committed.
#pragma once

#include <absl/functional/function_ref.h>

#include "frontend/loader/loaded.h"
#include "seams/routing/watchers.h"

namespace mj {

class Transactions {
 public:
  Transactions(Runtime& runtime, Catalog& catalog, Policies& policies, Watchers& watchers,
               LoadedFiles& files)
      : runtime_(runtime),
        catalog_(catalog),
        policies_(policies),
        watchers_(watchers),
        files_(files) {}

  // Returns what `body` does, and undoes its writes if that is kFail or kUnwind. The machine is at
  // a safepoint.
  Outcome Run(Machine& m, absl::FunctionRef<Outcome()> body);
  // The same for writes to one space, which are simply made if its provider cannot undo them.
  Outcome RunIfAble(Machine& m, Space& space, absl::FunctionRef<Outcome()> body);
  bool IsOpen() const { return depth_ != 0; }

  // The journal. These are for while one is open.
  void NoteWrite(Space& space, const Space::Removed& row, bool added) {
    written_.push_back({&space, row, added});
  }
  void NoteEvent(Space& space, Term atom, bool added) {
    announced_.push_back({&space, runtime_.store.Intern(atom), added});
  }
  // These bring a provider into the open transaction, if any. They return false after raising.
  bool EnlistReader(Machine& m, const Space& space);
  bool EnlistWriter(Machine& m, Space& space);

  void Trace(Marker& marker) const;

 private:
  struct Written {
    Space* space;
    Space::Removed row;
    bool added;
  };

  struct Announced {
    Space* space;
    Term atom;
    bool added;
  };

  // A provider's part in the running transaction.
  struct Enlisted {
    const Space* space;  // The one for which it was begun.
    std::shared_ptr<SpaceProvider> provider;
    std::vector<Space*> written;
  };

  // Null after raising.
  Enlisted* Enlist(Machine& m, const Space& space);
  bool JoinsTransactions(const Space& space) const;
  // Takes from `providers` those that have committed.
  Outcome Commit(Machine& m, std::vector<Enlisted>& providers);
  void Undo(Machine& m, size_t written, size_t announced);

  Runtime& runtime_;
  Catalog& catalog_;
  Policies& policies_;
  Watchers& watchers_;
  LoadedFiles& files_;
  int depth_ = 0;
  std::vector<Written> written_;
  std::vector<Announced> announced_;
  std::vector<Enlisted> enlisted_;
  size_t delegated_writes_ = 0;
  const Space* last_delegated_ = nullptr;
  const Space* doomed_by_ =
      nullptr;  // Its provider has writes of an inner transaction that failed.
};

}  // namespace mj
