// Random transactions against a plain list.
#include <random>

#include "tests/extend/fixture.h"

namespace mj {
namespace {

class RandomTransactions : public ExtensionTest {
 protected:
  // Each pair is both a fact (row KEY VALUE) in &s and an equation (= (f KEY) VALUE) in &self.
  using Rows = std::vector<std::pair<int, int>>;

  int Below(int bound) { return static_cast<int>(random_() % bound); }

  // Each of these gives code, and does to `rows` what the code should do.
  std::string Write(Rows& rows) {
    const int key = Below(4);
    const int value = Below(6);
    const int kind = Below(8);
    if (kind < 6) {
      rows.emplace_back(key, value);
    } else {
      std::erase_if(rows, [&](const auto& row) {
        return row.first == key && (kind == 7 || row.second == value);
      });
    }
    const std::string verb = kind < 6 ? "add-atom" : "remove-atom";
    const std::string second = kind == 7 ? "$_" : absl::StrCat(value);
    return absl::StrCat("(", verb, " &s (row ", key, " ", second, ")) (", verb, " &self (= (f ",
                        key, ") ", second, "))");
  }

  std::string Check(const Rows& rows) {
    const int key = Below(4);
    std::string all;
    std::string values;
    for (const auto& [first, second] : rows) {
      absl::StrAppend(&all, " (row ", first, " ", second, ")");
      if (first == key) absl::StrAppend(&values, " ", second);
    }
    ++checks;
    return absl::StrCat("(test (state ", key, ") (State (", all, ") (", values, ") (", values,
                        ")))");
  }

  std::string Transaction(Rows& rows, int depth) {
    Rows inside = rows;
    std::string body;
    for (int steps = 1 + Below(8); steps > 0; --steps) {
      const int kind = Below(6);
      body += kind == 0                ? Check(inside)
              : kind == 1 && depth > 0 ? Transaction(inside, depth - 1)
                                       : Write(inside);
    }
    const int ending = Below(4);
    if (ending >= 2) rows = inside;
    body += ending == 0 ? " (empty)" : ending == 1 ? " (/ 1 0)" : " done";
    return "(collapse (catch (transaction (progn " + body + "))))" + Check(rows);
  }

  size_t checks = 0;

 private:
  std::mt19937 random_{1};
};

TEST_F(RandomTransactions, KeepOrUndoTheirWritesWholeAtEveryDepth) {
  Run(R"((= (f never) never)
         (= (state $key) (State (collapse (get-atoms &s))
                                (collapse (match &s (row $key $value) $value))
                                (collapse (f $key)))))");
  Rows rows;
  for (int round = 0; round < 300; ++round) {
    checks = 0;
    const std::string code = "!(progn " + Transaction(rows, 3) + ")";
    const std::string printed = Run(code);
    size_t held = 0;
    for (size_t at = 0; (at = printed.find("✅", at)) != std::string::npos; ++at) ++held;
    ASSERT_EQ(held, checks) << code << "\n" << printed;
  }
}

}  // namespace
}  // namespace mj
