// Rewrites code so that its answers are right for every value that some *open* variables get later.
//
// Ordinary code is not: `==` answers False for a variable that may yet be equal, and `case`
// commits. Here each such test gives both of its answers, each with the binding or the constraint
// that makes it so. What has no such form runs as it is, but raises if it is given an open
// variable.
#pragma once

#include "seams/seams.h"

namespace mj {

class LogicalCode {
 public:
  // (FORM NAME ARGUMENT...) calls a hidden function of the negation from a program's scope.
  static constexpr std::string_view kHelperForm = "__not-provable helper";

  // `open` is the variable that will hold the open ones, and `equation` all that the code is part
  // of.
  LogicalCode(Seams& seams, Machine& m, Space& space, Term open, Term equation)
      : translation_(seams.frontend.translation),
        m_(m),
        space_(space),
        open_(open),
        equation_(equation) {}

  Term Of(Term code);

 private:
  Term Helper(std::string_view name, std::initializer_list<Term> arguments) const;
  Term OfEach(std::span<const Term> parts, size_t first);
  Term OfForm(Term code, std::string_view name, const Terms& parts);
  Term OfCase(Term code, const Terms& parts);
  Term OfCall(Function& function, const Terms& parts);
  Term Quote(Term term) const { return m_.List({sym::kQuote, term}); }
  Term Decided(Term condition);
  // It runs as it is written, unless `inputs` has an open variable.
  Term Guarded(Term code, Term inputs, Term name);

  TranslationContext& translation_;
  Machine& m_;
  Space& space_;
  Term open_;
  Term equation_;
};

}  // namespace mj
