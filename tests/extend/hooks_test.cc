// The dispatch and function-change hooks, and what is built on them at full size.
#include <bitset>

#include "tests/extend/fixture.h"

namespace mj {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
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

TEST_F(Hook, CachedRecursionIsAsDeepAsAnyOther) {
  EXPECT_EQ(Run(R"(!(import! &self (library lib_memo)) !(import! &self (library lib_tabling))
                   (= (a $n) (if (== $n 0) 0 (+ 1 (a (- $n 1)))))
                   (= (b $n) (if (== $n 0) 0 (+ 1 (b (- $n 1)))))
                   !(memoize a) !(tabled (b $n)) !(a 100000) !(b 100000))"),
            "true true true true 100000 100000");
}

TEST_F(Hook, TablesAgreeWithWarshallOnRandomGraphs) {
  constexpr int kNodes = 9;
  Run(R"(!(import! &self (library lib_tabling))
         (= (e $x) (match &g (edge $x $y) $y))
         !(tabled (l $x)) (= (l $x) (e (l $x))) (= (l $x) (e $x))
         !(tabled (r $x)) (= (r $x) (r (e $x))) (= (r $x) (e $x))
         !(tabled (d $x)) (= (d $x) (d (d $x))) (= (d $x) (e $x))
         !(tabled (p $x)) !(tabled (q $x))
         (= (p $x) (q (e $x))) (= (q $x) (p $x)) (= (q $x) $x))");
  std::mt19937 random(7);
  for (int round = 0; round < 30; ++round) {
    Run("!(clear-space! &g)");
    std::array<std::bitset<kNodes>, kNodes> reaches;
    for (int edges = 4 + round / 2; edges > 0; --edges) {
      const size_t from = random() % kNodes;
      const size_t to = random() % kNodes;
      reaches[from][to] = true;
      Run(absl::StrCat("!(add-atom &g (edge ", from, " ", to, "))"));
    }
    for (int via = 0; via < kNodes; ++via) {
      for (auto& row : reaches) row |= row[via] ? reaches[via] : row;
    }
    for (int from = 0; from < kNodes; ++from) {
      Terms expected;
      for (int to = 0; to < kNodes; ++to) {
        if (reaches[from][to]) expected.push_back(Int(to));
      }
      const std::string wanted = Show(m.List(expected));
      for (const char* name : {"l", "r", "d", "p"}) {
        EXPECT_EQ(Run(absl::StrCat("!(msort (collapse (", name, " ", from, ")))")), wanted) << name;
      }
    }
  }
}

class Dump : public ExtensionTest {
 protected:
  Dump() : ExtensionTest({.jit = JitMode::kOff, .dump_ir = true}) {}
};

TEST_F(Dump, ARuleLeavesNoTraceInTheCode) {
  Run(R"((: each (-> Atom Atom Atom %Undefined%))
         (= (each $v $list $body) (noeval (let $v (superpose $list) $body)))
         !(add-translator-rule! each)
         (= (by-rule $l) (each $x $l (if (== (% $x 2) 0) (even $x) (odd $x))))
         (= (by-hand $l) (let $x (superpose $l) (if (== (% $x 2) 0) (even $x) (odd $x)))))");
  const auto listing = [&](const std::string& name) {
    const std::string all = Run("!(" + name + " (1 2))");
    const size_t start = all.find("fn " + name + "/1") + name.size() + 3;
    return all.substr(start,
                      std::min(all.find(" fn ", start), all.find(" (odd 1)", start)) - start);
  };
  const std::string by_rule = listing("by-rule");
  EXPECT_THAT(by_rule, HasSubstr("; nondeterministicReadOnly, many answers"));
  EXPECT_THAT(by_rule, HasSubstr("even"));
  EXPECT_EQ(by_rule, listing("by-hand"));
}

TEST_F(Dump, ACheckThatALiteralSettlesIsNotCompiled) {
  const std::string all = Run("(: f (-> Number Atom)) (= (f $x) $x) (= (g) (f 1)) !(g)");
  EXPECT_THAT(all, HasSubstr("fn g/0"));
  EXPECT_THAT(all, testing::Not(HasSubstr("__check")));
}

class Native : public ExtensionTest {
 protected:
  Native() : ExtensionTest({.jit = JitMode::kEager}) {}
};

TEST_F(Native, ATimeLimitStopsALoopAndPassesEveryCatch) {
  EXPECT_THAT(Run("(= (spin $n) (spin (+ $n 1))) !(catch (timeout 0.2 (catch (spin 0))))"),
              HasSubstr("the time limit of 0.2 s has passed"));
  EXPECT_EQ(Run("!(+ 1 2)"), "3");
  EXPECT_THAT(Run("!(pragma! max-time 0.1) !(catch (spin 0))"), HasSubstr("limit of 0.1 s"));
}

}  // namespace
}  // namespace mj
