// What needs files of its own: saved spaces, and `check`.
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/extend/fixture.h"

namespace mj {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Files : public ExtensionTest {
 protected:
  Files() { fs::create_directories(folder); }
  ~Files() override { fs::remove_all(folder); }

  std::string Write(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }
  std::string Read(const std::string& name) const {
    std::ifstream file(folder / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  std::string Call(const std::string& start, const std::string& name) {
    return Run("!(" + start + " \"" + (folder / name).string() + "\")");
  }
  Engine::Findings Check(const std::string& text) {
    return engine.CheckFile(Write("p.metta", text));
  }

  const fs::path folder = fs::path(testing::TempDir()) / absl::StrCat("metta-jit-", getpid());
};

class Snapshot : public Files, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(, Snapshot,
                         testing::Values("s.metta", "s.metta.gz", "s.space", "s.space.gz"));

TEST_P(Snapshot, GivesBackTheAtomsInOrder) {
  Run(R"(!(add-atoms! &a (quote ((= (f $x) (+ $x 1)) bare () $v (n -3 0.1 123456789012345678901234567890)
                                 (s "q\"\n" é) (twice $y $y $z) bare))))");
  EXPECT_EQ(Call("save-space! &a", GetParam()), "true");
  EXPECT_EQ(Call("load-space! &b", GetParam()), "true");
  EXPECT_EQ(Run("!(get-atoms &b)"), Run("!(get-atoms &a)"));
  EXPECT_EQ(Run("!(evalc (f 1) &b)"), "2");
}

TEST_P(Snapshot, IsRefusedWholeWhenCutShort) {
  Run("!(add-atoms! &a ((one 1) (two 2) three))");
  Call("save-space! &a", GetParam());
  const std::string whole = Read(GetParam());
  // A text that lacks only its last line break is whole, and loads.
  const size_t needed = whole.size() - (whole.ends_with("three\n") ? 1 : 0);
  for (size_t size = 1; size < needed; ++size) {
    Write("cut", whole.substr(0, size));
    EXPECT_THAT(Call("load-space! &b", "cut"), HasSubstr("error: `")) << size;
  }
  EXPECT_EQ(Run("!(space-atom-count &b)"), "0");
}

TEST_F(Files, ABinaryFileNoticesAnyChangedByteAndAnotherVersion) {
  Run("!(add-atom &a (one 1))");
  Call("save-space! &a", "s.space");
  const std::string whole = Read("s.space");
  for (size_t at = 1; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 3;
    Write("changed", changed);
    EXPECT_THAT(Call("load-space! &b", "changed"),
                HasSubstr(at == 13 ? "has format 2" : "error: `"));
  }
}

TEST_F(Files, ASaveThatFailsLeavesTheOldFile) {
  Write("s.metta", "(old)");
  Run(R"(!(let $s (atom_concat "two " "words") (add-atom &a $s)))");
  EXPECT_THAT(Call("save-space! &a", "s.metta"), HasSubstr("would read back as another atom"));
  EXPECT_THAT(Call("save-space! &a", "absent/s.space"), HasSubstr("cannot be written"));
  EXPECT_EQ(Read("s.metta"), "(old)");
  EXPECT_EQ(Call("save-space! &a", "s.space"), "true");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST_F(Files, ASaveGoesThroughALinkAndLeavesAPipeInPlace) {
  fs::create_symlink(Write("real.metta", "(old)"), folder / "link.metta");
  Run("!(add-atom &a (new))");
  EXPECT_EQ(Call("save-space! &a", "link.metta"), "true");
  EXPECT_TRUE(fs::is_symlink(folder / "link.metta"));
  EXPECT_THAT(Read("real.metta"), HasSubstr("(new)"));
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(Call("save-space! &a", "pipe"), HasSubstr("is not a regular file"));
  EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
}

TEST_F(Files, ALoadRunsNothingAndIsUndoneIfAnAtomIsRefused) {
  Write("program", "a !(println! ran)");
  EXPECT_THAT(Call("load-space! &b", "program"), HasSubstr("has a `!` form on line 1"));
  Write("three", "a b c");
  Run("!(add-atom &metta (capacity &b 2))");
  EXPECT_THAT(Call("load-space! &b", "three"), HasSubstr("pool-at-capacity"));
  EXPECT_EQ(Run("!(space-atom-count &b)"), "0");
}

TEST_F(Files, CheckPointsAtCallsThatCannotWorkAndRunsNothing) {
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

TEST_F(Files, CheckProvesRulesThatShrinkAndJoin) {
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

TEST_F(Files, CheckReportsOrderGrowthAndInventedVariables) {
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

TEST_F(Files, CheckDoesNotDecideRulesThatRefuse) {
  EXPECT_THAT(Check(R"((= (dose $n) (if (> $n 9) (refuse "much") (noeval (mg $n))))
                       (= (dose $n) (noeval (g $n))) !(add-translator-rule! dose))")
                  .rules,
              AllOf(HasSubstr("obligation: (dose $_0) gives (mg $_0) or (g $_0)"),
                    HasSubstr("confluence: NOT DECIDED")));
}

}  // namespace
}  // namespace mj
