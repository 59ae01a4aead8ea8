// The counter behind `take` and `top`, which survives backtracking.
#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/runtime.h"
#include "runtime/terms/numbers.h"

namespace mj {
namespace {

Term NewCountdown(Machine& m, const Term* args) {
  const Term count = Plain(Deref(args[0]));
  if (!IsInteger(count) || CompareNumbers(count, Int(0)) < 0) {
    return RaiseTypeError(m, "nonnegative_integer", count);
  }
  return count == Int(0) ? kFail : m.NewCell(IsInt(count) ? count : Int(kMaxInt));
}

// True at the last answer.
Term CountDown(Machine& m, const Term* args) {
  m.SetCell(args[0], Int(IntValue(Tail(args[0])) - 1));
  return Bool(Tail(args[0]) == Int(0));
}

}  // namespace

void AddCountdownBuiltins(Runtime& runtime) {
  Program& program = runtime.program;
  program
      .AddBuiltin(
          {"__new-countdown", 1, NewCountdown, Type::kAny, Effect::kPure, Answers::kAtMostOne})
      .builtin->name = runtime.symbols.Intern("take");
  program.AddBuiltin({"__count-down", 1, CountDown, Type::kBool});
}

}  // namespace mj
