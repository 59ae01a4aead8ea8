// Spaces and their indexes, against a plain scan of a vector.
#include <absl/strings/str_cat.h>

#include "runtime/machine/copy.h"
#include "runtime/machine/cursor.h"
#include "runtime/machine/unify.h"
#include "tests/unit/terms_fixture.h"

namespace mj {
namespace {

using Texts = std::vector<std::string>;

class SpaceAgainstScan : public TermsTest, public testing::WithParamInterface<int> {
 protected:
  SpaceAgainstScan() { random.seed(GetParam()); }

  // Mostly rows of one relation, so that its table grows enough to be indexed.
  std::string RandomAtom(bool ground) {
    if (Below(10) == 0) return RandomText(2, ground);
    return "(r " + RandomText(0, ground) + " (k " + RandomText(0, ground) + ") " +
           RandomText(1, ground) + ")";
  }

  // The atom's text, with variables or other terms for some of its parts.
  std::string Loosened(Term atom, int depth) {
    if (depth > 0 && Below(3) == 0)
      return Below(8) == 0 ? RandomText(1) : absl::StrCat("$", Below(9));
    const Terms parts = PartsOf(atom);
    if (parts.empty()) return Show(atom);
    std::string text;
    for (const Term part : parts)
      text += " " + (depth == 0 && text.empty() ? Show(part) : Loosened(part, depth + 1));
    return "(" + text + ")";
  }

  // The pattern as each atom that matches it leaves it.
  Texts Scan(Term pattern) {
    Texts answers;
    for (const Term atom : atoms) {
      if (Unify(m, pattern, atom)) Note(pattern, answers);
      m.Undo(0);
    }
    return answers;
  }

  Texts Drain(Outcome cursor, Term pattern) {
    Texts answers;
    for (bool more = cursor != kFail; more; m.Undo(0)) {
      const Yield yield = Advance(m, *cursor);
      if (yield != Yield::kNoAnswer) Note(pattern, answers);
      more = yield == Yield::kAnswer;
    }
    return answers;
  }

  void Note(Term answer, Texts& answers) {
    if (!IsCyclic(m, answer)) answers.push_back(Show(answer));
  }

  void Add() {
    atoms.push_back(Read(RandomAtom(/*ground=*/GetParam() % 2 == 0 || Below(10) != 0)));
    space.Add(atoms.back());
  }

  void Remove(Term pattern) {
    const Space::Rows rows = space.Find(m, pattern);
    ASSERT_EQ(rows.size(), std::erase_if(atoms, [&](Term t) { return Unifiable(m, pattern, t); }))
        << Show(pattern);
    space.Remove(rows);
  }

  Space& space = runtime.program.SpaceNamed(runtime.symbols.Intern("&tested"));
  std::vector<Term> atoms;
};

TEST_P(SpaceAgainstScan, GivesTheSameAnswersInTheSameOrder) {
  size_t answers = 0;
  for (int round = 0; round < 400; ++round) {
    for (size_t more = Below(6); more > 0; --more) Add();
    const Term pattern = Read(RandomAtom(/*ground=*/false));
    const Texts expected = Scan(pattern);
    ASSERT_EQ(Drain(space.OpenAtom(m, pattern), pattern), expected) << Show(pattern);
    answers += expected.size();
    if (Below(8) == 0) Remove(pattern);
    ASSERT_EQ(space.size(), atoms.size());
  }
  EXPECT_GT(answers, 400);
}

TEST_P(SpaceAgainstScan, ACursorSeesTheAtomsThatWerePresentWhenItOpened) {
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 200; ++i) Add();
    const Term pattern = Read("(r " + RandomText(0) + " $b $c)");
    const Texts expected = Scan(pattern);
    const Outcome cursor = space.OpenAtom(m, pattern);
    for (int i = 0; i < 50; ++i) Add();
    // Removing nearly everything has the table replaced by a compact one.
    Remove(Read(round % 2 == 0 ? "(r $a $b $c)" : "(r $a (k 1) $c)"));
    ASSERT_EQ(Drain(cursor, pattern), expected) << Show(pattern);
  }
}

