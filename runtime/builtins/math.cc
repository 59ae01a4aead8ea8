// Arithmetic, the `-math` family and random numbers.
#include <cmath>

#include "runtime/builtins/builtins.h"
#include "runtime/machine/errors.h"
#include "runtime/runtime.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/lists.h"
#include "runtime/terms/numbers.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

template <double (*kFunction)(double)>
Term OfFloat(Machine& m, const Term* args) {
  const Term x = NumberArgument(m, args[0], 1);
  return x == kLeave ? x : CheckedFloat(m, kFunction(ToDouble(x)));
}

template <double (*kRound)(double)>
Term ToInteger(Machine& m, const Term* args) {
  const Term x = NumberArgument(m, args[0], 1);
  if (x == kLeave || !IsFloat(x) || !std::isfinite(FloatValue(x))) return x;
  const double whole = kRound(FloatValue(x));
  if (std::fabs(whole) < 1e18) return Int(static_cast<int64_t>(whole));
  Big big;
  mpz_set_d(big.get(), whole);
  return big.ToTerm(m);
}

template <int kClass>
Term IsOfClass(Machine& m, const Term* args) {
  const Term x = NumberArgument(m, args[0], 1);
  return x == kLeave ? x : Bool(IsFloat(x) && std::fpclassify(FloatValue(x)) == kClass);
}

Term Logarithm(Machine& m, const Term* args) {
  std::array<Term, 2> logarithms{};
  for (int i = 0; i < 2; ++i) {
    const Term x = NumberArgument(m, args[i], i + 1);
    logarithms[1 - i] = x == kLeave ? x : CheckedFloat(m, std::log(ToDouble(x)));
    if (logarithms[1 - i] == kLeave) return kLeave;
  }
  return Divide(m, logarithms.data());
}

Term Power(Machine& m, const Term* args) {
  const Term base = NumberArgument(m, args[0], 1);
  const Term exponent = base == kLeave ? base : NumberArgument(m, args[1], 2);
  if (exponent == kLeave) return kLeave;
  const double power = ToDouble(exponent);
  if (power == 0 || base == Int(1)) return Int(1);
  if (ToDouble(base) == 0 && power < 0) {
    return RaiseEvaluationError(m, "zero_divisor", "divides by zero");
  }
  if (IsInteger(base) && IsInteger(exponent)) {
    if (base == Int(0)) return base;
    if (base == Int(-1)) return Int(mpz_odd_p(BigView(exponent).get()) != 0 ? -1 : 1);
    if (power > 0) {
      const BigView view(base);
      const auto bits = static_cast<double>(mpz_sizeinbase(view.get(), 2) - 1);
      if (!CheckIntegerSize(m, bits * power)) return kLeave;
      Big result;
      mpz_pow_ui(result.get(), view.get(), IntValue(exponent));
      return result.ToTerm(m);
    }
  }
  return CheckedFloat(m, std::pow(ToDouble(base), power));
}

template <BuiltinCode kPick>
Term ExtremeOfList(Machine& m, const Term* args) {
  const Term list = Deref(args[0]);
  if (IsVariable(list)) return RaiseUnbound(m);
  if (!IsCons(list)) return list == kNil ? kFail : kNil;
  Terms numbers;
  if (Elements(list, numbers) != kNil) return RaiseTypeError(m, "list", list);
  std::array<Term, 2> pair{numbers[0], kNone};
  for (size_t i = 1; i < numbers.size() && pair[0] != kLeave; ++i) {
    pair[1] = numbers[i];
    pair[0] = kPick(m, pair.data());
  }
  return pair[0];
}

// With three arguments the first is `&rng`.
template <int kFirst>
Term RandomInt(Machine& m, const Term* args) {
  const Term low = Deref(args[kFirst]);
  const Term high = Deref(args[kFirst + 1]);
  if (!IsInteger(low) || !IsInteger(high))
    return RaiseTypeError(m, "integer", IsInteger(low) ? high : low);
  if (CompareNumbers(low, high) > 0) return kFail;
  std::mt19937_64& random = m.runtime.Random();
  if (IsInt(low) && IsInt(high)) {
    return Int(std::uniform_int_distribution<int64_t>(IntValue(low), IntValue(high))(random));
  }
  Big range;
  mpz_sub(range.get(), BigView(high).get(), BigView(low).get());
  mpz_add_ui(range.get(), range.get(), 1);
  // A spare word makes the bias of the remainder too small to see.
  std::vector<uint64_t> words(mpz_size(range.get()) + 1);
  for (uint64_t& word : words) word = random();
  Big result;
  mpz_import(result.get(), words.size(), 1, sizeof(uint64_t), 0, 0, words.data());
  mpz_mod(result.get(), result.get(), range.get());
  mpz_add(result.get(), result.get(), BigView(low).get());
  return result.ToTerm(m);
}

template <int kFirst>
Term RandomFloat(Machine& m, const Term* args) {
  const Term low = NumberArgument(m, args[kFirst], kFirst + 1);
  const Term high = low == kLeave ? low : NumberArgument(m, args[kFirst + 1], kFirst + 2);
  if (high == kLeave) return kLeave;
  const double fraction = std::uniform_real_distribution<double>()(m.runtime.Random());
  return CheckedFloat(m, ToDouble(low) + fraction * (ToDouble(high) - ToDouble(low)));
}

