// Saved spaces.
#include <sys/stat.h>

#include "tests/extend/files_fixture.h"

namespace mj {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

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
    changed[at] ^= 4;
    Write("changed", changed);
    EXPECT_THAT(Call("load-space! &b", "changed"),
                HasSubstr(at == 13 ? "has format 5" : "error: `"));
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

}  // namespace
}  // namespace mj
