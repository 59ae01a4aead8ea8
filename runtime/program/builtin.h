// One row describes a builtin to the translator, the optimiser and both back ends.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/terms/term.h"

namespace mj {

class Machine;
class Managed;

// Ranked: a computation has the strongest effect of its parts.
enum class Effect : uint8_t { kPure, kReads, kNondeterministic, kWrites, kIo };

enum class Answers : uint8_t { kOne, kAtMostOne, kMany };

// What code in a restricted space must have been granted.
enum class Capability : uint8_t { kNone, kFile, kProcess, kNetwork };

// A set of the kinds of term that a value may be.
enum class Type : uint8_t {
  kNothing = 0,
  kInt = 1,
  kFloat = 2,
  kBigInt = 4,
  kBool = 8,
  kSymbol = 16,
  kExpression = 32,  // A cons cell or ().
  kString = 64,
  kOther = 128,  // A partial application, or a variable, which may be bound to anything.
  kInteger = kInt | kBigInt,
  kNumber = kInteger | kFloat,
  kAny = 255,
};
constexpr Type operator|(Type a, Type b) {
  return static_cast<Type>(static_cast<uint8_t>(a) | static_cast<uint8_t>(b));
}
constexpr Type operator&(Type a, Type b) {
  return static_cast<Type>(static_cast<uint8_t>(a) & static_cast<uint8_t>(b));
}
constexpr bool Within(Type type, Type bound) { return (type | bound) == bound; }
constexpr bool Excludes(Type type, Type other) {
  return (type & (other | Type::kOther)) == Type::kNothing;
}

inline Type TypeOf(Term t) {
  if (IsInt(t)) return Type::kInt;
  if (IsSymbol(t)) return IsBool(t) ? Type::kBool : Type::kSymbol;
  if (t == kNil || IsCons(t)) return Type::kExpression;
  if (IsNumber(t)) return IsFloat(t) ? Type::kFloat : Type::kBigInt;
  return IsString(t) ? Type::kString : Type::kOther;
}

// `args` is Machine::args, and may hold bound variables. Returns the answer (a cursor, if it has
// many), kFail, kUndecided, or kLeave from Machine::Raise or Machine::Defer. It must not throw.
// Nothing is collected while it runs, unless it has deferred and runs a Query.
using BuiltinCode = Term (*)(Machine& m, const Term* args);

struct Builtin {
  std::string_view spelling;  // Two leading underscores hide it from programs.
  uint32_t arity = 0;
  BuiltinCode run = nullptr;
  Type result = Type::kAny;
  Effect effect = Effect::kPure;
  Answers answers = Answers::kOne;
  // The prelude function that takes over when `run` returns kUndecided.
  std::string_view relation;
  Capability needs = Capability::kNone;
  Term name = kNone;
  uint8_t primitive = 0;  // The IR operation that stands for it, if any.
  // Operands that `arity` counts and the program does not write: an integer that comes first, so
  // that one `run` can serve many rows, and the expected result, which comes last.
  Term context = kNone;
  bool sees_result = false;
  // False if it uses only its machine and the symbols, or calls Machine::Lock() itself.
  bool needs_lock = true;
  // If it has one answer only, it is not run for a caller that expects another.
  Term only_answer = kNone;
  bool is_foreign = false;  // An extension's, so the engine cannot see what it reads.
  // If it can be removed, what keeps this row for the code that still calls it.
  const Managed* keeper = nullptr;

  constexpr uint32_t Written() const {
    return arity - (context != kNone ? 1 : 0) - (sees_result ? 1 : 0);
  }
};

constexpr Builtin AlwaysTrue(Builtin builtin) {
  builtin.only_answer = kTrue;
  return builtin;
}

}  // namespace mj
