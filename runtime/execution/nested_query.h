// Calling MeTTa from a builtin. Each function needs the machine at a safepoint, and returns kUnwind
// after an error.
#pragma once

#include <absl/strings/str_cat.h>

#include <string>

#include "runtime/execution/query.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/errors.h"
#include "runtime/machine/symbol_names.h"
#include "runtime/machine/unify.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/print.h"

namespace mj {

// A copy of the first answer, or kFail.
Outcome FirstAnswer(Machine& m, Function& function, std::span<const Term> arguments);
// A list with a copy of (ANSWER WITNESS RELATION...) for each answer, so that the bindings of the
// witness's variables, and the integer relations that it left waiting, outlast the query.
Outcome AllAnswers(Machine& m, Function& function, std::span<const Term> arguments, Term witness,
                   Query::Sharing sharing = Query::Sharing::kIfOutermost);
// The same for a lambda without parameters, with what it has captured as the witness.
Outcome AllAnswersOf(Machine& m, Term thunk, Query::Sharing sharing = Query::Sharing::kIfOutermost);
// Those answers again, one by one, as what a builtin of many answers returns.
Outcome Replay(Machine& m, Outcome answers, Term witness);
inline Term CapturedBy(Term thunk) { return IsPartial(thunk) ? PartialArguments(thunk) : kNil; }

}  // namespace mj
