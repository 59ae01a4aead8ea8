// A large text gives the same forms and errors on all cores as on one.
#include "frontend/reader/read_ahead.h"

#include <random>

#include "tests/extend/fixture.h"

namespace mj {
namespace {

// Some of these have a line that starts with `(` and starts no form.
constexpr std::array kOddForms{"(outer\n(inner 1)\n(inner 2))",
                               "(text \"a\n(b\")",
                               "!\n(runs 1)",
                               "(open $x (f $x $y) $)",
                               "bare",
                               "()",
                               "(nested () (()) \"()\")",
                               "; (a comment\r",
                               "(n 1e400x 1e-400 -0.0 +7 - 2E13)",
                               "(truth True False true !x é)",
                               "(((((((((((((((((((deep)))))))))))))))))))",
                               "(big 123456789012345678901234567890 \"\\u00e9\\n\")"};

std::string LargeText(uint32_t seed, size_t odd_in_100) {
  std::mt19937 random(seed);
  std::string text = "; first\n";
  while (text.size() < 1'200'000) {
    if (random() % 100 < odd_in_100) {
      absl::StrAppend(&text, kOddForms[random() % kOddForms.size()], "\n");
    } else {
      absl::StrAppend(&text, "(edge (node n", random() % 900, ") (at (", random() % 50,
                      " 0.5)))\n");
    }
  }
  return text;
}

class ReadingAhead : public ExtensionTest {
 protected:
  // With each form's place, and then the error.
  std::string Forms(Reader& reader, absl::FunctionRef<std::optional<Reader::Form>()> next) {
    std::string all;
    while (const std::optional<Reader::Form> form = next()) {
      absl::StrAppend(&all, form->offset, form->runs ? "!" : " ", Show(form->term), "\n");
    }
    return all + ErrorOf(reader);
  }
  static std::string ErrorOf(const Reader& reader) {
    const SyntaxError error = reader.error().value_or(SyntaxError{});
    return absl::StrCat(error.offset, error.message);
  }
};

TEST_F(ReadingAhead, GivesTheSameForms) {
  for (const size_t odd : {0, 1, 30, 100}) {
    const std::string text = LargeText(odd, odd);
    Reader alone(m, text);
    Reader helped(m, text);
    // A space that has stored no expression is given them on the heap.
    ReadAhead ahead(m, helped, odd % 30 == 0 ? nullptr : &runtime.program.self());
    const std::string expected = Forms(alone, [&] { return alone.NextForm(); });
    EXPECT_FALSE(alone.error());
    EXPECT_TRUE(Forms(helped, [&] { return ahead.NextForm(); }) == expected) << odd;
  }
}

TEST_F(ReadingAhead, FindsTheSameErrors) {
  std::mt19937 random(1);
  const std::string sound = LargeText(1, 0);
  for (const char* fault : {"(", ")", " \"", " 1e400 ", "\xFF", "\n;\xFF\n", "\xC2\xA0"}) {
    for (const size_t at : {size_t{8}, 8 + random() % (sound.size() - 8), sound.size()}) {
      const std::string text = std::string(sound).insert(at, fault);
      Reader alone(m, text);
      while (alone.SkipForm()) {
      }
      Reader helped(m, text);
      for (ReadAhead ahead(m, helped); ahead.SkipForms();) {
      }
      EXPECT_TRUE(alone.error());
      EXPECT_EQ(ErrorOf(helped), ErrorOf(alone)) << fault << " at " << at;
    }
  }
}

TEST_F(ReadingAhead, FollowsWhatTheFormsDoMeanwhile) {
  const std::string facts = LargeText(1, 0);
  const std::string collect =
      R"((= (spin $n) (if (== $n 0) done (progn (atom_concat s $n) (spin (- $n 1)))))
                                 !(spin 600000))";
  EXPECT_EQ(Run(collect + "\n(fresh (part name))\n" + facts +
                "!(register-token! \"n[0-9]+\" Node)\n(last (node n1))\n" + facts +
                "!(match &self (fresh $x) $x) !(match &self (last $x) $x)"),
            "done true (part name) (node (Node \"n1\"))");
}

}  // namespace
}  // namespace mj
