// `metta-jit check`.
#include "tests/extend/files_fixture.h"

namespace mj {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Checking : public Files {
 protected:
  Engine::Findings Check(const std::string& text) {
    return engine.CheckFile(Write("p.metta", text));
  }
};

TEST_F(Checking, PointsAtCallsThatCannotWorkAndRunsNothing) {
  const Engine::Findings found = Check(R"((: area (-> Number Number Number))
(= (area $w $h) (* $w $h))
(= (one) (area 1 2 3))
(= (two $l) (map-atom $l $x (area $x "wide")))
(= (three) (area (> 1 2) 2))
(= (four) (+ 1 (area 2)))
(= (fine $l) ((quote (area 1 2 3)) (map-atom $l (area 2)) (area (area 1 2) 3)))
!(add-atom &log ran)
!(area blue 1))");
  EXPECT_TRUE(found.has_errors);
  EXPECT_THAT(
      found.problems,
      AllOf(HasSubstr(":3:10: error: `area` takes 2 arguments, but is given 3"),
            HasSubstr(":4:29: error: this call can never answer: argument 2 of `area` is a String"),
            HasSubstr(":5:12: error: this call can never answer: argument 1 of `area` is a Bool"),
            HasSubstr(":6:16: warning: `area` takes 2 arguments, but is given 1"),
            HasSubstr(":9:2: error:"), Not(HasSubstr(":7:"))));
  EXPECT_EQ(found.rules, "");
  EXPECT_EQ(Run("!(space-atom-count &log)"), "0");
}

TEST_F(Checking, ProvesRulesThatShrinkAndJoin) {
  const Engine::Findings found = Check(R"(
      (= (sum (s $x) $y) (noeval (s (sum $x $y)))) (= (sum z $y) (noeval $y)) (= (sum z z) (noeval z))
      !(add-translator-rule! sum)
      (= (once $e) (noeval (let $v $e $v)))
      !(add-translator-rule! once ((extra-variables-exempt "a binder"))))");
  EXPECT_FALSE(found.has_errors) << found.problems;
  EXPECT_EQ(found.rules, R"(translator rules: 2, of which 0 can refuse
takeover: once goes ahead of the engine's own
termination: proved
  once is exempt from extra_variables: "a binder"
overlap: (sum z z) gives z or z, which join
confluence: CONFLUENT
)");
}

TEST_F(Checking, ReportsOrderGrowthAndInventedVariables) {
  EXPECT_THAT(
      Check(
          R"((= (pick a $y) (noeval one)) (= (pick $x b) (noeval two)) !(add-translator-rule! pick)
                       (= (grow $x) (noeval (grow (more $x)))) !(add-translator-rule! grow)
                       (= (hole) (noeval (gap $new))) !(add-translator-rule! hole))")
          .rules,
      AllOf(HasSubstr("overlap: (pick a b) gives one or two, so the order of the rules decides"),
            HasSubstr("grow may expand for ever"), HasSubstr("extra_variables: hole"),
            HasSubstr("confluence: NOT CONFLUENT")));
}

TEST_F(Checking, DoesNotDecideRulesThatRefuse) {
  EXPECT_THAT(Check(R"((= (dose $n) (if (> $n 9) (refuse "much") (noeval (mg $n))))
                       (= (dose $n) (noeval (g $n))) !(add-translator-rule! dose))")
                  .rules,
              AllOf(HasSubstr("obligation: (dose $_0) gives (mg $_0) or (g $_0)"),
                    HasSubstr("confluence: NOT DECIDED")));
}

}  // namespace
}  // namespace mj
