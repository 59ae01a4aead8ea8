// The dispatch and function-change hooks.
#include "seams/extension/interception.h"
#include "tests/extend/fixture.h"

namespace mj {
namespace {

using testing::ElementsAre;
using Hook = ExtensionTest;

TEST_F(Hook, AHandlerTakesOverEveryKindOfCallInOneSpace) {
  Run("(= (f $x) (+ $x 1)) (= (g) (f 1)) !(add-atom &other (= (f $x) other)) !(g)");
  const HandlerId id = runtime.hooks.intercept.Add([&](Machine&, const Interception& call) {
    if (Show(call.function.name) != "f" || call.function.space->name() != sym::kSelf) return kNone;
    return InterceptingBody(m, call.function, Int(7), "(seen SUBJECT ARGUMENTS (__proceed))");
  });
  runtime.program.Touch(Word(m, "f"));
  EXPECT_EQ(Run("!(g) !(let $h f ($h 2)) !(eval (f 3)) !(evalc (f 1) &other)"),
            "(seen 7 (1) 2) (seen 7 (2) 3) (seen 7 (3) 4) other");
  runtime.hooks.intercept.Remove(id);
  runtime.program.Touch(Word(m, "f"));
  EXPECT_EQ(Run("!(g)"), "2");
}

TEST_F(Hook, EventsFollowAFunctionFromArrivalToRemoval) {
  std::vector<std::string> log;
  const auto note = [&](std::string event) {
    return [&, event](const Function& function, const auto&...) {
      log.push_back(event + " " + Show(function.name));
    };
  };
  Hooks& hooks = runtime.hooks;
  hooks.function_changed.Add(note("changed"));
  hooks.function_removed.Add(note("removed"));
  hooks.equation_compiled.Add(note("compiled"));
  hooks.call_graph_changed.Add(note("calls"));
  hooks.compilation_settled.Add(note("settled"));
  hooks.cache_policy_changed.Add([&](Term name) { log.push_back("policy " + Show(name)); });
  hooks.source_ended.Add([&] { log.emplace_back("end"); });
  Run("(= (f 0) 0) (= (f 1) (f 0))");
  EXPECT_THAT(std::exchange(log, {}), ElementsAre("changed f", "changed f", "end"));
  Run("!(f 1)");
  EXPECT_THAT(std::exchange(log, {}),
              ElementsAre("compiled f", "compiled f", "calls f", "settled f", "end"));
  Run("!(add-atom &metta (cache f refuse)) !(remove-atom &self (= (f $_) $_))");
  EXPECT_THAT(log, ElementsAre("policy f", "changed f", "changed f", "removed f", "end"));
}

}  // namespace
}  // namespace mj
