// What the IR does not contain.
#include "tests/extend/fixture.h"

namespace mj {
namespace {

using testing::HasSubstr;

class Dump : public ExtensionTest {
 protected:
  Dump() : ExtensionTest({.jit = JitMode::kOff, .dump_ir = true}) {}
};

TEST_F(Dump, ARuleLeavesNoTraceInTheCode) {
  Run(R"((: each (-> Atom Atom Atom %Undefined%))
         (= (each $v $list $body) (noeval (let $v (superpose $list) $body)))
         !(add-translator-rule! each)
         (= (by-rule $l) (each $x $l (if (== (% $x 2) 0) (even $x) (odd $x))))
         (= (by-hand $l) (let $x (superpose $l) (if (== (% $x 2) 0) (even $x) (odd $x)))))");
  const auto listing = [&](const std::string& name) {
    const std::string all = Run("!(" + name + " (1 2))");
    const size_t start = all.find("fn " + name + "/1") + name.size() + 3;
    return all.substr(start,
                      std::min(all.find(" fn ", start), all.find(" (odd 1)", start)) - start);
  };
  const std::string by_rule = listing("by-rule");
  EXPECT_THAT(by_rule, HasSubstr("; nondeterministicReadOnly, many answers"));
  EXPECT_THAT(by_rule, HasSubstr("even"));
  EXPECT_EQ(by_rule, listing("by-hand"));
}

TEST_F(Dump, ACheckThatALiteralSettlesIsNotCompiled) {
  const std::string all = Run("(: f (-> Number Atom)) (= (f $x) $x) (= (g) (f 1)) !(g)");
  EXPECT_THAT(all, HasSubstr("fn g/0"));
  EXPECT_THAT(all, testing::Not(HasSubstr("__check")));
}

}  // namespace
}  // namespace mj
