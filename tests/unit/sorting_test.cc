#include "runtime/builtins/sorting.h"

#include <gtest/gtest.h>

#include <random>
#include <ranges>

namespace mj {
namespace {

// Integers with the same tens are equal, so the units show whether their order was kept.
bool FewerTens(Term a, Term b) { return IntValue(a) / 10 < IntValue(b) / 10; }

TEST(Sorting, AgreesWithTheStandardStableSort) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (size_t size = 0; size < 300; ++size) {
    std::vector<Term> items(size);
    for (Term& item : items) item = Int(static_cast<int64_t>(random() % 200));
    std::vector<Term> expected = items;
    std::ranges::stable_sort(expected, FewerTens);
    StableSort(items, FewerTens);
    EXPECT_EQ(items, expected);
  }
}

TEST(Sorting, AKnownRunChangesNoResult) {
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto any = [&random] { return Int(static_cast<int64_t>(random() % 500)); };
  std::vector<Term> known;
  for (int round = 0; round < 500; ++round) {
    std::vector<Term> items(random() % 4);
    std::ranges::generate(items, any);
    std::ranges::copy(known | std::views::drop(random() % 4), std::back_inserter(items));
    std::generate_n(std::back_inserter(items), random() % 3, any);
    std::vector<Term> expected = items;
    std::ranges::stable_sort(expected, FewerTens);
    StableSort(items, FewerTens, known);
    ASSERT_EQ(items, expected);
    known = items;
  }
}

TEST(Sorting, AQueueWithANewElementTakesAboutOneComparisonEach) {
  constexpr int kSize = 10'000;
  std::vector<Term> queue{Int(kSize / 4)};
  for (int i = 0; i < kSize; ++i) queue.push_back(Int(i));
  int comparisons = 0;
  StableSort(queue, [&](Term a, Term b) {
    ++comparisons;
    return IntValue(a) < IntValue(b);
  });
  EXPECT_TRUE(std::ranges::is_sorted(queue, {}, IntValue));
  EXPECT_LT(comparisons, 2 * kSize);
}

}  // namespace
}  // namespace mj
