// All that a feature in library/ stands on. Its Install function is given this, adds its builtins,
// forms and handlers, and keeps references to the parts that it needs later. All of them live as
// long as the engine.
#pragma once

#include "frontend/translate/calls.h"
#include "frontend/translate/closures.h"
#include "runtime/builtins/builtins.h"
#include "seams/abi/host.h"
#include "seams/extension/ending.h"
#include "seams/extension/interception.h"
#include "seams/routing/forms.h"

namespace mj {

struct Seams {
  Seams(Frontend& front, const mj_api& api)
      : frontend(front), host(runtime.Add<abi::Host>(frontend, router, ending, api)) {}

  Frontend& frontend;
  Runtime& runtime = frontend.runtime;
  Program& program = runtime.program;         // For builtins.
  Forms& forms = frontend.translation.forms;  // For special forms.
  Catalog& catalog = runtime.Add<Catalog>(runtime, frontend.shipped);
  Router& router = runtime.Add<Router>(runtime, frontend, catalog);
  RoutedForms& routed_forms = runtime.Add<RoutedForms>(frontend, catalog, router);
  Ending& ending = runtime.Add<Ending>(frontend.sources);
  abi::Host& host;
};

}  // namespace mj
