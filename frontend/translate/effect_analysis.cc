#include "frontend/translate/effect_analysis.h"

#include "frontend/translate/clauses.h"
#include "frontend/translate/lower.h"
#include "frontend/translate/partition.h"
#include "runtime/program/runtime.h"

namespace mj {
namespace {

bool RunsOwnEquations(const ir::Code& code) {
  return !code.version->intercepted && !code.is_partition;
}

}  // namespace

ir::Facts EffectAnalysis::Of(Machine& m, Version& version, Effort effort) {
  const Program& program = m.runtime.program;
  const Purpose purpose =
      effort.runs_rules && m.at_safepoint ? Purpose::kAnalysis : Purpose::kAnalysisWithoutRules;
  size_t bodies = 0;
  return ir::InferFacts(m.runtime, version, [&](Version& reached) -> ir::Code* {
    if (++bodies > effort.most_bodies) return nullptr;
    if (reached.body != nullptr && RunsOwnEquations(ir::CodeOf(reached)) &&
        reached.body->Holds(program)) {
      return &ir::Unoptimised(ir::CodeOf(reached));
    }
    const auto known = lowered_.find(&reached);
    if (known != lowered_.end() && known->second->Holds(program)) return known->second;
    ir::Code* code = Lower(context_, m, reached, purpose);
    if (code != nullptr) lowered_[&reached] = code;
    return code;
  });
}

ir::Facts EffectAnalysis::Nearby(Machine& m, Version& version, bool as_called) {
  constexpr size_t kMostBodies = 32;
  size_t bodies = 0;
  Assumptions unintercepted;
  ir::Facts facts = ir::InferFacts(m.runtime, version, [&](Version& reached) -> ir::Code* {
    Function& function = reached.function->Source();
    if (++bodies > kMostBodies || Partition::Suits(function) ||
        (as_called && IsIntercepted(m, function, unintercepted))) {
      return nullptr;
    }
    return Lower(context_, m, reached, Purpose::kAnalysisWithoutEffects);
  });
  facts.assumptions.Include(unintercepted);
  return facts;
}

ir::Facts EffectAnalysis::Of(Machine& m, ir::Code& code) {
  if (RunsOwnEquations(code)) lowered_[code.version] = &code;
  return Of(m, *code.version, {});
}

}  // namespace mj
