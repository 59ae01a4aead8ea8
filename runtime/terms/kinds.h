// The kinds of term, as sets. Builtins, the IR, its analyses and both back ends all use this one
// model.
#pragma once

#include "runtime/terms/term.h"

namespace mj {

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
constexpr Type& operator|=(Type& a, Type b) { return a = a | b; }
constexpr bool MayBe(Type type, Type kinds) { return (type & kinds) != Type::kNothing; }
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

}  // namespace mj
