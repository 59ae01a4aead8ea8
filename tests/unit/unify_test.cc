#include "runtime/machine/unify.h"

#include "runtime/machine/copy.h"
#include "tests/unit/terms_fixture.h"

namespace mj {
namespace {

class Unification : public TermsTest {
 protected:
  // The solution of $x = shape, where the shape mentions $x.
  Term Knot(const std::string& shape) {
    const Terms t = ReadAll("$x " + shape);
    EXPECT_TRUE(Unify(m, t[0], t[1]));
    return t[1];
  }
};

TEST_F(Unification, BindsVariablesOnBothSides) {
  const Terms t = ReadAll("(f $x (g 2) $z) (f 1 $y $x)");
  ASSERT_TRUE(Unify(m, t[0], t[1]));
  EXPECT_EQ(Show(t[0]), "(f 1 (g 2) 1)");
  EXPECT_EQ(Show(t[1]), "(f 1 (g 2) 1)");
}

TEST_F(Unification, TellsApartWhatOnlyLooksAlike) {
  for (const char* pair :
       {"1 1.0", "0.0 -0.0", "a \"a\"", "(a) (a a)", "() (())", "($x $x) (1 2)"}) {
    const Terms t = ReadAll(pair);
    EXPECT_FALSE(Unifiable(m, t[0], t[1])) << pair;
  }
}

TEST_F(Unification, AFailedTryLeavesNoBinding) {
  const Terms t = ReadAll("($x a $y) (1 b 2)");
  EXPECT_FALSE(TryUnify(m, t[0], t[1]));
  EXPECT_EQ(Show(t[0]), "($_0 a $_1)");
}

TEST_F(Unification, IsSymmetricAndMakesBothSidesIdentical) {
  int unified = 0;
  for (int i = 0; i < 5000; ++i) {
    const std::string text = RandomText(3) + " " + RandomText(3);
    const Terms t = ReadAll(text);
    const bool backwards = Unifiable(m, t[1], t[0]);
    ASSERT_EQ(TryUnify(m, t[0], t[1]), backwards) << text;
    ASSERT_EQ(Identical(m, t[0], t[1]), backwards) << text;
    unified += backwards;
  }
  EXPECT_GT(unified, 500);
}

TEST_F(Unification, VariantsAreWhatPrintsAlikeAndTheyHashAlike) {
  for (int i = 0; i < 5000; ++i) {
    const Term a = Read(RandomText(1));
    const Term b = Read(RandomText(1));
    const bool alike = Show(a) == Show(b);
    ASSERT_EQ(Variant(m, a, b), alike) << Show(a) << " and " << Show(b);
    ASSERT_EQ(HashTerm(m, a) == HashTerm(m, b) && alike, alike) << Show(a);
  }
}

TEST_F(Unification, DoesNotRecurseOnDeepTerms) {
  const Term leaf = m.NewVariable();
  const Term open = Nest(300'000, leaf);
  const Term ground = Nest(300'000, Int(1));
  EXPECT_TRUE(Variant(m, open, Copy(m, open)));
  EXPECT_TRUE(Compare(m, open, ground) < 0);
  ASSERT_TRUE(Unify(m, open, ground));
  EXPECT_EQ(Deref(leaf), Int(1));
}

TEST_F(Unification, CyclicTermsAreEqualWhenTheyUnfoldAlike) {
  const Term once = Knot("(f $x)");
  const Term twice = Knot("(f (f $x))");
  EXPECT_TRUE(Identical(m, once, twice));
  EXPECT_TRUE(Unifiable(m, once, twice));
  EXPECT_FALSE(Unifiable(m, once, Knot("(f (g $x))")));
}

TEST_F(Unification, ACyclicTermCanBeFoundCopiedAndPrinted) {
  const Term knot = Knot("(f $x $y)");
  EXPECT_TRUE(IsCyclic(m, knot));
  EXPECT_TRUE(IsCyclic(m, Copy(m, knot)));
  EXPECT_EQ(Show(knot), "(f ... $_0)");
}

TEST_F(Unification, ACycleIsFoundHoweverFarOffAndHoweverLong) {
  const auto wrapped = [&](Term t, int times) {
    while (times-- > 0) t = m.List({m.NewVariable(), t, m.NewVariable()});
    return t;
  };
  for (const int way_in : {0, 1, 7, 100, 2000}) {
    for (const int length : {1, 2, 33, 2000}) {
      const Term end = m.NewVariable();
      const Term loop = wrapped(end, length);
      const Term whole = wrapped(m.List({loop, loop}), way_in);
      EXPECT_FALSE(IsCyclic(m, whole));
      m.Bind(end, loop);
      EXPECT_TRUE(IsCyclic(m, whole));
    }
  }
}

TEST_F(Unification, SharingIsNotACycle) {
  Term shared = m.NewVariable();
  for (int i = 0; i < 100; ++i) shared = m.List({shared, shared});
  EXPECT_FALSE(IsCyclic(m, shared));
}

using Order = TermsTest;

TEST_F(Order, GoesByKindAndThenByValue) {
  const Terms t = ReadAll(R"($x -18446744073709551616 -1 1.0 1 1.5 18446744073709551616
                             "a" "b" () a ab b (a) (a a) (b))");
  for (size_t i = 0; i < t.size(); ++i) {
    for (size_t j = 0; j < t.size(); ++j) {
      EXPECT_TRUE(Compare(m, t[i], t[j]) == (i <=> j)) << Show(t[i]) << " and " << Show(t[j]);
    }
  }
}

TEST_F(Order, IsTotal) {
  std::string text;
  for (int i = 0; i < 200; ++i) text += RandomText(2) + " ";
  Terms t = ReadAll(text);
  std::ranges::stable_sort(t, [&](Term a, Term b) { return Compare(m, a, b) < 0; });
  for (size_t i = 0; i < t.size(); ++i) {
    for (size_t j = i; j < t.size(); ++j) {
      const bool same = Identical(m, t[i], t[j]);
      ASSERT_TRUE(Compare(m, t[i], t[j]) == (0 <=> (same ? 0 : 1))) << Show(t[i]) << Show(t[j]);
      ASSERT_TRUE(Compare(m, t[j], t[i]) == ((same ? 0 : 1) <=> 0)) << Show(t[i]) << Show(t[j]);
    }
  }
}

}  // namespace
}  // namespace mj