constexpr std::array kArithmetic{
    Builtin{"+", 2, Add, Type::kNumber},
    Builtin{"-", 2, Subtract, Type::kNumber},
    Builtin{"*", 2, Multiply, Type::kNumber},
    Builtin{"/", 2, Divide, Type::kNumber},
    Builtin{"%", 2, Modulo, Type::kInteger},
    Builtin{"min", 2, Minimum, Type::kNumber},
    Builtin{"max", 2, Maximum, Type::kNumber},
    Builtin{"<", 2, Less, Type::kBool},
    Builtin{"<=", 2, LessOrEqual, Type::kBool},
    Builtin{">", 2, Greater, Type::kBool},
    Builtin{">=", 2, GreaterOrEqual, Type::kBool},
    Builtin{"abs-math", 1, Absolute, Type::kNumber},
    Builtin{"pow-math", 2, Power, Type::kNumber},
    Builtin{"log-math", 2, Logarithm, Type::kFloat},
    Builtin{"exp", 1, OfFloat<std::exp>, Type::kFloat},
    Builtin{"sqrt-math", 1, OfFloat<std::sqrt>, Type::kFloat},
    Builtin{"sin-math", 1, OfFloat<std::sin>, Type::kFloat},
    Builtin{"cos-math", 1, OfFloat<std::cos>, Type::kFloat},
    Builtin{"tan-math", 1, OfFloat<std::tan>, Type::kFloat},
    Builtin{"asin-math", 1, OfFloat<std::asin>, Type::kFloat},
    Builtin{"acos-math", 1, OfFloat<std::acos>, Type::kFloat},
    Builtin{"atan-math", 1, OfFloat<std::atan>, Type::kFloat},
    Builtin{"trunc-math", 1, ToInteger<std::trunc>, Type::kNumber},
    Builtin{"ceil-math", 1, ToInteger<std::ceil>, Type::kNumber},
    Builtin{"floor-math", 1, ToInteger<std::floor>, Type::kNumber},
    Builtin{"round-math", 1, ToInteger<std::round>, Type::kNumber},
    Builtin{"isnan-math", 1, IsOfClass<FP_NAN>, Type::kBool},
    Builtin{"isinf-math", 1, IsOfClass<FP_INFINITE>, Type::kBool},
};

bool IsNumberHandle(Term t) { return IsStandIn(t) || (IsHandle(t) && Handle::Of(t).IsNumber()); }

// Lets the first argument that is an extension's number do the work. With none, the error that the
// builtin has raised stands.
[[gnu::noinline]] Term Delegate(Machine& m, const Builtin& row, const Term* args) {
  m.Lock();
  Terms arguments;
  for (uint32_t i = 0; i < row.arity; ++i) arguments.push_back(Deref(args[i]));
  const auto* own = std::ranges::find_if(arguments, IsNumberHandle);
  if (own == arguments.end()) return kLeave;
  const Term answer = Handle::Of(Original(*own)).Operate(m, row.spelling, arguments);
  if (answer == kNone) return row.run(m, arguments.data());
  // Code that is compiled for the builtin's result takes such a handle as it takes a big integer.
  if (answer == kLeave ||
      Within(IsNumberHandle(answer) ? Type::kBigInt : TypeOf(answer), row.result)) {
    return answer;
  }
  const char* kind = row.result == Type::kBool      ? "boolean"
                     : row.result == Type::kFloat   ? "float"
                     : row.result == Type::kInteger ? "integer"
                                                    : "number";
  return m.Raise(Formal(m, "type_error", {m.runtime.symbols.Intern(kind), answer}),
                 "must answer a value of the kind `" + std::string(kind) +
                     "`, and an extension gave " + Quoted(m.runtime.symbols, answer));
}

template <size_t kRow>
Term Arithmetic(Machine& m, const Term* args) {
  constexpr const Builtin& kOwn = kArithmetic[kRow];
  // Tests, and functions that always give a plain float, take a stand-in by its value.
  if constexpr (kOwn.result != Type::kBool && kOwn.result != Type::kFloat) {
    if (IsStandIn(Deref(args[0])) || IsStandIn(Deref(args[kOwn.arity - 1]))) [[unlikely]] {
      return Delegate(m, kOwn, args);
    }
  }
  const Term answer = kOwn.run(m, args);
  return answer != kLeave ? answer : Delegate(m, kOwn, args);
}

constexpr size_t RowOf(std::string_view name) {
  return std::ranges::find(kArithmetic, name, &Builtin::spelling) - kArithmetic.begin();
}

template <size_t... kRows>
void AddArithmetic(Program& program, std::index_sequence<kRows...>) {
  constexpr std::array<BuiltinCode, sizeof...(kRows)> kCode{Arithmetic<kRows>...};
  for (size_t i = 0; i < kCode.size(); ++i) {
    Builtin row = kArithmetic[i];
    row.run = kCode[i];
    program.AddBuiltin(row);
  }
}

}  // namespace

void AddMathBuiltins(Program& program) {
  AddArithmetic(program, std::make_index_sequence<kArithmetic.size()>());
  constexpr Answers kMaybe = Answers::kAtMostOne;
  program.AddBuiltin(
      {"min-atom", 1, ExtremeOfList<Arithmetic<RowOf("min")>>, Type::kAny, Effect::kPure, kMaybe});
  program.AddBuiltin(
      {"max-atom", 1, ExtremeOfList<Arithmetic<RowOf("max")>>, Type::kAny, Effect::kPure, kMaybe});
  program.AddBuiltin({"random-int", 2, RandomInt<0>, Type::kInteger, Effect::kIo, kMaybe});
  program.AddBuiltin({"random-int", 3, RandomInt<1>, Type::kInteger, Effect::kIo, kMaybe});
  program.AddBuiltin({"random-float", 2, RandomFloat<0>, Type::kFloat, Effect::kIo});
  program.AddBuiltin({"random-float", 3, RandomFloat<1>, Type::kFloat, Effect::kIo});
}

}  // namespace mj
