// What may enter a space: its hooks' verdicts, its type and its capacity.
#pragma once

#include "seams/routing/reader.h"

namespace mj {

// A method that returns a Term returns kUnwind after raising. All but OnlyJudge() and
// ApplyVerdict() need the machine at a safepoint.
class Admission {
 public:
  Admission(Runtime& runtime, const Policies& policies, SpaceReader& reader)
      : runtime_(runtime), policies_(policies), reader_(reader) {}

  // The atom that is to be added in this one's place, or kNone for none.
  Outcome Judge(Machine& m, Space& space, Term atom);
  // (accept), or (refuse REASON) by the space's `admits` and `capacity` rows.
  Outcome VerdictOn(Machine& m, Space& space, Term atom);
  // A hook's first answer, or kFail.
  Outcome Consult(Machine& m, Space& space, Term handler, Term atom);
  // The atom that a verdict lets in, or kNone for none.
  Outcome ApplyVerdict(Machine& m, const Space& space, std::string_view hook, Term atom,
                       Outcome verdict);

  // The handler that alone stands in the way of adding this atom, or kFalse.
  Term OnlyJudge(const Space& space, Term atom);
  // Is a pre-add hook all that a write to the space has to pass?
  bool IsOnlyJudged(const Space& space) const {
    return (IsLastJudged(space) && last_judge_.handler != kFalse) ||
           policies_.Of(space).only_judged;
  }

 private:
  bool IsLastJudged(const Space& space) const {
    return last_judge_.space == &space && last_judge_.policies == policies_.version();
  }

  Runtime& runtime_;
  const Policies& policies_;
  SpaceReader& reader_;
  // What OnlyJudge() last found. It holds until a policy or the program changes.
  struct {
    const Space* space = nullptr;
    uint64_t policies = 0;
    uint64_t epoch = 0;
    Term handler = kFalse;
  } last_judge_;
};

}  // namespace mj
