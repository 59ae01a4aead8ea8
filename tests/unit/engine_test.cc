#include "seams/engine.h"

#include <gmock/gmock.h>

#include <memory>
#include <thread>

namespace mj {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr char kSum[] = "(= (sum $n) (if (== $n 0) 0 (+ $n (sum (- $n 1)))))";

// An engine whose output can be read back.
class Captured {
 public:
  explicit Captured(Options options) : engine_(WithOutput(std::move(options))) {}

  // What the text prints, and then its error.
  std::string Run(std::string text) {
    const long start = std::ftell(file_.get());
    const Engine::Failure failure = engine_.RunText(std::move(text));
    std::string printed(std::ftell(file_.get()) - start, '\0');
    std::fseek(file_.get(), start, SEEK_SET);
    printed.resize(std::fread(printed.data(), 1, printed.size(), file_.get()));
    std::fseek(file_.get(), 0, SEEK_END);
    return printed + failure.value_or("");
  }

 private:
  Options WithOutput(Options options) {
    options.output = file_.get();
    return options;
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::tmpfile(), std::fclose};
  Engine engine_;
};

class Embedding : public testing::TestWithParam<JitMode> {
 protected:
  Options options{.jit = GetParam()};
};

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