TEST_P(SpaceAgainstScan, RestoredAtomsAreFoundInTheirOldPlaces) {
  for (int i = 0; i < 300; ++i) Add();
  for (int round = 0; round < 100; ++round) {
    const Space::Rows rows = space.Find(m, Read(RandomAtom(/*ground=*/false)));
    std::vector<Space::Removed> removed;
    for (const Space::Row row : rows) removed.push_back({row, space.IsAmongOthers(row)});
    space.Remove(rows);
    // This has indexes built, and moved on, while the rows are dead.
    const Term pattern = Read(RandomAtom(/*ground=*/false));
    Drain(space.OpenAtom(m, pattern), pattern);
    space.Restore(removed);
    ASSERT_EQ(Drain(space.OpenAtom(m, pattern), pattern), Scan(pattern)) << Show(pattern);
  }
}

TEST_P(SpaceAgainstScan, FindsKeysThatAreDeepAndFarToTheRight) {
  const auto random_atom = [this](bool ground) {
    std::string leaves;
    for (int i = 0; i < 5; ++i)
      leaves += Below(ground ? 1 : 4) == 3 ? " $_" : Below(2) == 0 ? " a" : " 1";
    return Read("(r a b c d e f g (p (q (s (t" + leaves + ")))) " + RandomText(1, ground) + ")");
  };
  for (int i = 0; i < 400; ++i) space.Add(atoms.emplace_back(random_atom(GetParam() % 2 == 0)));
  size_t answers = 0;
  for (int round = 0; round < 200; ++round) {
    const Term pattern = random_atom(/*ground=*/round % 2 == 0);
    const Texts expected = Scan(pattern);
    ASSERT_EQ(Drain(space.OpenAtom(m, pattern), pattern), expected) << Show(pattern);
    answers += expected.size();
  }
  EXPECT_GT(answers, 200);
}

// Each run of atoms suits a layout, and the next run breaks that in one more place.
TEST_P(SpaceAgainstScan, AnswersAlikeUnderEachLayout) {
  const auto shaped = [this](int odd, bool ground) {
    const auto leaf = [&] { return RandomText(0, ground); };
    const std::array places{"(k " + leaf() + ")", "(p (q " + leaf() + " 0) (k " + leaf() + "))",
                            "(" + leaf() + " " + leaf() + ")", leaf()};
    std::string text = "(r";
    for (int i = 0; i < std::ssize(places); ++i)
      text += " " + (i < odd && Below(3) == 0 ? RandomText(2, ground) : places[i]);
    return Read(text + ")");
  };
  std::vector<Term> layouts;
  size_t answers = 0;
  for (int odd = 0; odd < 4; ++odd) {
    const Term all = Read("(r $a $b $c $d)");
    const Texts before = Scan(all);
    const Outcome cursor = space.OpenAtom(m, all);
    const Space::Rows gone =
        GetParam() < 2 ? space.Find(m, Read("(r (k 1) $b $c $d)")) : Space::Rows();
    std::vector<Space::Removed> removed;
    for (const Space::Row row : gone) removed.push_back({row, false});
    space.Remove(gone);
    for (int i = 0; i < 200; ++i)
      space.Add(atoms.emplace_back(shaped(odd, GetParam() % 2 == 0 || Below(10) != 0)));
    layouts.push_back(space.OnlyTableFor(5, Head(all))->layout());
    space.Restore(removed);
    ASSERT_EQ(Drain(cursor, all), before);
    for (int round = 0; round < 200; ++round) {
      const Term pattern = Read(Loosened(atoms[Below(atoms.size())], /*depth=*/0));
      const Texts expected = Scan(pattern);
      ASSERT_EQ(Drain(space.OpenAtom(m, pattern), pattern), expected) << Show(pattern);
      answers += expected.size();
    }
  }
  EXPECT_EQ(Show(layouts.front()), "(r (k 0) (p (q 0 0) (k 0)) (0 0) 0)");
  EXPECT_EQ(Show(layouts.back()), "(r 0 0 0 0)");
  EXPECT_GT(answers, 800);
  const Term any_head = Read("($r (k 1) $b $c $d)");
  EXPECT_EQ(Drain(space.OpenAtom(m, any_head), any_head), Scan(any_head));
}

INSTANTIATE_TEST_SUITE_P(Seeds, SpaceAgainstScan, testing::Range(0, 4));

}  // namespace
}  // namespace mj
