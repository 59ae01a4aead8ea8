#include "runtime/terms/term.h"

#include "runtime/machine/copy.h"
#include "runtime/machine/unify.h"
#include "tests/unit/terms_fixture.h"

namespace mj {
namespace {

using Layout = TermsTest;

TEST_F(Layout, SmallIntegersKeepTheirValueUpToBothEnds) {
  for (const int64_t n : {kMinInt, int64_t{-1}, int64_t{0}, int64_t{1}, kMaxInt}) {
    EXPECT_TRUE(IsInt(Int(n)));
    EXPECT_EQ(IntValue(Int(n)), n);
  }
  EXPECT_FALSE(FitsInt(kMaxInt + 1));
  EXPECT_FALSE(FitsInt(kMinInt - 1));
}

TEST_F(Layout, EachAtomIsOfExactlyOneKind) {
  for (const Term t : ReadAll("1 -1 1.5 99999999999999999999 a True \"s\" () (a) ($x) $x")) {
    const int kinds =
        IsNumber(t) + IsSymbol(t) + IsString(t) + IsCons(t) + IsVariable(t) + (t == kNil);
    EXPECT_EQ(kinds, 1) << Show(t);
    EXPECT_FALSE(IsStatus(t) || IsSlot(t) || IsPartial(t)) << Show(t);
  }
}

TEST_F(Layout, AVariableAnywhereInsideMakesATermOpen) {
  EXPECT_FALSE(IsOpen(Read("(a (b 1.5) \"$x\")")));
  EXPECT_TRUE(IsOpen(Read("(a (b (c $x)) d)")));
  EXPECT_TRUE(IsOpen(m.Partial(Read("f"), Read("($x)"))));
}

TEST_F(Layout, APrivateSymbolDiffersFromTheOneItPrintsAs) {
  const Term hidden = runtime.symbols.Private("a");
  EXPECT_EQ(Show(hidden), "a");
  EXPECT_NE(hidden, Read("a"));
  EXPECT_EQ(runtime.symbols.Intern("a"), Read("a"));
}

TEST_F(Layout, ACopySharesItsNewVariablesAsTheOriginalDid) {
  const Term original = Read("(f $x $y $x)");
  EXPECT_EQ(Show(m.List({original, Copy(m, original)})), "((f $_0 $_1 $_0) (f $_2 $_3 $_2))");
}

TEST_F(Layout, ACopyKeepsItsBindingsThroughBacktracking) {
  const Terms t = ReadAll("(f $x) $x");
  m.Bind(t[1], Int(7));
  const Term copy = Copy(m, t[0]);
  m.Undo(0);
  EXPECT_EQ(Show(copy), "(f 7)");
  EXPECT_EQ(Show(t[0]), "(f $_0)");
}

TEST_F(Layout, AnExpressionEndsInNilAVariableOrItself) {
  const Term tail = m.NewVariable();
  const Term list = m.Cons(Int(1), tail);
  EXPECT_EQ(EndOfList(Read("(1 2)")), kNil);
  EXPECT_EQ(EndOfList(list), tail);
  m.Bind(tail, list);
  EXPECT_EQ(EndOfList(list), kNone);
}

}  // namespace
}  // namespace mj
