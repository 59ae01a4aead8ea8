// The router, as a provider sees it.
#include <absl/strings/str_join.h>

#include "seams/seams.h"
#include "tests/extend/fixture.h"

namespace mj {
namespace {

using testing::HasSubstr;
using Ability = SpaceProvider::Ability;

// Keeps its atoms as text, offers all of them for any pattern, and logs what it is asked.
class ListProvider final : public SpaceProvider {
 public:
  bool Can(Term, Ability ability) const override { return std::ranges::count(lacks, ability) == 0; }
  std::string Refusal(Term, Ability) const override { return "ask the librarian"; }
  bool IsExact(Machine&, Term, Term) override { return exact; }
  std::optional<Delivery> Delivers(Term) const override { return delivery; }
  bool LostTransport() const override { return disconnected; }

  std::unique_ptr<Candidates> Match(Machine& m, Term, Term pattern,
                                    std::optional<size_t> limit) override {
    Log("match " + Text(m, pattern) + (limit ? absl::StrCat(" limit ", *limit) : ""));
    return std::make_unique<Each>(*this, atoms);
  }
  std::unique_ptr<Candidates> Enumerate(Machine&, Term) override {
    Log("enumerate");
    return std::make_unique<Each>(*this, atoms);
  }
  std::optional<Join> Plan(Machine&, Term, std::span<const Term>) override {
    if (claimed.empty()) return std::nullopt;
    return Join{claimed, rest, std::make_unique<Each>(*this, rows)};
  }
  Outcome Add(Machine& m, Term, Term atom) override {
    if (Text(m, atom) == "unwanted") return kFail;
    Log("add " + atoms.emplace_back(Text(m, atom)));
    return kTrue;
  }
  Outcome AddMany(Machine& m, Term, std::span<const Term> batch) override {
    for (const Term atom : batch) atoms.push_back(Text(m, atom));
    return Log(absl::StrCat("add-many ", batch.size()));
  }
  Outcome Remove(Machine& m, Term, Term atom) override {
    if (thefts > 0) {
      --thefts;
      atoms.erase(atoms.begin());
    }
    const auto found = std::ranges::find(atoms, Text(m, atom));
    return Bool(found != atoms.end() && (atoms.erase(found), true));
  }
  Outcome Clear(Machine&, Term) override { return atoms.clear(), Log("clear"); }
  Outcome Begin(Machine&, Term) override { return before_ = atoms, Log("begin"); }
  Outcome Commit(Machine&, Term) override { return commits ? Log("commit") : kFail; }
  void Rollback(Machine&, Term) override { atoms = before_, Log("rollback"); }

  std::string TakeLog() { return absl::StrJoin(std::exchange(log_, {}), "; "); }

  // Reading the atom `fault` raises. A candidate's annotation is its length.
  std::vector<std::string> atoms;
  std::vector<Ability> lacks;
  bool exact = false;
  bool commits = true;
  int thefts = 0;  // So many removals find that another process has just taken the first atom.
  bool disconnected = false;
  std::optional<Delivery> delivery;
  std::vector<size_t> claimed;
  std::vector<size_t> rest;
  std::vector<std::string> rows;
  size_t pulled = 0;

 private:
  class Each final : public Candidates {
   public:
    Each(ListProvider& owner, std::vector<std::string> texts)
        : owner_(owner), texts_(std::move(texts)) {}
    Outcome Next(Machine& m) override {
      if (next_ == texts_.size()) return kFail;
      ++owner_.pulled;
      const std::string& text = texts_[next_++];
      if (text == "fault") return m.Raise(Word(m, "disk-fault"), "met a disk fault");
      return Reader(m, text).OnlyAtom().value();
    }
    Outcome Annotation(Machine&) override { return Int(std::ssize(texts_[next_ - 1])); }

   private:
    ListProvider& owner_;
    std::vector<std::string> texts_;
    size_t next_ = 0;
  };

  static std::string Text(Machine& m, Term t) { return Print(m.runtime.symbols, t); }
  Term Log(std::string entry) { return log_.push_back(std::move(entry)), kTrue; }

