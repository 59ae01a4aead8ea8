#include <gmock/gmock.h>

#include "frontend/frontend.h"
#include "ir/code.h"
#include "tests/unit/terms_fixture.h"

namespace mj::ir {
namespace {

using testing::HasSubstr;

// Each test breaks the real code of one function in one way.
class Verifier : public TermsTest {
 protected:
  void SetUp() override {
    const uint32_t source = frontend.sources.Add("<test>");
    frontend.sources[source].SetText(
        "(= (f $x) (if (< $x 1) $x (+ 1 (f (- $x 1))))) !(let $y (f 2) ($y))");
    ASSERT_TRUE(frontend.Run({source, runtime.program.self_scope()}));
    code = &CodeOf(runtime.program.Find(runtime.program.self_scope(), Read("f"), 1)->Plain());
    ASSERT_EQ(Verify(*code), "");
  }

  Instruction& First(Op op) {
    return code->instructions.at(std::ranges::find(code->instructions, op, &Instruction::op) -
                                 code->instructions.begin());
  }

  void SetOperand(Instruction& instruction, Term operand) {
    code->operands[instruction.first_operand - code->operands.data()] = instruction.a = operand;
  }

  Frontend frontend{runtime};
  Code* code = nullptr;
};

TEST_F(Verifier, CatchesAMissingOperand) {
  --First(Op::kAdd).operand_count;
  EXPECT_THAT(Verify(*code), HasSubstr("wrong number of operands"));
}

TEST_F(Verifier, CatchesAMissingArgument) {
  --First(Op::kCall).operand_count;
  EXPECT_THAT(Verify(*code), HasSubstr("wrong number of arguments"));
}

TEST_F(Verifier, CatchesABranchOffTheEnd) {
  First(Op::kLess).otherwise = 1000;
  EXPECT_THAT(Verify(*code), HasSubstr("branches off the end"));
}

TEST_F(Verifier, CatchesAnUnknownRegister) {
  SetOperand(First(Op::kAdd), Slot(1000));
  EXPECT_THAT(Verify(*code), HasSubstr("reads no known register"));
}

TEST_F(Verifier, CatchesARegisterThatIsReadTooEarly) {
  SetOperand(First(Op::kLess), Slot(First(Op::kAdd).dst));
  EXPECT_THAT(Verify(*code), HasSubstr("is read before it is written"));
}

TEST_F(Verifier, CatchesAConstantThatTheCollectorWouldMove) {
  SetOperand(First(Op::kAdd), m.Float(1.5));
  EXPECT_THAT(Verify(*code), HasSubstr("not stored and ground"));
}

TEST_F(Verifier, CatchesATailCallWithWorkAfterIt) {
  First(Op::kCall).tail = true;
  EXPECT_THAT(Verify(*code), HasSubstr("no return follows"));
}

}  // namespace
}  // namespace mj::ir
