// What all the translations of one engine share.
#pragma once

#include "frontend/reader/shipped.h"
#include "frontend/translate/anonymous.h"
#include "frontend/translate/effect_analysis.h"
#include "frontend/translate/eval.h"
#include "frontend/translate/forms.h"
#include "frontend/translate/hooks.h"
#include "frontend/translate/modifiers.h"
#include "frontend/translate/rules.h"

namespace mj {

struct TranslationContext {
  TranslationContext(Runtime& runtime, ShippedFiles& shipped);

  void Trace(Marker& marker) const;
  void ForgetUnmarked();

  TranslationHooks hooks;
  Forms forms;
  Rules rules;
  PatternModifiers modifiers;
  AnonymousFunctions anonymous;
  EvalCache& evals;
  EffectAnalysis effects{*this};
  // The row that describes the `open` operation of a written pattern.
  const Builtin match{.spelling = "match",
                      .effect = Effect::kReads,
                      .answers = Answers::kMany,
                      .reads = Reads::kSpace,
                      .name = sym::kMatch};
  uint32_t depth = 0;  // Of the forms being translated, across nested lowerings.
};

}  // namespace mj
