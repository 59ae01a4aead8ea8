// The functions that lambdas and list loops become.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "runtime/program/runtime.h"

namespace mj {

class AnonymousFunctions {
 public:
  explicit AnonymousFunctions(Runtime& runtime) : runtime_(runtime) {}

  // The one function for a lambda or a loop, however often and wherever it is written.
  Function& Get(Function::Kind kind, Scope scope, const Equation& equation, bool applies,
                bool from_eval);
  std::vector<Function*> All() const;
  void ForgetUnmarked();

 private:
  Runtime& runtime_;
  absl::flat_hash_map<uint64_t, absl::InlinedVector<Function*, 1>> by_hash_;
};

}  // namespace mj
