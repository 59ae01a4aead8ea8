// All that can stand between `match` or `add-atom` and a space's own storage: providers, parents,
// hooks, watchers, declarations and transactions. Each part uses only those above it.
#pragma once

#include "frontend/driver/frontend.h"
#include "seams/routing/writer.h"

namespace mj {

class Router final : public Extension, public SpaceRouter {
 public:
  Router(Runtime& runtime, Frontend& frontend, Catalog& catalog);

  const Catalog& catalog() const { return catalog_; }
  bool Provides(Term name) override;
  void NoteCreated(Space& space) override;
  Outcome Open(Machine& m, Space& space, std::span<const Term> columns, bool whole) override {
    return reader.Open(m, space, columns, whole);
  }
  Outcome Add(Machine& m, Space& space, Term atom, Location where, bool library) override {
    return writer.Add(m, space, atom, where, library);
  }
  Outcome Remove(Machine& m, Space& space, Term pattern) override {
    return writer.Remove(m, space, pattern);
  }

  void Trace(Marker& marker) const override;
  void ForgetUnmarked(const Marker&) override { policies.ForgetUnmarked(); }

  Claims claims;
  Policies policies;
  Watchers watchers;
  Transactions transactions;
  Routes routes;
  Annotations annotations;
  SpaceReader reader;
  Admission admission;
  Reactions reactions;
  SpaceWriter writer;

 private:
  Catalog& catalog_;
};

}  // namespace mj
