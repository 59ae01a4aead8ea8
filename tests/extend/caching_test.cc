// Memoisation and tabling at full size.
#include <bitset>

#include "tests/extend/fixture.h"

namespace mj {
namespace {

using Caching = ExtensionTest;

TEST_F(Caching, CachedRecursionIsAsDeepAsAnyOther) {
  EXPECT_EQ(Run(R"(!(import! &self (library lib_memo)) !(import! &self (library lib_tabling))
                   (= (a $n) (if (== $n 0) 0 (+ 1 (a (- $n 1)))))
                   (= (b $n) (if (== $n 0) 0 (+ 1 (b (- $n 1)))))
                   !(memoize a) !(tabled (b $n)) !(a 100000) !(b 100000))"),
            "true true true true 100000 100000");
}

TEST_F(Caching, TablesAgreeWithWarshallOnRandomGraphs) {
  constexpr int kNodes = 9;
  Run(R"(!(import! &self (library lib_tabling))
         (= (e $x) (match &g (edge $x $y) $y))
         !(tabled (l $x)) (= (l $x) (e (l $x))) (= (l $x) (e $x))
         !(tabled (r $x)) (= (r $x) (r (e $x))) (= (r $x) (e $x))
         !(tabled (d $x)) (= (d $x) (d (d $x))) (= (d $x) (e $x))
         !(tabled (p $x)) !(tabled (q $x))
         (= (p $x) (q (e $x))) (= (q $x) (p $x)) (= (q $x) $x))");
  std::mt19937 random(7);
  for (int round = 0; round < 30; ++round) {
    Run("!(clear-space! &g)");
    std::array<std::bitset<kNodes>, kNodes> reaches;
    for (int edges = 4 + round / 2; edges > 0; --edges) {
      const size_t from = random() % kNodes;
      const size_t to = random() % kNodes;
      reaches[from][to] = true;
      Run(absl::StrCat("!(add-atom &g (edge ", from, " ", to, "))"));
    }
    for (int via = 0; via < kNodes; ++via) {
      for (auto& row : reaches) row |= row[via] ? reaches[via] : row;
    }
    for (int from = 0; from < kNodes; ++from) {
      Terms expected;
      for (int to = 0; to < kNodes; ++to) {
        if (reaches[from][to]) expected.push_back(Int(to));
      }
      const std::string wanted = Show(m.List(expected));
      for (const char* name : {"l", "r", "d", "p"}) {
        EXPECT_EQ(Run(absl::StrCat("!(msort (collapse (", name, " ", from, ")))")), wanted) << name;
      }
    }
  }
}

}  // namespace
}  // namespace mj
