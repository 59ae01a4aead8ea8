// Predicates as MeTTa functions: the inputs, then the result.
#pragma once

#include "query.h"

namespace plugin::prolog {

// The solutions of one call, whose `args` are its space, its inputs and its result. Each binds the
// call's variables and answers its last argument.
class Solutions {
 public:
  Solutions(const Published& predicate, bool may_run) : predicate_(predicate), may_run_(may_run) {}

  mj_term Next(mj_engine* e, const mj_term* args);
  bool HasEnded() const { return query_.is_last(); }

 private:
  mj_term Deliver(Visit& visit, const mj_term* args);

  const Published& predicate_;
  bool may_run_;
  bool started_ = false;
  bool binds_ = false;  // Most calls have ground inputs and want any result, and so bind nothing.
  Variables variables_;
  Query query_;
};

// `type` may be null. `effect` is a class, `undeclared`, or `sandboxed` for one that needs no
// grant.
void Define(Session& session, const std::string& name, Published predicate, const char* type,
            const std::string& effect);
void Undefine(Session& session, const std::string& name);

}  // namespace plugin::prolog
