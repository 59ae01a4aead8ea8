// Pattern modifiers: a position in the pattern of a `match` that stands for a test.
//
// The space is asked for any atom there, and a guard then decides. (:= VALUE) and (: $x TYPE) are
// built in. The pattern as a whole is never a modifier, so (match &self (: $x T) ...) still reads
// declarations.
#pragma once

#include <span>
#include <vector>

#include "frontend/reader/shipped.h"
#include "runtime/program/program.h"

namespace mj {

class PatternModifiers {
 public:
  // Adds `add-pattern-modifier!` and `lift-pattern-modifiers`.
  PatternModifiers(Program& program, ShippedFiles& shipped);

  // (HEAD ARGUMENT...) will match an atom for which (GUARD ATOM ARGUMENT...) answers True.
  void Add(Term head, Term guard) { added_.emplace_back(head, guard); }
  // The name of the first guard that owns a position with these elements, or kNone.
  Term GuardOf(Machine& m, Scope scope, std::span<const Term> parts) const;

  void Trace(Marker& marker) const {
    for (const auto& [head, guard] : added_) {
      marker.Mark(head);
      marker.Mark(guard);
    }
  }

 private:
  ShippedFiles& shipped_;
  std::vector<std::pair<Term, Term>> added_;
};

}  // namespace mj
