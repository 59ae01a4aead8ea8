#include "runtime/builtins/capabilities.h"

#include "runtime/machine/errors.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

constexpr std::array<std::string_view, 4> kNames{"", "file", "process", "network"};

Outcome Require(Machine& m, const Term* args) {
  const auto capability = static_cast<Capability>(IntValue(args[0]));
  return Permits(m, capability, m.runtime.symbols.Name(args[1])) ? kTrue : kUnwind;
}

}  // namespace

bool Permits(Machine& m, Capability capability, std::string_view operation) {
  const Space* space = m.runtime.confined_to;
  if (space == nullptr) return true;
  const auto denies = [&](const Space* one) { return (one->grants & GrantBit(capability)) == 0; };
  if (!denies(space)) {
    const auto& outer = m.runtime.confined_within;
    const auto found = std::ranges::find_if(outer, denies);
    if (found == outer.end()) return true;
    space = *found;
  }
  Symbols& symbols = m.runtime.symbols;
  const Term name = symbols.Intern(operation);
  const Term needed = symbols.Intern(NameOf(capability));
  m.Raise(Formal(m, "metta_space_capability_required", {space->name(), name, needed}),
          Quoted(symbols, name) + " needs the capability " + Quoted(symbols, needed) +
              ", which the restricted space " + Quoted(symbols, space->name()) + " was not granted",
          Error::Kind::kBare);
  return false;
}

std::string_view NameOf(Capability capability) { return kNames[static_cast<size_t>(capability)]; }

std::optional<Capability> CapabilityNamed(std::string_view name) {
  const auto* found = std::find(kNames.begin() + 1, kNames.end(), name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Capability>(found - kNames.begin());
}

Confinement::Confinement(Runtime& runtime, const Space& space)
    : runtime_(runtime), outer_(runtime.confined_to), restricts_(space.restricted) {
  if (!restricts_) return;
  if (outer_ != nullptr) runtime.confined_within.push_back(outer_);
  runtime.confined_to = &space;
  ++runtime.program.routes_all_writes;
  runtime.running->BeginAtomic();
}

Confinement::~Confinement() {
  if (!restricts_) return;
  if (outer_ != nullptr) runtime_.confined_within.pop_back();
  runtime_.confined_to = outer_;
  --runtime_.program.routes_all_writes;
  runtime_.running->EndAtomic();
  Error& error = runtime_.running->error;
  if (error.is_self_inflicted) error.kind = Error::Kind::kBare;
}

Term ConfinementOf(Machine& m) {
  if (m.runtime.confined_to == nullptr) return kNil;
  Term serials = m.List({Int(static_cast<int64_t>(m.runtime.confined_to->serial))});
  for (const Space* space : m.runtime.confined_within) {
    serials = m.Cons(Int(static_cast<int64_t>(space->serial)), serials);
  }
  return serials;
}

void AddCapabilityBuiltins(Program& program) {
  CoreFunctions& core = program.core;
  core.require = &program.AddBuiltin({.spelling = "__require",
                                      .arity = 2,
                                      .run = Require,
                                      .result = Type::kBool,
                                      .effect = Effect::kReads});
}

}  // namespace mj
