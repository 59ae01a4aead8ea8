// Inference on demand: lowers what a function can call, without running or installing any of it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "ir/analysis/facts.h"

namespace mj {

struct TranslationContext;

class EffectAnalysis {
 public:
  explicit EffectAnalysis(TranslationContext& context) : context_(context) {}

  struct Effort {
    // Translator rules may be run, which needs the machine at a safepoint. Otherwise a function
    // that uses one and has not been compiled yet counts as the worst.
    bool runs_rules = false;
    size_t most_bodies = 20'000;  // So do those beyond this many.
  };

  // Of the function's own equations, whatever an extension has put in their place. It uses
  // Machine::args.
  ir::Facts Of(Machine& m, Version& version, Effort effort);
  // The same, given the IR that has just been made for it.
  ir::Facts Of(Machine& m, ir::Code& code);

  // For the optimiser: of a few bodies, with no trace of the analysis. With `as_called`, a function
  // that an extension takes over counts as the worst.
  ir::Facts Nearby(Machine& m, Version& version, bool as_called);
  // What was lowered is kept only until the next full collection.
  void Forget() { lowered_.clear(); }

 private:
  TranslationContext& context_;
  absl::flat_hash_map<const Version*, ir::Code*> lowered_;
};

}  // namespace mj
