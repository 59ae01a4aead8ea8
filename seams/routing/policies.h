// What stands between each space and its storage, worked out from the claims on it, its rows in
// &metta and its watchers. A space with none of these is not routed, and so pays nothing.
#pragma once

#include <absl/container/node_hash_map.h>

#include "seams/contract/catalog.h"
#include "seams/routing/claims.h"

namespace mj {

struct Policy {
  std::shared_ptr<SpaceProvider> provider;
  uint64_t claimed_at = 0;  // Rows up to this time are native ones that the provider hides.
  bool closed = false;      // Its provider has gone.
  Term pre_add = kNone;
  Term post_add = kNone;
  Terms admits;
  std::optional<int64_t> capacity;
  std::vector<Term> reactions;  // The `on` rows, in the order they fire.
  bool watched = false;
  bool only_judged = false;  // By a handler in &self, with nothing else to do at a write.
  bool consumed = false;     // A linear source has been read.
  std::vector<Term> kept_errors;
};

class Policies {
 public:
  Policies(Runtime& runtime, Catalog& catalog, Claims& claims);

  const Policy& Of(const Space& space) const;
  Policy& Edit(const Space& space) { return policies_[&space]; }
  // Grows whenever a policy may have changed.
  uint64_t version() const { return version_; }

  std::shared_ptr<SpaceProvider> ProviderOf(const Space& space) const { return Of(space).provider; }
  // Nothing for a provider that promises no events.
  std::optional<SpaceProvider::Delivery> DeliveryOf(const Space& space) const;
  // These two return false after raising, if the provider does not offer it.
  bool Requires(Machine& m, const Space& space, SpaceProvider::Ability ability) const;
  bool RequiresEvents(Machine& m, const Space& space) const;

  // The rest need the machine at a safepoint.
  void Refresh(Space& space);
  void RefreshAll();
  // A row has been added to &metta, or removed.
  void NoteRow(Machine& m, Term row, bool added);
  // Adds or removes a row of &metta that only the engine writes.
  void Reflect(Machine& m, Term row, bool present);
  // A null space stands for every space.
  void NoteWatcher(const Space* space, bool added);
  void SetRoutesAllReads(bool routes);
  bool routes_all_reads() const { return routes_all_reads_; }
  // Makes a space whose provider has gone a native one.
  void Reopen(Space& space);
  // Removes the equations and declarations that were compiled from a provider's atoms.
  void ForgetRules(Machine& m, Space& space);

  void Trace(Marker& marker) const;
  void ForgetUnmarked();

 private:
  void NoteClaimsChanged(Machine& m);

  Runtime& runtime_;
  Catalog& catalog_;
  const Claims& claims_;
  absl::node_hash_map<const Space*, Policy> policies_;
  std::vector<const Space*> watched_;  // Once for each watcher.
  bool routes_all_reads_ = false;
  uint64_t version_ = 0;
};

}  // namespace mj
