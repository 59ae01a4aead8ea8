// Finds, at run time, the parts of a term that evaluate to themselves. `eval` passes those as they
// are, so that calls which differ only in their data have one shape.
//
// A machine that only reads may use it, and takes the lock to note what it has found.
#pragma once

#include <array>

#include "frontend/translate/forms.h"
#include "frontend/translate/hooks.h"
#include "frontend/translate/rules.h"

namespace mj {

class DataTerms {
 public:
  DataTerms(const Rules& rules, const Forms& forms, const TranslationHooks& hooks)
      : rules_(rules), forms_(forms), hooks_(hooks) {}

  // The expression is not cyclic. False is always safe, and is the answer for a huge one.
  bool IsData(Machine& m, Term expression);
  // The expression with each data argument, of it and of the calls in it, inside a Box::kCell.
  Term WithDataBoxed(Machine& m, Term expression, int depth = 0);
  // The value of a formula of arithmetic, which is not worth lowering: a program that searches for
  // formulas seldom runs one twice. kNone for any other term, and for one that would raise.
  Term Calculate(Machine& m, Scope scope, Term term, int depth = 0);
  // Symbols are about to be freed.
  void Forget() {
    roles_.fill({});
    operators_.clear();
  }

 private:
  enum class Role : uint8_t {
    kPlain,
    kSpecial,    // As a head, it takes its arguments as they are written.
    kAutoloads,  // Mentioning it anywhere has an effect.
  };
  struct Operator {
    Term name;
    Scope scope;
    uint32_t arity;
    const Builtin* builtin;
  };
  void CatchUp(Machine& m);
  Role FindRole(Machine& m, Term symbol) const;
  Role RoleOf(Machine& m, Term symbol);
  const Builtin* OperatorFor(Machine& m, Scope scope, Term name, uint32_t arity);

  const Rules& rules_;
  const Forms& forms_;
  const TranslationHooks& hooks_;
  std::array<std::pair<Term, Role>, 1024> roles_{};  // Of the symbols that were met lately.
  std::vector<Operator> operators_;
  uint64_t epoch_ = 0;  // Of the program, when those two were found.
};

}  // namespace mj
