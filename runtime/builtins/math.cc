// Arithmetic, the `-math` family and random numbers.
#include <cmath>

#include "runtime/builtins/builtins.h"
#include "runtime/machine/arithmetic.h"
#include "runtime/machine/errors.h"
#include "runtime/program/runtime.h"
#include "runtime/terms/handle.h"
#include "runtime/terms/lists.h"
#include "runtime/terms/print.h"

namespace mj {
namespace {

template <double (*kFunction)(double)>
Outcome OfFloat(Machine& m, const Term* args) {
  const Outcome x = NumberArgument(m, args[0], 1);
  return x == kUnwind ? x : CheckedFloat(m, kFunction(ToDouble(*x)));
}

template <double (*kRound)(double)>
Outcome ToInteger(Machine& m, const Term* args) {
  const Outcome x = NumberArgument(m, args[0], 1);
  if (x == kUnwind || !IsFloat(*x) || !std::isfinite(FloatValue(*x))) return x;
  const double whole = kRound(FloatValue(*x));
  if (std::fabs(whole) < 1e18) return Int(static_cast<int64_t>(whole));
  Big big;
  mpz_set_d(big.get(), whole);
  return IntegerOf(m, big);
}

template <int kClass>
Outcome IsOfClass(Machine& m, const Term* args) {
  const Outcome x = NumberArgument(m, args[0], 1);
  return x == kUnwind ? x : Bool(IsFloat(*x) && std::fpclassify(FloatValue(*x)) == kClass);
}

Outcome Logarithm(Machine& m, const Term* args) {
  std::array<Term, 2> logarithms{};
  for (int i = 0; i < 2; ++i) {
    const Outcome x = NumberArgument(m, args[i], i + 1);
    const Outcome logarithm = x == kUnwind ? x : CheckedFloat(m, std::log(ToDouble(*x)));
    if (logarithm == kUnwind) return kUnwind;
    logarithms[1 - i] = *logarithm;
  }
  return Divide(m, logarithms.data());
}

Outcome Power(Machine& m, const Term* args) {
  const Outcome base = NumberArgument(m, args[0], 1);
  const Outcome exponent = base == kUnwind ? base : NumberArgument(m, args[1], 2);
  if (exponent == kUnwind) return kUnwind;
  const double power = ToDouble(*exponent);
  if (power == 0 || base == Int(1)) return Int(1);
  if (ToDouble(*base) == 0 && power < 0) {
    return RaiseEvaluationError(m, "zero_divisor", "divides by zero");
  }
  if (IsInteger(*base) && IsInteger(*exponent)) {
    if (base == Int(0)) return base;
    if (base == Int(-1)) return Int(mpz_odd_p(BigView(*exponent).get()) != 0 ? -1 : 1);
    if (power > 0) {
      const BigView view(*base);
      const auto bits = static_cast<double>(mpz_sizeinbase(view.get(), 2) - 1);
      if (!CheckIntegerSize(m, bits * power)) return kUnwind;
      Big result;
      mpz_pow_ui(result.get(), view.get(), IntValue(*exponent));
      return IntegerOf(m, result);
    }
  }
  return CheckedFloat(m, std::pow(ToDouble(*base), power));
}

template <BuiltinFunction kPick>
Outcome ExtremeOfList(Machine& m, const Term* args) {
  const Term list = Deref(args[0]);
  if (IsVariable(list)) return RaiseUnbound(m);
  if (!IsCons(list)) return list == kNil ? kFail : kNil;
  Terms numbers;
  if (Elements(list, numbers) != kNil) return RaiseTypeError(m, "list", list);
  Outcome best = numbers[0];
  for (size_t i = 1; i < numbers.size() && best != kUnwind; ++i) {
    best = kPick(m, std::array{*best, numbers[i]}.data());
  }
  return best;
}

// With three arguments the first is `&rng`.
template <int kFirst>
Outcome RandomInt(Machine& m, const Term* args) {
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
  return IntegerOf(m, result);
}

template <int kFirst>
Outcome RandomFloat(Machine& m, const Term* args) {
  const Outcome low = NumberArgument(m, args[kFirst], kFirst + 1);
  const Outcome high = low == kUnwind ? low : NumberArgument(m, args[kFirst + 1], kFirst + 2);
  if (high == kUnwind) return kUnwind;
  const double fraction = std::uniform_real_distribution<double>()(m.runtime.Random());
  return CheckedFloat(m, ToDouble(*low) + fraction * (ToDouble(*high) - ToDouble(*low)));
}

constexpr std::array kArithmetic{
    Builtin{.spelling = "+",
            .arity = 2,
            .run = Add,
            .result = Type::kNumber,
            .needs_lock = false,
            .primitive = Primitive::kAdd},
    Builtin{.spelling = "-",
            .arity = 2,
            .run = Subtract,
            .result = Type::kNumber,
            .needs_lock = false,
            .primitive = Primitive::kSubtract},
    Builtin{.spelling = "*",
            .arity = 2,
            .run = Multiply,
            .result = Type::kNumber,
            .needs_lock = false,
            .primitive = Primitive::kMultiply},
    Builtin{.spelling = "/",
            .arity = 2,
            .run = Divide,
            .result = Type::kNumber,
            .needs_lock = false,
            .primitive = Primitive::kDivide},
    Builtin{.spelling = "%",
            .arity = 2,
            .run = Modulo,
            .result = Type::kInteger,
            .needs_lock = false,
            .primitive = Primitive::kModulo},
    Builtin{.spelling = "min",
            .arity = 2,
            .run = Minimum,
            .result = Type::kNumber,
            .needs_lock = false,
            .primitive = Primitive::kMinimum},
    Builtin{.spelling = "max",
            .arity = 2,
            .run = Maximum,
            .result = Type::kNumber,
            .needs_lock = false,
            .primitive = Primitive::kMaximum},
    Builtin{.spelling = "<",
            .arity = 2,
            .run = Less,
            .result = Type::kBool,
            .needs_lock = false,
            .primitive = Primitive::kLess},
    Builtin{.spelling = "<=",
            .arity = 2,
            .run = LessOrEqual,
            .result = Type::kBool,
            .needs_lock = false,
            .primitive = Primitive::kLessOrEqual},
    Builtin{.spelling = ">",
            .arity = 2,
            .run = Greater,
            .result = Type::kBool,
            .needs_lock = false,
            .primitive = Primitive::kGreater},
    Builtin{.spelling = ">=",
            .arity = 2,
            .run = GreaterOrEqual,
            .result = Type::kBool,
            .needs_lock = false,
            .primitive = Primitive::kGreaterOrEqual},
    Builtin{.spelling = "abs-math",
            .arity = 1,
            .run = Absolute,
            .result = Type::kNumber,
            .needs_lock = false,
            .primitive = Primitive::kAbsolute},
    Builtin{.spelling = "pow-math",
            .arity = 2,
            .run = Power,
            .result = Type::kNumber,
            .needs_lock = false},
    Builtin{.spelling = "log-math",
            .arity = 2,
            .run = Logarithm,
            .result = Type::kFloat,
            .needs_lock = false},
    Builtin{.spelling = "exp",
            .arity = 1,
            .run = OfFloat<std::exp>,
            .result = Type::kFloat,
            .needs_lock = false},
    Builtin{.spelling = "sqrt-math",
            .arity = 1,
            .run = OfFloat<std::sqrt>,
            .result = Type::kFloat,
            .needs_lock = false},
    Builtin{.spelling = "sin-math",
            .arity = 1,
            .run = OfFloat<std::sin>,
            .result = Type::kFloat,
            .needs_lock = false},
    Builtin{.spelling = "cos-math",
            .arity = 1,
            .run = OfFloat<std::cos>,
            .result = Type::kFloat,
            .needs_lock = false},
    Builtin{.spelling = "tan-math",
            .arity = 1,
            .run = OfFloat<std::tan>,
            .result = Type::kFloat,
            .needs_lock = false},
    Builtin{.spelling = "asin-math",
            .arity = 1,
            .run = OfFloat<std::asin>,
            .result = Type::kFloat,
            .needs_lock = false},
    Builtin{.spelling = "acos-math",
            .arity = 1,
            .run = OfFloat<std::acos>,
            .result = Type::kFloat,
            .needs_lock = false},
    Builtin{.spelling = "atan-math",
            .arity = 1,
            .run = OfFloat<std::atan>,
            .result = Type::kFloat,
            .needs_lock = false},
    Builtin{.spelling = "trunc-math",
            .arity = 1,
            .run = ToInteger<std::trunc>,
            .result = Type::kNumber,
            .needs_lock = false},
    Builtin{.spelling = "ceil-math",
            .arity = 1,
            .run = ToInteger<std::ceil>,
            .result = Type::kNumber,
            .needs_lock = false},
    Builtin{.spelling = "floor-math",
            .arity = 1,
            .run = ToInteger<std::floor>,
            .result = Type::kNumber,
            .needs_lock = false},
    Builtin{.spelling = "round-math",
            .arity = 1,
            .run = ToInteger<std::round>,
            .result = Type::kNumber,
            .needs_lock = false},
    Builtin{.spelling = "isnan-math",
            .arity = 1,
            .run = IsOfClass<FP_NAN>,
            .result = Type::kBool,
            .needs_lock = false},
    Builtin{.spelling = "isinf-math",
            .arity = 1,
            .run = IsOfClass<FP_INFINITE>,
            .result = Type::kBool,
            .needs_lock = false},
};

bool IsNumberHandle(Term t) { return IsStandIn(t) || (IsHandle(t) && Handle::Of(t).IsNumber()); }

// Lets the first argument that is an extension's number do the work. With none, the error that the
// builtin has raised stands.
[[gnu::noinline]] Outcome Delegate(Machine& m, const Builtin& row, const Term* args) {
  m.Lock();
  Terms arguments;
  for (uint32_t i = 0; i < row.arity; ++i) arguments.push_back(Deref(args[i]));
  const auto* own = std::ranges::find_if(arguments, IsNumberHandle);
  if (own == arguments.end()) return kUnwind;
  const Outcome answer = Handle::Of(Original(*own)).Operate(m, row.spelling, arguments);
  if (answer == kNone) return row.run.function(m, arguments.data());
  // Code that is compiled for the builtin's result takes such a handle as it takes a big integer.
  if (answer == kUnwind ||
      Within(IsNumberHandle(*answer) ? Type::kBigInt : TypeOf(*answer), row.result)) {
    return answer;
  }
  const char* kind = row.result == Type::kBool      ? "boolean"
                     : row.result == Type::kFloat   ? "float"
                     : row.result == Type::kInteger ? "integer"
                                                    : "number";
  return m.Raise(Formal(m, "type_error", {m.runtime.symbols.Intern(kind), *answer}),
                 "must answer a value of the kind `" + std::string(kind) +
                     "`, and an extension gave " + Quoted(m.runtime.symbols, *answer));
}

template <size_t kRow>
Outcome Arithmetic(Machine& m, const Term* args) {
  constexpr const Builtin& kOwn = kArithmetic[kRow];
  // Tests, and functions that always give a plain float, take a stand-in by its value.
  if constexpr (kOwn.result != Type::kBool && kOwn.result != Type::kFloat) {
    if (IsStandIn(Deref(args[0])) || IsStandIn(Deref(args[kOwn.arity - 1]))) [[unlikely]] {
      return Delegate(m, kOwn, args);
    }
  }
  const Outcome answer = kOwn.run.function(m, args);
  return answer != kUnwind ? answer : Delegate(m, kOwn, args);
}

constexpr size_t RowOf(std::string_view name) {
  return std::ranges::find(kArithmetic, name, &Builtin::spelling) - kArithmetic.begin();
}

template <size_t... kRows>
void AddArithmetic(Program& program, std::index_sequence<kRows...>) {
  constexpr std::array<BuiltinFunction, sizeof...(kRows)> kCode{Arithmetic<kRows>...};
  for (size_t i = 0; i < kCode.size(); ++i) {
    Builtin row = kArithmetic[i];
    row.run = kCode[i];
    Function& added = program.AddBuiltin(row);
    if (row.primitive == Primitive::kSubtract) program.core.subtract = &added;
  }
}

}  // namespace

void AddMathBuiltins(Program& program) {
  AddArithmetic(program, std::make_index_sequence<kArithmetic.size()>());
  program.AddBuiltin({.spelling = "min-atom",
                      .arity = 1,
                      .run = ExtremeOfList<Arithmetic<RowOf("min")>>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "max-atom",
                      .arity = 1,
                      .run = ExtremeOfList<Arithmetic<RowOf("max")>>,
                      .answers = Answers::kAtMostOne,
                      .needs_lock = false});
  program.AddBuiltin({.spelling = "random-int",
                      .arity = 2,
                      .run = RandomInt<0>,
                      .result = Type::kInteger,
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "random-int",
                      .arity = 3,
                      .run = RandomInt<1>,
                      .result = Type::kInteger,
                      .effect = Effect::kIo,
                      .answers = Answers::kAtMostOne});
  program.AddBuiltin({.spelling = "random-float",
                      .arity = 2,
                      .run = RandomFloat<0>,
                      .result = Type::kFloat,
                      .effect = Effect::kIo});
  program.AddBuiltin({.spelling = "random-float",
                      .arity = 3,
                      .run = RandomFloat<1>,
                      .result = Type::kFloat,
                      .effect = Effect::kIo});
}

}  // namespace mj
