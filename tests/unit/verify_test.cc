#include <gmock/gmock.h>

#include "ir/code/code.h"
#include "tests/extend/fixture.h"

namespace mj::ir {
namespace {

using testing::HasSubstr;

// Each test breaks the real code of one function in one way.
class Verifier : public ExtensionTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(Run("(= (f $x) (if (< $x 1) $x (+ 1 (f (- $x 1))))) !(let $y (f 2) ($y))"), "(2)");
    code = &CodeOf(runtime.program.Find(runtime.program.self_scope(), Word(m, "f"), 1)->Plain());
    ASSERT_EQ(Verify(*code), "");
  }

  Instruction& First(Op op) {
    return code->instructions.at(std::ranges::find(code->instructions, op, &Instruction::op) -
                                 code->instructions.begin());
  }

  void SetOperand(Instruction& instruction, Operand operand) {
    code->operands[instruction.first_operand - code->operands.data()] = instruction.a = operand;
  }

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
  SetOperand(First(Op::kAdd), Operand::Register(1000));
  EXPECT_THAT(Verify(*code), HasSubstr("reads no known register"));
}

TEST_F(Verifier, CatchesARegisterThatIsReadTooEarly) {
  SetOperand(First(Op::kLess), Operand::Register(First(Op::kAdd).dst));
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
