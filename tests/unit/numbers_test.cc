#include "runtime/machine/arithmetic.h"
#include "tests/unit/terms_fixture.h"

namespace mj {
namespace {

using Wide = __int128;
using Operator = Outcome (*)(Machine&, const Term*);

std::string Decimal(Wide n) {
  if (n < 0) return "-" + Decimal(-n);
  return (n >= 10 ? Decimal(n / 10) : "") + static_cast<char>('0' + n % 10);
}

class Numbers : public TermsTest {
 protected:
  // The result, or the formal of the error.
  std::string Apply(Operator op, const std::string& operands) {
    const Outcome result = op(m, ReadAll(operands).data());
    return Show(result == kUnwind ? m.value : *result);
  }
};

TEST_F(Numbers, IntegersAgreeWithWideArithmeticAroundEveryBoundary) {
  std::vector<Wide> values;
  for (const int bits : {0, 30, 32, 53, 60, 61, 63}) {
    for (const int offset : {-1, 0, 1}) {
      const Wide n = (Wide{1} << bits) + offset;
      values.insert(values.end(), {n, -n});
    }
  }
  for (const Wide a : values) {
    for (const Wide b : values) {
      const std::string pair = Decimal(a) + " " + Decimal(b);
      ASSERT_EQ(Apply(Add, pair), Decimal(a + b)) << pair;
      ASSERT_EQ(Apply(Subtract, pair), Decimal(a - b)) << pair;
      ASSERT_EQ(Apply(Multiply, pair), Decimal(a * b)) << pair;
      ASSERT_EQ(Apply(Minimum, pair), Decimal(std::min(a, b))) << pair;
      ASSERT_EQ(Apply(Less, pair), a < b ? "true" : "false") << pair;
      if (b == 0) continue;
      ASSERT_EQ(Apply(Modulo, pair), Decimal((a % b + b) % b)) << pair;
      ASSERT_EQ(Apply(Divide, Decimal(a * b) + " " + Decimal(b)), Decimal(a)) << pair;
    }
  }
}

TEST_F(Numbers, ABigResultThatFitsIsASmallIntegerAgain) {
  EXPECT_EQ(Subtract(m, ReadAll("1152921504606846976 1").data()), Int(kMaxInt));
}

TEST_F(Numbers, ABigIntegerRoundsToTheNearestFloat) {
  // Floats near 2^64 are 4096 apart, and a tie goes to the even one.
  EXPECT_EQ(ToDouble(Read("18446744073709553664")), 0x1p64);
  EXPECT_EQ(ToDouble(Read("18446744073709553665")), 0x1p64 + 4096);
  EXPECT_EQ(ToDouble(Read("-18446744073709553665")), -0x1p64 - 4096);
}

TEST_F(Numbers, AFaultRaisesItsFormal) {
  EXPECT_EQ(Apply(Divide, "1 0"), "(evaluation_error zero_divisor)");
  EXPECT_EQ(Apply(Add, "1.7e308 1.7e308"), "(evaluation_error float_overflow)");
  EXPECT_EQ(Apply(Add, "1 \"2\""), "(BadArgType 2 Number \"2\")");
  EXPECT_EQ(Apply(Less, "$x 1"), "instantiation_error");
}

TEST_F(Numbers, AProductPastTheLimitIsRefused) {
  runtime.options.limits.integer_bits = 100;
  EXPECT_EQ(Apply(Multiply, "18446744073709551616 2"), "36893488147419103232");
  EXPECT_EQ(Apply(Multiply, "18446744073709551616 18446744073709551616"),
            "(resource_error integer_size)");
}

}  // namespace
}  // namespace mj
