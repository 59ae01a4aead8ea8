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
  // Ownership. Is given a position, and answers a guard for (GUARD ATOM POSITION), or kNone.
  Handlers<Term(Machine&, Term)> owners;

  struct Guard {
    Term name = kNone;
    bool takes_whole = false;
  };
  // The first that owns a position, which is a list, and may be part of a template.
  Guard GuardOf(Machine& m, Scope scope, Term position) const;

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
