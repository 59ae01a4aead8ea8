#include "seams/routing/router.h"

namespace mj {

Router::Router(Runtime& runtime, Frontend& frontend, Catalog& catalog)
    : claims(runtime),
      policies(runtime, catalog, claims),
      watchers(policies),
      transactions(runtime, catalog, policies, watchers, frontend.loader.loaded),
      routes(runtime, catalog, policies),
      annotations(runtime.program, catalog, frontend.shipped),
      reader(runtime, catalog, frontend.translation.effects, policies, routes, transactions,
             annotations),
      admission(runtime, policies, reader),
      reactions(runtime, policies, transactions),
      writer(runtime, catalog, policies, watchers, transactions, reader, admission, reactions),
      catalog_(catalog) {
  runtime.program.router = this;
}

bool Router::Provides(Term name) {
  return name == sym::kMetta || claims.On(name) != nullptr ||
         (IsSymbol(name) && policies.routes_all_reads());
}

void Router::NoteCreated(Space& space) {
  if (space.name() == sym::kMetta) catalog_.LoadPresets(space);
  policies.Refresh(space);
}

void Router::Trace(Marker& marker) const {
  policies.Trace(marker);
  transactions.Trace(marker);
}

}  // namespace mj
