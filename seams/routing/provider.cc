#include "seams/routing/provider.h"

#include "runtime/machine/errors.h"
#include "runtime/machine/symbol_names.h"
#include "runtime/spaces/space.h"

namespace mj {

Outcome ConfirmWrite(Machine& m, const Space& space, std::string_view operation, Outcome outcome) {
  if (outcome != kFail) return outcome;
  return Refuse(
      m, "metta_foreign_write_failed", {space.name(), Word(m, operation)},
      "the provider of " + Quoted(m, space.name()) + " failed at `" + std::string(operation) + "`");
}

}  // namespace mj
