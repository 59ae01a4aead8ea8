// What the three caches share: keys, when answers go stale, and the words for why a function cannot
// be cached.
#pragma once

#include "ir/analysis/facts.h"
#include "seams/support.h"

namespace mj {

// One stored word for all the terms that are equal up to the names of their variables. The term
// is not cyclic.
Term VariantKey(Machine& m, Term term);

// The same for a call with this list of arguments. Restricted code may read less, and has state
// cells of its own, so it shares answers only with code under the same restrictions.
Term CallKey(Machine& m, Term arguments);

inline bool OnlyReads(const ir::Facts& facts) { return facts.effect <= Effect::kNondeterministic; }
// A number that changes whenever something that a function reads does. Nothing tells when the data
// of a provider or an extension changes, so it then also changes with `outermost_call`.
uint64_t StampOfReads(Runtime& runtime, const ir::Facts& facts, uint64_t outermost_call);

// As InterceptingBody(), where QUESTION is the list that keys a call, and ANSWER runs the function.
// With `keys_expected`, an expected result flows into the function, and is the first part of the
// question. Otherwise it only sifts the answers.
Term CachingBody(Machine& m, const Interception& call, bool keys_expected, Term subject,
                 std::string_view text);

// Such as "`f` is writesState, because of `add-atom`".
std::string DescribeEffect(Machine& m, const Function& function, const ir::Facts& facts);
// The same as a term: (CLASS OPERATION).
Term EffectReason(Machine& m, const ir::Facts& facts);

// Registers what (__proceed plain) calls.
void AddKeyBuiltins(Program& program);

}  // namespace mj
