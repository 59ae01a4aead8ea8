// Large snapshots, whose atoms stay in the file until they are wanted.
#include "library/persistence/image.h"

#include <random>

#include "tests/extend/files_fixture.h"

namespace mj {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* kFill = R"(
(= (fill $i)
   (if (== $i 35000)
       done
       (progn (add-atoms! &a ((edge (node $i) (node (% (* $i 7) 35000))) (at $i $i "x" 0.5)))
              (if (== $i 7) (add-atoms! &a (quote (bare () (edge $any (node 0)) (= (f) 1) (: n T)))) no)
              (if (== $i 9) (let $add (+ 1) (add-atom &a (edge (node 9) $add))) no)
              (fill (+ $i 1)))))
!(fill 0))";

class Image : public Files {
 protected:
  Image() {
    Run(kFill);
    Call("save-space! &a", "s.space");
  }

  bool IsBacked(std::string_view name) {
    return runtime.program.SpaceNamed(runtime.symbols.Intern(name)).is_backed();
  }
  // Runs the form on &a, and then with &b in its place.
  void ExpectAlike(const std::string& form) {
    const std::string expected = Run("!(collapse " + form + ")");
    EXPECT_THAT(expected, testing::Not(HasSubstr("error"))) << form;
    std::string other = form;
    for (size_t at = 0; (at = other.find("&a")) != std::string::npos;) other[at + 1] = 'b';
    EXPECT_EQ(Run("!(collapse " + other + ")"), expected) << form;
  }
};

TEST_F(Image, AnswersLookupsAndTakesAddsWithoutBeingRead) {
  EXPECT_EQ(Call("load-space! &b", "s.space"), "true");
  EXPECT_EQ(Run("!(match &b (edge (node 3) $to) $to)"), "(node 21) (node 0)");
  for (const char* form :
       {"(space-atom-count &a)", "(match &a (edge (node 9) $to) $to)", "(evalc (f) &a)",
        "(match &a (edge $from (node 21)) $from)",
        "(match &a ($head 12 $i $s $f) ($head $i $s $f))", "(match &a (at 12 13 $s $f) $s)",
        "(match &a (edge (node -1) $to) $to)", "(add-atom &a (edge (node 3) later))",
        "(match &a (edge (node 3) $to) $to)", "(remove-atom &a (= (f) $_))", "(evalc (f) &a)",
        "(transaction (progn (add-atom &a (edge (node 3) undone)) (empty)))"}) {
    ExpectAlike(form);
  }
  EXPECT_TRUE(IsBacked("&b"));
  ExpectAlike("(get-atoms &a)");
  EXPECT_FALSE(IsBacked("&b"));
}

TEST_F(Image, KeepsNestedAtomsPackedAndFindsThemByTheirParts) {
  Run("!(remove-atom &a (edge $_ (node 0))) !(remove-atom &a (edge (node 9) $_))");
  Run("!(match &a (edge (node $i) (node $j)) (add-atom &a (link (gene $i) (on (gene $j) 1.5))))");
  Call("save-space! &a", "packed.space");
  Call("load-space! &b", "packed.space");
  EXPECT_EQ(Run("!(match &b (link (gene 3) $to) $to)"), "(on (gene 21) 1.5)");
  for (const char* form :
       {"(match &a (link $from (on (gene 21) $_)) $from)", "(match &a (link (other 3) $to) $to)",
        "(match &a ($head (gene 4) $to) ($head $to))",
        "(match &a (link ($kind 4) $to) ($kind $to))", "(add-atom &a (link (gene 3) odd))",
        "(match &a (link (gene 3) $to) $to)"}) {
    ExpectAlike(form);
  }
  EXPECT_TRUE(IsBacked("&b"));
  ExpectAlike("(get-atoms &a)");
}

TEST_F(Image, IsReadWholeByWhateverNeedsItsRows) {
  for (const char* form :
       {"(match &a (at $i $_ $_ $_) $i)", "(match &a (, (at 4 $i $_ $_) (edge (node $i) $to)) $to)",
        "(let $all $_ (match &a $all $all))", "(subtract-atom &a (at 5 $_ $_ $_))",
        "(transaction (progn (add-atom &a (edge 1 2)) (remove-atom &a $_) (empty)))",
        "(remove-atom &a (edge (node 5) $_))",
        "(progn (new-space &a-child (inherits &a)) (match &a-child (at 6 $i $_ $_) $i))",
        "(let (at $i $_ $_ $_) (get-atoms &a) $i)"}) {
    Call("save-space! &a", "now.space");
    Run("!(clear-space! &b)");
    Call("load-space! &b", "now.space");
    ASSERT_TRUE(IsBacked("&b"));
    ExpectAlike(form);
    EXPECT_FALSE(IsBacked("&b")) << form;
    ExpectAlike("(get-atoms &a)");
  }
}

