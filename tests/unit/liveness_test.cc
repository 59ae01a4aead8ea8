#include <absl/strings/str_cat.h>

#include "ir/code/code.h"
#include "tests/extend/fixture.h"

namespace mj::ir {
namespace {

using LongBody = ExtensionTest;

TEST_F(LongBody, KeepsOnlyTheRegistersThatItStillNeeds) {
  std::string steps;
  for (int i = 0; i < 300; ++i) absl::StrAppend(&steps, "($v", i + 1, " (once (next $v", i, ")))");
  ASSERT_EQ(Run("(= (next $x) (superpose ((+ $x 1) 0)))"
                "(= (f $v0) (let* (" +
                steps + ") ($v0 $v100 $v300))) !(f 5)"),
            "(5 105 305)");

  Code& code = CodeOf(runtime.program.Find(runtime.program.self_scope(), Word(m, "f"), 1)->Plain());
  ASSERT_GT(code.types.size(), 300);
  for (uint32_t i = 0; i < code.instructions.size(); ++i) {
    std::vector<uint32_t> live;
    for (uint32_t reg = 0; reg < code.types.size(); ++reg) {
      if (code.liveness().IsLive(i, reg)) live.push_back(reg);
    }
    ASSERT_EQ(live, code.liveness().LiveAt(i));
    ASSERT_LT(live.size(), 8);
  }
}

}  // namespace
}  // namespace mj::ir
