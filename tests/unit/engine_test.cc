#include "engine/engine.h"

#include <gmock/gmock.h>

#include <thread>

#include "tests/captured.h"

namespace mj {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr char kSum[] = "(= (sum $n) (if (== $n 0) 0 (+ $n (sum (- $n 1)))))";

class Embedding : public testing::TestWithParam<JitMode> {
 protected:
  Options options{.jit = GetParam()};
};

TEST_P(Embedding, ATimeLimitStopsALoopAndPassesEveryCatch) {
  Captured engine(options);
  EXPECT_THAT(engine.Run("(= (spin $n) (spin (+ $n 1))) !(catch (timeout 0.2 (catch (spin 0))))"),
              HasSubstr("the time limit of 0.2 s has passed"));
  EXPECT_EQ(engine.Run("!(+ 1 2)"), "3\n");
  EXPECT_THAT(engine.Run("!(pragma! max-time 0.1) !(catch (spin 0))"), HasSubstr("limit of 0.1 s"));
}

TEST_P(Embedding, DefinitionsLastFromOneTextToTheNext) {
  Captured engine(options);
  EXPECT_EQ(engine.Run(kSum), "");
  EXPECT_EQ(engine.Run("!(sum 4) !(superpose (a b))"), "10\na\nb\n");
}

TEST_P(Embedding, ASyntaxErrorAddsNothing) {
  Captured engine(options);
  EXPECT_THAT(engine.Run("(fact) !(oops"), StartsWith("<text>:1:9: error:"));
  EXPECT_EQ(engine.Run("!(collapse (get-atoms &self))"), "()\n");
}

TEST_P(Embedding, AnEngineLivesOnAfterAnErrorOrALimit) {
  options.limits = {.memory_bytes = size_t{32} << 20, .frames = 100'000};
  Captured engine(options);
  engine.Run(std::string(kSum) + "(= (hoard $all) (hoard (cons 1 $all)))");
  EXPECT_THAT(engine.Run("!(sum a)"), HasSubstr("needs a Number"));
  EXPECT_THAT(engine.Run("!(sum -1)"), HasSubstr("recursion is too deep"));
  EXPECT_THAT(engine.Run("!(hoard ())"), HasSubstr("limit of 32 MB"));
  EXPECT_EQ(engine.Run("!(sum 100)"), "5050\n");
}

TEST_P(Embedding, TwoEnginesShareNothing) {
  Captured kept(options);
  {
    Captured other(options);
    EXPECT_EQ(kept.Run("(= (who) kept) !(change-state! s 1)"), "true\n");
    EXPECT_EQ(other.Run("!(who) (= (who) other) !(who)"), "(who)\nother\n");
    EXPECT_THAT(other.Run("!(get-state s)"), HasSubstr("no state named `s`"));
  }
  EXPECT_EQ(kept.Run("!(who) !(get-state s)"), "kept\n1\n");
}

TEST_P(Embedding, EnginesRunOnSeveralThreadsAtOnce) {
  const auto work = [this] {
    EXPECT_EQ(Captured(options).Run(std::string(kSum) + "!(sum 1000000)"), "500000500000\n");
  };
  const std::jthread other(work);
  work();
}

TEST_P(Embedding, AMissingFileIsAFailureThatNamesIt) {
  EXPECT_THAT(Engine(options).RunFile("absent.metta").value_or(""),
              EndsWith("`absent.metta`: No such file or directory\n"));
}

INSTANTIATE_TEST_SUITE_P(Tiers, Embedding,
                         testing::Values(JitMode::kOff, JitMode::kAuto, JitMode::kEager),
                         [](const auto& tier) {
                           return tier.param == JitMode::kOff    ? "off"
                                  : tier.param == JitMode::kAuto ? "auto"
                                                                 : "eager";
                         });

}  // namespace
}  // namespace mj
