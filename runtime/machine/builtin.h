// One row describes a builtin to the translator, the optimiser and both back ends.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

#include "runtime/terms/kinds.h"
#include "runtime/terms/term.h"

namespace mj {

class Machine;
class Managed;
struct Builtin;
struct Function;

// Ranked: a computation has the strongest effect of its parts.
enum class Effect : uint8_t { kPure, kReads, kNondeterministic, kWrites, kIo };

enum class Answers : uint8_t { kOne, kAtMostOne, kMany };

// What code in a restricted space must have been granted.
enum class Capability : uint8_t { kNone, kFile, kProcess, kNetwork };

// The builtins that have an IR operation of their own, whose common cases run inline.
enum class Primitive : uint8_t {
  kNone,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kMinimum,
  kMaximum,
  kAbsolute,
  kCar,
  kCdr,
  kLength,
  kIndex,
  kAcyclic,
  kNewCell,
  kGetCell,
  kSetCell,
  kCount,
  kGather,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kEqual,
  kNotEqual,
  kAnd,
  kOr,
  kNot,
  kIsVariable,
  kIsNumber,
  kIsCallable,
};

// What an answer depends on, where the builtin's effect does not say enough.
enum class Reads : uint8_t {
  kByEffect,
  kSpace,    // Only the space that its first argument names.
  kProgram,  // Type declarations, or what names mean.
};

// `args` is Machine::args, and may hold bound variables. Returns the answer (a cursor, if it has
// many), kFail, kUndecided, or kUnwind from Machine::Raise or Machine::Defer. It must not throw.
// Nothing is collected while it runs, unless it has deferred and runs a Query.
using BuiltinFunction = Outcome (*)(Machine& m, const Term* args);

// A plain function, or else one that finds its state in its row; see Method().
struct BuiltinCode {
  using WithRow = Outcome (*)(Machine& m, const Term* args, const Builtin& row);

  constexpr BuiltinCode() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr BuiltinCode(BuiltinFunction plain) : function(plain) {}
  BuiltinCode(WithRow with_row, void* state) : method(with_row), owner(state) {}

  void* address() const {
    return method != nullptr ? reinterpret_cast<void*>(method) : reinterpret_cast<void*>(function);
  }

  BuiltinFunction function = nullptr;
  WithRow method = nullptr;
  void* owner = nullptr;
};

struct Builtin {
  Outcome Run(Machine& m, const Term* args) const {
    return run.method != nullptr ? run.method(m, args, *this) : run.function(m, args);
  }
  // How many arguments a program writes.
  constexpr uint32_t Written() const { return arity - (sees_result ? 1 : 0); }

  std::string_view spelling;  // Two leading underscores hide it from programs.
  std::string_view shown;     // The name that its errors give, if that is not its spelling.
  uint32_t arity = 0;
  BuiltinCode run;
  Type result = Type::kAny;
  Effect effect = Effect::kPure;
  Answers answers = Answers::kOne;
  // If it can give only this answer, it is not run for a caller that expects another.
  Term only_answer = kNone;
  Capability needs = Capability::kNone;
  // False if it uses only its machine and the symbols, or takes the lock itself.
  bool needs_lock = true;
  Primitive primitive = Primitive::kNone;
  // The function that takes over when `run` returns kUndecided, as when it must run backwards.
  std::string_view relation;
  Reads reads = Reads::kByEffect;
  bool makes_variables = false;  // Although it is pure, and its arguments are ground.
  // Is given (EXPECTED FIRST-ARGUMENT) before a call whose caller expects a result.
  Function* checks_expected = nullptr;
  // A cheaper builtin for a caller that takes only the first answer, whatever it expects.
  Function* first_answer = nullptr;
  bool sees_result = false;  // The expected result is its last operand, which `arity` counts.
  bool is_foreign = false;   // A plugin's, so the engine cannot see what it reads.
  // If it can be removed, what keeps this row for the code that still calls it.
  const Managed* keeper = nullptr;

  // Program::AddBuiltin() fills these in, from `shown` and `relation`.
  Term name = kNone;
  Function* fallback = nullptr;
};

// The code of a builtin that has state: a member function of `owner`, or a function that takes it
// first. The arguments come dereferenced, in a place that a nested query does not overwrite.
//
//   program.AddBuiltin({.spelling = "tick", .run = Method<&Clock::Tick>(clock)});
template <auto kMethod, class Owner>
BuiltinCode Method(Owner& owner) {
  const auto run = [](Machine& m, const Term* args, const Builtin& row) -> Outcome {
    std::array<Term, 8> own{};
    MJ_ASSERT(row.arity <= own.size(), "a method has at most eight arguments");
    for (uint32_t i = 0; i < row.arity; ++i) own[i] = Deref(args[i]);
    return std::invoke(kMethod, *static_cast<Owner*>(row.run.owner), m, own.data());
  };
  return {run, &owner};
}

}  // namespace mj
