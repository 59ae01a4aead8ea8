// The store and the collector.
#include "runtime/execution/collector.h"
#include "runtime/execution/query.h"
#include "runtime/machine/copy.h"
#include "runtime/machine/unify.h"
#include "tests/unit/terms_fixture.h"

namespace mj {
namespace {

using Storing = TermsTest;

TEST_F(Storing, EqualGroundTermsBecomeOneWord) {
  for (int i = 0; i < 3000; ++i) {
    const Term a = Read(RandomText(1, /*ground=*/true));
    const Term b = Read(RandomText(1, /*ground=*/true));
    ASSERT_EQ(runtime.store.Intern(a) == runtime.store.Intern(b), Show(a) == Show(b)) << Show(a);
  }
}

TEST_F(Storing, FindingAddsNothing) {
  const char* text = "(a (1.5 \"s\"))";
  EXPECT_EQ(runtime.store.Find(Read(text)), kNotStored);
  EXPECT_EQ(runtime.store.Find(Read(text)), kNotStored);
  const Term stored = runtime.store.Intern(Read(text));
  EXPECT_EQ(runtime.store.Find(Read(text)), stored);
}

TEST_F(Storing, ATemplateGivesBackAVariantWithNewVariables) {
  for (int i = 0; i < 3000; ++i) {
    const Term atom = Read(RandomText(4));
    const Term instance = Instantiate(m, runtime.store.Intern(atom));
    ASSERT_TRUE(Variant(m, atom, instance)) << Show(atom);
    ASSERT_EQ(Identical(m, atom, instance), IsGround(m, atom)) << Show(atom);
  }
}

class Collector : public TermsTest {
 protected:
  void Minor() {
    m.heap.full_at = SIZE_MAX;
    ASSERT_TRUE(Collect(m));
  }
  bool Full() {
    m.heap.full_at = 1;
    return Collect(m);
  }
};

TEST_F(Collector, AFrameMayOutliveItsQuery) {
  Version& version = runtime.New<Function>(Read("f"), 0, nullptr)->Plain();
  alignas(Query) std::array<char, sizeof(Query)> place{};
  auto* query = new (place.data()) Query(m, version, {});
  m.value = m.choice;  // As the retry of a generator leaves it.
  std::destroy_at(query);
  place.fill(0x7f);
  Minor();
  EXPECT_EQ(ResumePointOf(m.value)->words, EvenWords(frame::kSaved));
}

TEST_F(Collector, ARootedTermMovesAndKeepsItsShape) {
  for (int i = 0; i < 300; ++i) {
    const Term before = Read("(" + RandomText(5) + ")");
    const std::string text = Show(before);
    const Root root(m, before);
    Minor();
    ASSERT_NE(*root, before);
    ASSERT_EQ(Show(*root), text);
    ASSERT_TRUE(Full());
    ASSERT_EQ(Show(*root), text);
  }
}

TEST_F(Collector, OnlyWhatIsReachableSurvives) {
  const Root kept(m, Nest(10, kNil));
  Nest(100'000, kNil);
  Minor();
  EXPECT_LT(m.heap.old_bytes, 1000);
}

TEST_F(Collector, SharedPartsAreCopiedOnce) {
  const Root root(m, m.NewVariable());
  for (int i = 0; i < 100; ++i) *root = m.Cons(*root, *root);
  Minor();
  EXPECT_EQ(Head(*root), Tail(*root));
}

TEST_F(Collector, OldVariablesAndCellsKeepYoungValuesAlive) {
  const Root variable(m, m.NewVariable());
  const Root cell(m, m.NewCell(kNil));
  Minor();
  m.Bind(*variable, Read("(young 1.5)"));
  m.SetCell(*cell, Read("(also \"young\")"));
  Minor();
  Nest(1000, kNil);
  EXPECT_EQ(Show(*variable), "(young 1.5)");
  EXPECT_EQ(Show(CellContent(*cell)), "(also \"young\")");
}

TEST_F(Collector, AFullCollectionFreesStoredTermsThatNoSpaceHolds) {
  runtime.program.self().Add(Read("(holds (in use))"));
  runtime.store.Intern(Read("(not used)"));
  ASSERT_TRUE(Full());
  EXPECT_EQ(Show(runtime.store.Find(Read("(in use)"))), "(in use)");
  EXPECT_EQ(runtime.store.Find(Read("(not used)")), kNotStored);
}

TEST_F(Collector, CellsThatShareATailAreFoundWhicheverOfThemDies) {
  const Term first = runtime.store.Intern(Read("(first shared 7)"));
  runtime.program.self().Add(Read("(holds (second shared 7))"));
  const Term second = runtime.store.Find(Read("(second shared 7)"));
  EXPECT_EQ(Tail(first), Tail(second));
  ASSERT_TRUE(Full());
  EXPECT_EQ(runtime.store.Find(Read("(first shared 7)")), kNotStored);
  const Term third = runtime.store.Intern(Read("(third shared 7)"));
  EXPECT_EQ(runtime.store.Intern(Read("(second shared 7)")), second);
  EXPECT_EQ(runtime.store.Find(Read("(third shared 7)")), third);
}

TEST_F(Collector, LiveDataPastTheLimitRaises) {
  runtime.options.limits.memory_bytes = size_t{4} << 20;
  EXPECT_TRUE(Full());
  const Root kept(m, Nest(400'000, kNil));
  ASSERT_FALSE(Full());
  EXPECT_EQ(Show(m.value), "(resource_error memory)");
}

}  // namespace
}  // namespace mj
