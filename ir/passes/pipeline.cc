#include "ir/passes/pipeline.h"

#include "ir/lower/lower.h"
#include "ir/passes/passes.h"
#include "runtime/program/runtime.h"

namespace mj::ir {
namespace {

// It has one of the three ways to run. Those over instructions come last.
struct Pass {
  std::string_view name;
  void (*on_goals)(Unit&) = nullptr;
  bool Simplifications::* while_lowering = nullptr;
  void (*on_code)(Code&) = nullptr;
};

constexpr Pass kPasses[] = {
    {.name = "specialise", .on_goals = Specialise},
    {.name = "inline", .on_goals = Inline},
    {.name = "patterns", .on_goals = CompileUnifications},
    {.name = "once", .on_goals = TakeFirstAnswers},
    {.name = "fresh", .while_lowering = &Simplifications::fresh},
    {.name = "fold", .while_lowering = &Simplifications::fold},
    {.name = "reuse", .while_lowering = &Simplifications::reuse},
    {.name = "share", .while_lowering = &Simplifications::share},
    {.name = "types", .while_lowering = &Simplifications::types},
    {.name = "kinds", .while_lowering = &Simplifications::kinds},
    {.name = "tuples", .while_lowering = &Simplifications::tuples},
    {.name = "unroll", .while_lowering = &Simplifications::unroll},
    {.name = "rules", .while_lowering = &Simplifications::rules},
    {.name = "branches", .on_code = ThreadBranches},
    {.name = "choices", .on_code = DelayChoices},
    {.name = "dead-code", .on_code = RemoveDeadCode},
    {.name = "switch", .on_code = AddSwitches},
};

bool IsOn(const Options& options, const Pass& pass) {
  return std::ranges::none_of(options.disabled_passes, [&pass](const std::string& name) {
    return name == pass.name || name == "all";
  });
}

}  // namespace

std::vector<std::string> PassNames() {
  std::vector<std::string> names;
  for (const Pass& pass : kPasses) names.emplace_back(pass.name);
  return names;
}

bool HasPassesOn(const Options& options) {
  return std::ranges::any_of(kPasses, [&](const Pass& pass) { return IsOn(options, pass); });
}

void Optimise(Unit& unit, absl::FunctionRef<bool(std::string_view)> wants,
              absl::FunctionRef<void(std::string_view, const Code&)> inspect) {
  Simplifications simplify{.is_pure = unit.is_pure, .kinds_of = unit.kinds_of};
  const auto build = [&](Code& code) -> Code& {
    if (code.instructions.empty()) Build(unit.runtime, unit.arena, unit.clauses, code, simplify);
    return code;
  };
  for (const Pass& pass : kPasses) {
    if (IsOn(unit.runtime.options, pass)) {
      if (pass.on_goals != nullptr) pass.on_goals(unit);
      if (pass.while_lowering != nullptr) simplify.*pass.while_lowering = true;
      if (pass.on_code != nullptr) pass.on_code(build(unit.code));
    }
    if (!wants(pass.name)) continue;
    Code so_far;
    so_far.version = unit.code.version;
    inspect(pass.name, build(pass.on_code != nullptr ? unit.code : so_far));
  }
  build(unit.code);
}

}  // namespace mj::ir
