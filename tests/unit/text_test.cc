// Reading and printing.
#include <gmock/gmock.h>

#include <cmath>

#include "runtime/machine/unify.h"
#include "tests/unit/terms_fixture.h"

namespace mj {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Reading : public TermsTest {
 protected:
  // A file's forms as they print, or "OFFSET: MESSAGE" for its fault.
  std::string File(std::string_view text) {
    Reader checker(m, text);
    checker.StartFile();
    while (checker.SkipForm()) continue;
    if (const auto& error = checker.error()) {
      return std::to_string(error->offset) + ": " + error->message;
    }
    Reader reader(m, text);
    reader.StartFile();
    std::string shown;
    while (const auto form = reader.NextForm()) {
      shown += (form->runs ? "!" : "") + Show(form->term) + "|";
    }
    EXPECT_FALSE(reader.error().has_value()) << text;
    return shown;
  }
};

TEST_F(Reading, AFileMeansTheSameHoweverItWasSaved) {
  for (const char* text : {
           "(a é) ; note\n! (b \"x\ny\")\n",
           "(a é) ; note\r\n! (b \"x\r\ny\")\r\n",
           "\xEF\xBB\xBF(a é) ; note\n! (b \"x\ny\")",
           "#!/usr/bin/env metta-jit\n(a\té);note\n!(b \"x\ny\") ; no last newline",
       }) {
    EXPECT_EQ(File(text), "(a é)|!(b \"x\ny\")|") << text;
  }
}

TEST_F(Reading, AFileMayHoldNothing) { EXPECT_EQ(File("") + File(" \n; only this"), ""); }

TEST_F(Reading, ANameIsOneVariableWithinAFormAndUnderscoreIsAlwaysNew) {
  EXPECT_EQ(File("($a $_ $a $_ $) ($b $a)"), "($_0 $_1 $_0 $_2 $)|($_0 $_1)|");
}

TEST_F(Reading, OnlyAWholeTokenIsANumber) {
  EXPECT_EQ(Show(Read("(+7 -0 007 1e3 1.50)")), "(7 0 7 1000.0 1.5)");
  for (const char* text : {"-", "1.", ".5", "1e", "1x", "0x10", "1_000", "--1"}) {
    EXPECT_TRUE(IsSymbol(Read(text))) << text;
  }
}

TEST_F(Reading, AFaultIsNamedAtItsPlace) {
  EXPECT_EQ(File("(a) (b (c)"), "4: this parenthesis is never closed");
  EXPECT_EQ(File("(a))"), "3: this parenthesis closes nothing");
  EXPECT_EQ(File("(a \"b\\\")"), "3: this string is never closed");
  EXPECT_EQ(File("a !"), "2: this `!` has nothing to run");
  EXPECT_THAT(File(std::string_view("(a \0)", 5)), StartsWith("3: this is a NUL byte"));
}

TEST_F(Reading, BytesThatAreNotUtf8AreRefusedAtTheirPlace) {
  EXPECT_THAT(File("(caf\xE9)"), StartsWith("4: this is not UTF-8"));
  EXPECT_THAT(File("(a) \"\xC0\x80\""), StartsWith("5: this is not UTF-8"));
  EXPECT_THAT(File("(a) ; \xE2\x82"), StartsWith("6: this is not UTF-8"));
  EXPECT_THAT(File("\xFF\xFE(a)"), StartsWith("0: this is not UTF-8"));
}

using Printing = TermsTest;

TEST_F(Printing, AnyAtomReadsBack) {
  for (int i = 0; i < 3000; ++i) {
    const Term atom = Read(RandomText(4));
    ASSERT_TRUE(Variant(m, Read(Show(atom)), atom)) << Show(atom);
  }
}

TEST_F(Printing, AnyStringReadsBack) {
  constexpr std::array kPieces{"\"", "\\", "\n", "\r", "\t", "n", " ", ";", "(", "é"};
  for (int i = 0; i < 1000; ++i) {
    std::string text;
    for (size_t more = Below(6); more > 0; --more) text += kPieces[Below(kPieces.size())];
    ASSERT_EQ(StringValue(Read(Show(m.String(text)))), text);
  }
}

TEST_F(Printing, AnyFiniteFloatReadsBackBitForBit) {
  std::mt19937_64 patterns(1);
  for (int i = 0; i < 20'000; ++i) {
    const uint64_t bits = patterns();
    const auto number = std::bit_cast<double>(bits);
    if (!std::isfinite(number)) continue;
    ASSERT_EQ(std::bit_cast<uint64_t>(FloatValue(Read(PrintFloat(number)))), bits) << number;
  }
}

TEST_F(Printing, DoesNotRecurseOnDeepTerms) {
  const Term deep = Nest(300'000, Int(0));
  EXPECT_TRUE(Identical(m, Read(Show(deep)), deep));
}

TEST_F(Printing, AnOpenListShowsItsTail) {
  EXPECT_EQ(Show(m.List(ReadAll("1 2"), m.NewVariable())), "(cons 1 (cons 2 $_0))");
}

TEST_F(Printing, ShorteningKeepsCharactersWhole) {
  EXPECT_EQ(Print(runtime.symbols, Read("(ééé)"), 4), "(é...");
  EXPECT_THAT(Quoted(runtime.symbols, Nest(1000, kNil)), HasSubstr("...`"));
}

}  // namespace
}  // namespace mj
