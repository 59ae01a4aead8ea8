// What code may do while a restricted space is being evaluated in.
//
// The grants follow the computation, not the code, so they bind whatever it reaches: closures,
// `eval`, translator rules, hooks and plugins.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/program/runtime.h"

namespace mj {

// Returns false after raising (metta_space_capability_required SPACE OPERATION CAPABILITY).
bool Permits(Machine& m, Capability capability, std::string_view operation);

std::string_view NameOf(Capability capability);
std::optional<Capability> CapabilityNamed(std::string_view name);
constexpr uint8_t GrantBit(Capability capability) { return 1 << static_cast<int>(capability); }

// While one exists for a restricted space, nested queries have that space's grants at most.
class Confinement {
 public:
  Confinement(Runtime& runtime, const Space& space);
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement();

 private:
  Runtime& runtime_;
  const Space* outer_;
  bool restricts_;
};

// A term that is the same for two calls only if they run under the same restrictions. () for none.
Term ConfinementOf(Machine& m);

}  // namespace mj
