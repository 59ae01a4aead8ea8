// Translator rules: functions that run while their caller is compiled.
//
// A rule is a name. Its clauses are that function's equations, and this table holds only what was
// declared about it. translate/expand.cc applies rules, and check/ reports on them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>

#include "frontend/translate/forms.h"
#include "runtime/program/program.h"
#include "runtime/terms/symbols.h"

namespace mj {

struct Rule {
  Space* space = nullptr;    // Where it was registered.
  Term declarations = kNil;  // As they were given.
  bool bidirectional = false;
  bool takes_over = false;  // It goes ahead of a form or a builtin.
  std::optional<int64_t> cost;
  Term exemption = kNone;     // Why it may invent variables.
  Term inverse_of = kNone;    // The rule that this one was derived from.
  std::vector<Term> derived;  // The equations that registering it added.
};

class Rules {
 public:
  // Adds the builtins that register and remove rules.
  Rules(Program& program, const Forms& forms);

  // The builtin that takes (NAME DECLARATIONS SPACE).
  Function* add_declared() const { return add_declared_; }
  bool IsProtected(Term name) const {
    const Form* form = forms_.Find(name);
    return form != nullptr && form->is_protected;
  }

  bool Has(Term name) const { return !rules_.empty() && rules_.contains(name); }
  const Rule& Get(Term name) const { return rules_.at(name); }
  const absl::flat_hash_map<Term, Rule>& all() const { return rules_; }

  // These run at a safepoint, and return kTrue or raise.
  Outcome Add(Machine& m, Space& space, Term name, Term declarations);
  Term Remove(Machine& m, Term name);

  // The nodes of a form, with the declared price for a rule's head.
  double Cost(Term form) const;
  void Trace(Marker& marker) const;

 private:
  void SetTakeoverWithdrawn(Machine& m, const Space& space, Term name, bool withdrawn) const;

  const Forms& forms_;
  Function* add_declared_;
  absl::flat_hash_map<Term, Rule> rules_;
};

// The form that a body such as (noeval FORM) writes out, or kNone.
Term WrittenExpansion(const Symbols& symbols, Term body);

}  // namespace mj