  std::vector<std::string> log_;
  std::vector<std::string> before_;
};

class Provider : public ExtensionTest {
 protected:
  Provider() : ExtensionTest({.jit = JitMode::kOff, .gc_stress = true}) {
    EXPECT_EQ(router.claims.Add(m, {{"&db"}, "list", shared}), kTrue);
    db.atoms = {"(e a b)", "(e b ccc)", "(e c dd)"};
  }

  Router& router = engine.seams().router;
  std::shared_ptr<ListProvider> shared = std::make_shared<ListProvider>();
  ListProvider& db = *shared;
};

TEST_F(Provider, CandidatesAreUnifiedAgainAndWritesReachIt) {
  EXPECT_EQ(Run("!(match &db (e b $y) $y) !(add-atom &db (f 1)) !(remove-atom &db (e $_ $_)) "
                "!(get-atoms &db) !(clear-space! &db) !(get-atoms &db)"),
            "ccc true true (f 1) true");
  EXPECT_THAT(Run("!(space-atom-count &db)"), HasSubstr("counts native spaces only"));
}

TEST_F(Provider, ClaimsClashByOwnerAndGiveWayToNativeStorage) {
  EXPECT_EQ(router.claims.Add(m, {{"&d", true}, "rival", shared}), kUnwind);
  EXPECT_THAT(m.error.message, testing::AllOf(HasSubstr("`rival`"), HasSubstr("`list`")));
  EXPECT_EQ(router.claims.Add(m, {{"db"}, "list", shared}), kUnwind);
  EXPECT_EQ(router.claims.Add(m, {{"&db"}, "list", shared}), kTrue);
  EXPECT_EQ(router.claims.Add(m, {{"&db:", true}, "list", shared}), kTrue);
  EXPECT_EQ(
      Run("!(import! &self (library lib_reflect)) !(space-claims) !(match &db:x (e a $y) $y)"),
      "true (&db list) ((prefix &db:) list) b");
  EXPECT_EQ(router.claims.Remove(m, {"&db"}, "rival"), kUnwind);
  EXPECT_EQ(router.claims.Remove(m, {"&db"}, "list"), kTrue);
  EXPECT_EQ(router.claims.Remove(m, {"&db"}, "list"), kTrue);
  EXPECT_EQ(Run("!(collapse (get-atoms &db))"), "()");
}

TEST_F(Provider, NativeAtomsOutlastAClaimAndItsEquationsDoNot) {
  Run("!(add-atom &late mine)");
  router.claims.Add(m, {{"&late"}, "list", shared});
  EXPECT_EQ(Run("!(add-atom &late (= (f) 1)) !(match &late mine hidden) !(evalc (f) &late)"),
            "true 1");
  router.claims.Remove(m, {"&late"}, "list");
  EXPECT_EQ(Run("!(get-atoms &late) !(evalc (f) &late)"), "mine (f)");
}

TEST_F(Provider, WhatItLacksIsRefusedByName) {
  db.lacks = {Ability::kMatch, Ability::kRemove, Ability::kRules};
  EXPECT_EQ(Run("!(match &db (e a $y) $y)"), "b");
  EXPECT_THAT(Run("!(remove-atom &db x)"),
              HasSubstr("`&db` does not offer `remove`: ask the librarian"));
  EXPECT_THAT(Run("!(add-atom &db (= (f) 1))"), HasSubstr("does not offer `rules`"));
  EXPECT_THAT(Run("!(add-atom &db unwanted)"), HasSubstr("failed at `add`"));
  db.lacks.push_back(Ability::kEnumerate);
  EXPECT_THAT(Run("!(match &db (e a $y) $y)"), HasSubstr("does not offer `match`"));
}

TEST_F(Provider, ABatchArrivesWholeUnlessItHoldsAnEquation) {
  Run("!(add-atoms! &db (p q r))");
  EXPECT_EQ(db.TakeLog(), "add-many 3");
  EXPECT_EQ(Run("!(add-atoms! &db (quote (s (= (f) 5)))) !(evalc (f) &db) !(f)"), "true 5 (f)");
  EXPECT_EQ(db.TakeLog(), "add s; add (= (f) 5)");
  db.atoms.emplace_back("(= (g) 6)");
  EXPECT_EQ(Run("!(remove-atom &db (= (f) $_)) !(evalc ((f) (g)) &db)"), "true ((f) (g))");
}

TEST_F(Provider, ItSeesBoundPositionsAndIsPulledLazily) {
  EXPECT_EQ(Run("!(once (match &db (, (e $x $y) (e $y $z)) $z))"), "ccc");
  EXPECT_EQ(db.TakeLog(), "match (e $_0 $_1); match (e b $_0)");
  EXPECT_EQ(db.pulled, 3);
}

TEST_F(Provider, ALimitReachesOnlyAnExactPatternThatIsItsOwnTemplate) {
  const std::string query = "(match &db (e $x $y) (e $x $y))";
  const auto pushes = [&](const std::string& match) {
    Run("!(take 2 " + match + ")");
    const bool pushed = db.TakeLog().ends_with("limit 2");
    EXPECT_THAT(Run("!(explain " + match + ")"),
                HasSubstr(pushed ? "(pushes true)" : "(pushes false)"));
    return pushed;
  };
  EXPECT_FALSE(pushes(query));
  db.exact = true;
  EXPECT_TRUE(pushes(query));
  EXPECT_EQ(Run("!(take 2 " + query + ")"), "(e a b) (e b ccc)");
  EXPECT_FALSE(pushes("(match &db (e $x $y) $x)"));
  Run("!(add-atom &metta (handles &db (e $a $b) Partial))");
  EXPECT_FALSE(pushes(query));
}

TEST_F(Provider, TheMostCautiousAdvisorWins) {
  db.exact = true;
  const auto advise = [&](Trust trust) {
    return router.routes.AddAdvisor([trust](Machine&, const Space& space, Term) {
      return space.foreign ? Advice{trust, "it is stale"} : Advice{};
    });
  };
  advise(Trust::kInexact);
  const HandlerId refuser = advise(Trust::kRefuse);
  advise(Trust::kExact);
  EXPECT_THAT(Run("!(match &db (e a $y) $y)"),
              HasSubstr("refuses the query `(e a $_0)`: it is stale"));
  router.routes.RemoveAdvisor(refuser);
  EXPECT_THAT(Run("!(explain (match &db (e a b) (e a b)))"), HasSubstr("inexact advisor"));
}

TEST_F(Provider, AClaimedJoinIsTrustedAndTheRestIsMatched) {
  db.claimed = {0, 2};
  db.rest = {1};
  db.rows = {"((from a) (to b))", "((from b) (to nowhere))"};
  const std::string query = "(match &db (, (from $x) (e $x $y) (to $y)) ($x $y))";
  EXPECT_EQ(Run("!" + query), "(a b)");
  EXPECT_EQ(db.TakeLog(), "match (e a b); match (e b nowhere)");
  EXPECT_THAT(Run("!(explain " + query + ")"),
              HasSubstr("(plan (claimed (from $_0) (to $_1)) (rest (e $_0 $_1)))"));
  db.rest = {};
  EXPECT_THAT(Run("!" + query), HasSubstr("each pattern must be either claimed or left"));
}

TEST_F(Provider, TopTakesTheBestByAnnotation) {
  EXPECT_EQ(Run("!(add-atom &metta (annotations &db ranked)) !(top 2 (match &db (e $_ $y) $y))"),
            "true ccc dd");
  db.exact = true;
  db.TakeLog();
  Run("!(add-atom &metta (emits &db best-first)) !(top 2 (match &db (e $x $y) (e $x $y)))");
  EXPECT_EQ(db.TakeLog(), "match (e $_0 $_1) limit 2");
}

TEST_F(Provider, AnnotationsAreExtendedAlongADerivation) {
  EXPECT_EQ(Run("!(annotation)"), "(annotation)");
  Run("!(add-atom &metta (annotations &db prob))");
  EXPECT_EQ(Run("!(annotation) !(match &db (e $_ $y) ($y (annotation))) !(annotation)"),
            "1 (b 7) (ccc 9) (dd 8) 1");
  EXPECT_EQ(Run("!(match &db (, (e $_ $y) (e $y $z)) ($z (annotation)))"), "(ccc 63)");
  EXPECT_EQ(Run("!(progn (collapse (match &db (e $_ $_) found)) (annotation))"), "1");
}

TEST_F(Provider, TopOrdersWholeDerivationsAndKeepsTheirBindings) {
  Run("!(add-atom &metta (annotations &db tropical))"
      "(= (walk $x) (match &db (e $x $y) $y))"
      "(= (walk $x) (match &db (, (e $x $y) (e $y $z)) $z))");
  EXPECT_EQ(Run("!(let $to (top 4 (walk $from)) ($from $to (annotation)))"),
            "(a b 7) (c dd 8) (b ccc 9) (a ccc 16)");
  EXPECT_EQ(Run("!(top 2 (match &db (, (e $x $_) (e $y $_)) ($x $y)))"), "(a a) (a c)");
  EXPECT_EQ(Run("!(top 2 (superpose ((walk b) free)))"), "free ccc");
}

TEST_F(Provider, ProvenanceCarriesSourcesAndHasNoOrder) {
  Run("!(add-atom &metta (annotations &db prov))");
  EXPECT_EQ(Run("!(match &db (, (e a $y) (e $y $_)) (annotation))"), "(times 7 9)");
  EXPECT_THAT(Run("!(top 1 (id (match &db (e $x $_) $x)))"), HasSubstr("`prov` has none"));
}

TEST_F(Provider, ATransactionBeginsOnceAndEndsOnce) {
  Run("!(transaction (match &db (e a b) read)) !(transaction ((add-atom &db p) (add-atom &db q)))");
  EXPECT_EQ(db.TakeLog(), "begin; match (e a b); commit; begin; add p; add q; commit");
  Run("!(transaction (progn (add-atom &db r) (empty)))");
  EXPECT_EQ(db.TakeLog(), "begin; add r; rollback");
  EXPECT_THAT(Run("!(transaction (collapse (transaction (progn (add-atom &db r) (empty)))))"),
              HasSubstr("cannot undo a part"));
  EXPECT_EQ(db.TakeLog(), "begin; add r; rollback");
  EXPECT_THAT(Run("!(add-atom &metta (writes &db atomic-single)) !(transaction (add-atom &db r))"),
              HasSubstr("a transaction cannot write to `&db`"));
  Run("!(add-atom &metta (writes &db best-effort)) !(transaction (add-atom &db r))");
  EXPECT_EQ(db.TakeLog(), "add r");
}

TEST_F(Provider, ATransactionReadsOneThatCannotJoinIt) {
  db.lacks = {Ability::kTransactions};
  EXPECT_EQ(Run("!(transaction (match &db (e a $y) $y))"), "b");
  EXPECT_EQ(db.TakeLog(), "match (e a $_0)");
}

TEST_F(Provider, APartialCommitNamesItsSpacesAndKeepsTheirEquations) {
  const auto other = std::make_shared<ListProvider>();
  other->commits = false;
  router.claims.Add(m, {{"&other"}, "list", other});
  const std::string both =
      "(transaction (progn (add-atom &db (= (f) 1)) (add-atom &other x) (add-atom &own x)))";
  EXPECT_EQ(Run("!(let (Error $formal $_) (catch " + both + ") $formal)"),
            "(metta_partial_commit (&db) (metta_foreign_write_failed &other commit))");
  EXPECT_EQ(Run("!(evalc (f) &db) !(collapse (get-atoms &other)) !(collapse (get-atoms &own))"),
            "1 () ()");
  EXPECT_THAT(Run("!" + both), HasSubstr("committed in `&db` and rolled back everywhere else"));
  // One that was only read commits first, so that its refusal stops every write.
  db.TakeLog();
  Run("!(catch (transaction (progn (add-atom &db y) (collapse (get-atoms &other)))))");
  EXPECT_EQ(db.TakeLog(), "begin; add y; rollback");
}

TEST_F(Provider, SubtractingLooksAgainWhenItsAtomHasBeenTaken) {
  db.thefts = 2;
  EXPECT_EQ(Run("!(subtract-atom &db (e $x $y)) !(subtract-atom &db (e $x $y))"), "true false");
  db.atoms = {"(e  spelt otherwise)"};
  EXPECT_THAT(Run("!(subtract-atom &db (e $x $y))"), HasSubstr("does not find it to remove it"));
}

TEST_F(Provider, AClosedSpaceRefusesWritesUntilItIsMadeAgain) {
  Run("!(add-atom &db x)");
  router.claims.Remove(m, {"&db"}, "list");
  for (const char* write : {"!(add-atom &db x)", "!(remove-atom &db x)", "!(add-atoms! &db (x))",
                            "!(subtract-atom &db x)", "!(clear-space! &db)"}) {
    EXPECT_THAT(Run(write), HasSubstr("`&db`, whose provider is closed"));
  }
  EXPECT_EQ(Run("!(new-space &db) !(add-atom &db x) !(get-atoms &db)"), "&db true x");
}

TEST_F(Provider, AJoinMayPassThroughACyclicBinding) {
  db.atoms = {"(same $a $a)"};
  EXPECT_EQ(Run("!(match &db (, (same $x (f $x)) (same $x $y)) found)"), "found");
  EXPECT_EQ(db.TakeLog(), "match (same $_0 (f $_0)); match (same $_0 $_1)");
}

TEST_F(Provider, AFailureAbortsEmptiesOrIsKept) {
  db.atoms = {"(e a b)", "fault"};
  const std::string query = "!(match &db (e $x $y) $y)";
  EXPECT_THAT(Run(query), HasSubstr("met a disk fault"));
  EXPECT_EQ(Run("!(add-atom &metta (on-error &db $any empty))" + query), "true b");
  EXPECT_EQ(Run("!(add-atom &metta (on-error &db (e $a $b) keep))" + query),
            "true b (Error (e $_0 $_1) disk-fault)");
  db.disconnected = true;
  EXPECT_THAT(Run(query), HasSubstr("met a disk fault"));
}

TEST_F(Provider, WatchingNeedsAPromise) {
  Space& space = runtime.program.SpaceNamed(Word(m, "&db"));
  EXPECT_EQ(router.watchers.Add(m, &space, [](Machine&, const AtomEvent&) { return true; }), 0);
  const std::string reaction = "!(add-atom &metta (on &db $x (insert &log $x)))";
  EXPECT_THAT(Run(reaction), HasSubstr("promises no events"));
  db.delivery = {"at-most-once", "unordered"};
  Run(reaction + "!(add-atom &db here)");
  EXPECT_EQ(router.writer.Announce(m, space, Word(m, "elsewhere"), /*added=*/true), kTrue);
  EXPECT_EQ(Run("!(get-atoms &log)"), "here elsewhere");
}

TEST_F(Provider, EveryWatcherHearsEveryWriteAndOtherSpacesAreNotRouted) {
  Space& watched = runtime.program.SpaceNamed(Word(m, "&w"));
  std::string heard;
  const HandlerId failing = router.watchers.Add(m, &watched, [](Machine& m, const AtomEvent&) {
    return m.Raise(Word(m, "broken"), "has a broken watcher") != kUnwind;
  });
  const HandlerId noting = router.watchers.Add(m, &watched, [&](Machine&, const AtomEvent& event) {
    heard += (event.added ? "+" : "-") + Show(event.atom) + (event.undoes ? "! " : " ");
    return true;
  });
  EXPECT_THAT(Run("!(add-atom &w (n 1))"), HasSubstr("has a broken watcher"));
  router.watchers.Remove(failing);
  Run("!(add-atom &w (n 2)) !(remove-atom &w (n $_)) !(transaction (progn (add-atom &w x) "
      "(empty)))");
  EXPECT_EQ(heard, "+(n 1) +(n 2) -(n 1) -(n 2) +x -x! ");
  EXPECT_FALSE(runtime.program.self().routes_writes);
  router.watchers.Remove(noting);
  EXPECT_FALSE(watched.routes_writes);
}

TEST_F(Provider, ItCanBeAParentAndIsNeverTabledForLong) {
  EXPECT_EQ(
      Run("!(new-space &kid (inherits &db)) !(add-atom &kid (e a z)) !(match &kid (e a $y) $y)"),
      "&kid true z b");
  Run("!(import! &self (library lib_tabling)) !(tabled (t)) (= (t) (match &db (e a $y) $y)) !(t)");
  db.atoms = {"(e a new)"};
  EXPECT_EQ(Run("!(t)"), "new");
}

}  // namespace
}  // namespace mj
