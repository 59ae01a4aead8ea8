// `eval`: a term made at run time becomes a function, and is lowered like any other.
//
// The term's numbers, strings, closures, unbound variables and data arguments become the function's
// parameters, so terms of one shape share their code. In such a function an odd slot stands for a
// variable, every fourth one for a number or a string, and the rest for other constants.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "frontend/translate/data_terms.h"
#include "frontend/translate/rules.h"
#include "runtime/program/dispatch.h"

namespace mj {

class EvalCache final : public Managed {
 public:
  EvalCache(const Rules& rules, const Forms& forms, const TranslationHooks& hooks)
      : data(rules, forms, hooks), rules_(rules) {}

  // The function for a term, with its arguments put in Machine::args.
  Function& FunctionFor(Machine& m, Term term, Scope scope, Origin origin);
  // A shape outlasts a full collection only if it has been used again since the last, so that the
  // cache does not keep what the program has dropped.
  void Trace(Marker& marker) const override;
  size_t Bytes() const override { return sizeof(EvalCache); }
  void ForgetUnmarked();

  DataTerms data;

 private:
  using Parts = absl::InlinedVector<Term, 64>;
  struct Shape {
    Parts parts;  // In prefix order, with kNone for a cons cell.
    Parts arguments;
    Parts slots;  // Of those.
  };
  struct Known {
    std::vector<Term> parts;
    Scope scope;
    Function* function;
    Shared<bool> reused;
  };

  enum class Taking : uint8_t {
    kTaken,
    kMentionsRule,  // Only with `abstract`, because a rule must see the constants.
    kTooLarge,
  };

  Taking TakeShape(Machine& m, Term term, bool abstract, Shape& shape) const;
  static Function& WithoutShape(Machine& m, Term term, Scope scope, Origin origin);
  static Function& NewFunction(Machine& m, Shape& shape, Scope scope, Origin origin);

  const Rules& rules_;
  absl::flat_hash_map<uint64_t, Known> known_;
};

// The resolvers of (eval TERM) and (evalc TERM SPACE). Their context is the EvalCache.
Version* ResolveEval(Machine& m, Dispatcher& site);
Version* ResolveEvalIn(Machine& m, Dispatcher& site);

}  // namespace mj