TEST_F(Image, IsReadWholeOnceLookupsHaveCostAsMuch) {
  Call("load-space! &b", "s.space");
  ExpectAlike("(match &a (at 8 $i $_ $_) $i)");
  EXPECT_EQ(
      Run("!(length (collapse (match &a (at $i $_ $_ $_) (once (match &b (at $i $i $_ $_) y)))))"),
      "35000");
  EXPECT_FALSE(IsBacked("&b"));
}

TEST_F(Image, LoadsAfterOtherAtomsAndWhenCompressedOrSavedOverItself) {
  Run("!(add-atom &b first)");
  Call("load-space! &b", "s.space");
  Run("!(subtract-atom &b first)");
  ExpectAlike("(get-atoms &a)");
  for (const char* name : {"s.space.gz", "s.space"}) {
    Run("!(clear-space! &b)");
    Call("load-space! &b", "s.space");
    EXPECT_EQ(Call("save-space! &b", name), "true");
    Run("!(clear-space! &b)");
    Call("load-space! &b", name);
    ExpectAlike("(match &a (edge (node 3) $to) $to)");
    ExpectAlike("(get-atoms &a)");
  }
}

TEST_F(Image, OutlivesItsFileBeingTouchedOrReplaced) {
  Call("load-space! &b", "s.space");
  fs::last_write_time(folder / "s.space", fs::file_time_type());
  ExpectAlike("(match &a (edge (node 3) $to) $to)");
  Call("save-space! &empty", "s.space");
  ExpectAlike("(get-atoms &a)");
}

TEST_F(Image, OutlivesASaveThatMustWriteIntoItsFile) {
  fs::create_hard_link(folder / "s.space", folder / "link");
  Call("load-space! &b", "s.space");
  Call("save-space! &empty", "s.space");
  ExpectAlike("(get-atoms &a)");
}

TEST_F(Image, ClosesTheFilesOfForgottenSpaces) {
  const auto open_files = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  const auto before = open_files();
  for (int i = 0; i < 100; ++i) ASSERT_EQ(Call("load-space! (new-space)", "s.space"), "true");
  EXPECT_LT(open_files(), before + 50);
}

TEST_F(Image, RaisesOnceItsFileIsCutShortAndCanStillBeCleared) {
  Call("load-space! &b", "s.space");
  fs::resize_file(folder / "s.space", 1000);
  for (const char* form : {"!(match &b (edge (node 3) $to) $to)", "!(get-atoms &b)"}) {
    EXPECT_THAT(Run(form), HasSubstr("has been changed since it was loaded"));
  }
  EXPECT_THAT(Call("save-space! &b", "other.space"), HasSubstr("has been changed"));
  EXPECT_THAT(Call("load-space! &c", "s.space"), HasSubstr("is cut short"));
  EXPECT_EQ(Run("!(clear-space! &b) !(space-atom-count &b)"), "true 0");
}

TEST_F(Image, NoticesDamageAndSurvivesAForgedChecksum) {
  const std::string whole = Read("s.space");
  std::mt19937 random(1);
  int refused_later = 0;
  for (int round = 0; round < 12; ++round) {
    std::string changed = whole;
    constexpr size_t kHeaderBytes = 100;
    const size_t body = changed.size() - sizeof(uint64_t);
    for (int i = 0; i < 1 << round; ++i)
      changed[kHeaderBytes + random() % (body - kHeaderBytes)] ^= 0x44;
    Write("changed", changed);
    EXPECT_THAT(Call("load-space! &b", "changed"), HasSubstr("its checksum is wrong"));
    EXPECT_EQ(Run("!(space-atom-count &b)"), "0");

    const uint64_t forged = image::Hash(std::string_view(changed).substr(0, body));
    changed.replace(body, sizeof(forged), reinterpret_cast<const char*>(&forged), sizeof(forged));
    Write("changed", changed);
    Call("load-space! &b", "changed");
    const std::string count = Run(
        "!(length (collapse (match &a (at $i $_ $_ $_) (once (match &b (at $i $_ $_ $_) y)))))");
    refused_later += count.find("does not describe atoms") != std::string::npos ? 1 : 0;
    Run("!(clear-space! &b)");
  }
  EXPECT_GT(refused_later, 0);
}

}  // namespace
}  // namespace mj
