// Text and symbols within the memory limit. The collector cannot bound them: a small term that
// shares its parts prints as an endless text, and a symbol is never freed.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/machine/machine.h"
#include "runtime/terms/print.h"

namespace mj {

// How much text may be held at once outside the heap.
size_t MostTextBytes(const Machine& m);
// Says that `what` would pass the memory limit, and returns kUnwind.
Outcome RaiseOverLimit(Machine& m, std::string_view what);

// Refuses at once a term whose shared parts would make any text of it too long. False after
// raising.
bool CheckSpellable(Machine& m, Term term);
// Nothing after raising.
std::optional<std::string> PrintWithinLimit(Machine& m, Term term,
                                            Notation notation = Notation::kMetta);
// For a name that the program has computed. kUnwind after raising.
Outcome InternWithinLimit(Machine& m, std::string_view name);

}  // namespace mj
