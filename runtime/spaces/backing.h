// Atoms that a space has, but that are still in a file and not in its tables.
//
// They are ground expressions that fit a table, and none starts with `=` or `:`.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>

#include "runtime/machine/machine.h"

namespace mj {

class Backing {
 public:
  // Takes an atom's time by its space's clock, a layout or kWhole, and its stored row.
  using Visit = absl::FunctionRef<void(uint64_t born, Term layout, std::span<const Term> row)>;

  virtual ~Backing() = default;
  virtual size_t size() const = 0;
  // Visits at least those that match, and answers kTrue. Or kUndecided if it would now be better to
  // read them all, or kUnwind.
  virtual Outcome ForEachCandidate(Machine& m, std::span<const Term> pattern, Visit visit) = 0;
  // The oldest comes first. Returns false after raising.
  virtual bool ForEach(Machine& m, Visit visit) = 0;
};

}  // namespace mj
