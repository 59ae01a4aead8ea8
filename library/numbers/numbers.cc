#include <cmath>

#include "library/numbers/install.h"
#include "runtime/builtins/natives.h"
#include "runtime/machine/arithmetic.h"
#include "runtime/machine/constraints.h"

namespace mj {
namespace {

// Returns false after raising.
bool CheckIntegers(Machine& m, Term a, Term b) {
  if (IsInteger(a) && IsInteger(b)) return true;
  RaiseBadArgument(m, IsInteger(a) ? 2 : 1, "Integer", IsInteger(a) ? b : a);
  return false;
}

template <class Small, void (*kBig)(mpz_ptr, mpz_srcptr, mpz_srcptr)>
Outcome Bitwise(Machine& m, const Term* args) {
  const Term a = Plain(Deref(args[0]));
  const Term b = Plain(Deref(args[1]));
  if (IsInt(a) && IsInt(b)) return Int(Small()(IntValue(a), IntValue(b)));
  if (!CheckIntegers(m, a, b)) return kUnwind;
  Big result;
  kBig(result.get(), BigView(a).get(), BigView(b).get());
  return IntegerOf(m, result);
}

Outcome BitNot(Machine& m, const Term* args) {
  return Bitwise<std::bit_xor<>, mpz_xor>(m, std::array{args[0], Int(-1)}.data());
}

template <bool kLeft>
Outcome Shift(Machine& m, Term number, int64_t places) {
  number = Plain(number);
  if (!CheckIntegers(m, number, Int(0))) return kUnwind;
  if (places < 0)
    return RaiseDomainError(m, "not_less_than_zero", Deref(m.args[1]),
                            "needs a count of places that is not negative");
  const BigView value(number);
  const double bits =
      static_cast<double>(places) + static_cast<double>(mpz_sizeinbase(value.get(), 2));
  if (kLeft && number != Int(0) && !CheckIntegerSize(m, bits)) return kUnwind;
  Big result;
  (kLeft ? mpz_mul_2exp : mpz_fdiv_q_2exp)(result.get(), value.get(), places);
  return IntegerOf(m, result);
}

Outcome FloorDivide(Machine& m, Term a, Term b) {
  if (IsInteger(Plain(a)) && IsInteger(Plain(b)) && Plain(b) != Int(0)) {
    return Solve(m, Relation::kFlooredQuotient, Plain(a), Plain(b));
  }
  const Outcome quotient = Divide(m, std::array{a, b}.data());
  return quotient != kUnwind && IsFloat(*quotient) ? m.Float(std::floor(FloatValue(*quotient)))
                                                   : quotient;
}

Outcome WithSeed(Machine& m, int64_t seed, Term body) {
  if (!m.at_safepoint) return m.Defer();
  const Root thunk(m, body);
  // Another thread would draw from the same numbers.
  const Atomic alone(m);
  const auto outer = std::make_unique<std::mt19937_64>(seed);
  std::swap(*outer, m.runtime.Random());
  const Outcome answers = AllAnswersOf(m, *thunk);
  m.runtime.Random() = *outer;
  return Replay(m, answers, CapturedBy(*thunk));
}

}  // namespace

void InstallNumbers(Seams& seams) {
  Program& program = seams.program;
  for (const auto& [spelling, run] : {std::pair{"bit-and", &Bitwise<std::bit_and<>, mpz_and>},
                                      {"bit-or", &Bitwise<std::bit_or<>, mpz_ior>},
                                      {"bit-xor", &Bitwise<std::bit_xor<>, mpz_xor>}}) {
    program.AddBuiltin({.spelling = spelling,
                        .arity = 2,
                        .run = run,
                        .result = Type::kInteger,
                        .needs_lock = false});
  }
  program.AddBuiltin({.spelling = "bit-not",
                      .arity = 1,
                      .run = BitNot,
                      .result = Type::kInteger,
                      .needs_lock = false});
  AddNative<Shift<true>>(
      program, {.spelling = "bit-shift-left", .result = Type::kInteger, .needs_lock = false});
  AddNative<Shift<false>>(
      program, {.spelling = "bit-shift-right", .result = Type::kInteger, .needs_lock = false});
  AddNative<FloorDivide>(program, {.spelling = "floor-div"});
  Function* with_seed = &AddNative<WithSeed>(
      program, {.spelling = "__with-seed", .effect = Effect::kIo, .answers = Answers::kMany});
  seams.forms.Add(
      {.name = "with-seed", .arguments = 2, .translate = [with_seed](Translator& t, Arguments a) {
         return Call(t, with_seed, {t.Expression(a[0]), Thunk(t, a[1])});
       }});
}

}  // namespace mj
