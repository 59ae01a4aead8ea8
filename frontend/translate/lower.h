// From a function's equations to its IR: translation to goals, and then ir/lower/ or ir/passes/.
#pragma once

#include "ir/code/code.h"

namespace mj {

struct TranslationContext;

// An analysis takes a function's own equations, and leaves no trace in dumps, counts or events.
enum class Purpose : uint8_t {
  kRun,
  kAnalysis,
  kAnalysisWithoutRules,
  kAnalysisWithoutEffects,  // Nor does it make a lambda, whose name would show when it was made.
};

// The IR of a version, or null once unwinding has been started. An analysis may abandon that.
ir::Code* Lower(TranslationContext& context, Machine& m, Version& version,
                Purpose purpose = Purpose::kRun);
// The passes' output for a warm body, or that body if it cannot be had. Null after raising.
ir::Code* LowerOptimised(TranslationContext& context, Machine& m, ir::Code& unoptimised);

}  // namespace mj
