#include "frontend/translate/context.h"

namespace mj {

TranslationContext::TranslationContext(Runtime& runtime, ShippedFiles& shipped)
    : forms(runtime),
      rules(runtime.program, forms),
      modifiers(runtime.program, shipped),
      anonymous(runtime),
      evals(*runtime.New<EvalCache>(rules, forms, hooks)) {}

void TranslationContext::Trace(Marker& marker) const {
  marker.Mark(&evals);
  marker.Mark(hooks.expanders);
  rules.Trace(marker);
  modifiers.Trace(marker);
}

void TranslationContext::ForgetUnmarked() {
  effects.Forget();
  evals.ForgetUnmarked();
  anonymous.ForgetUnmarked();
}

}  // namespace mj
