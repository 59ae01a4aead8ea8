// The IR's operations, and what is known of each; see ops.def.
#pragma once

#include <string_view>

#include "runtime/machine/builtin.h"

namespace mj::ir {

enum class Op : uint8_t {
#define MJ_OP(name, ...) k##name,
#include "ir/code/ops.def"
};

enum class Family : uint8_t {
  kPlain,
  kTerminator,  // It ends its path.
  kCall,        // Of a function.
  kBuiltin,     // It runs a builtin's code.
  // The primitives.
  kArithmetic,
  kStructure,
  kAggregate,
  kOrdering,  // Of two numbers.
  kEquality,
  kLogic,
  kKindTest,
};

// Past this, `length` leaves a list to its builtin, which remembers the lengths of long ones.
constexpr int kMostCellsCounted = 32;

constexpr int kAny = -1;  // As a number of operands.

struct OpInfo {
  std::string_view spelling;
  int operands = 0;
  Family family = Family::kPlain;
  // For an operation that runs a builtin, that builtin's row has these two.
  Answers answers = Answers::kOne;
  bool makes_variables = false;
  bool only_computes = false;  // It can be left out if nothing reads its results.
  Primitive primitive = Primitive::kNone;
};

inline constexpr OpInfo kOps[] = {
#define MJ_OP(name, ...) {__VA_ARGS__},
#include "ir/code/ops.def"
};

constexpr const OpInfo& Info(Op op) { return kOps[static_cast<size_t>(op)]; }
constexpr bool IsIn(Op op, auto... families) { return ((Info(op).family == families) || ...); }

constexpr bool EndsPath(Op op) { return IsIn(op, Family::kTerminator); }
constexpr bool Opens(Op op) { return op == Op::kOpen || op == Op::kOpenJoined; }
constexpr bool IsPrimitive(Op op) { return Info(op).primitive != Primitive::kNone; }
constexpr bool RunsBuiltin(Op op) { return IsIn(op, Family::kBuiltin) || IsPrimitive(op); }
constexpr bool TakesNumbers(Op op) { return IsIn(op, Family::kArithmetic, Family::kOrdering); }
// It answers a boolean, and so can branch instead.
constexpr bool IsTest(Op op) {
  return IsIn(op, Family::kOrdering, Family::kEquality, Family::kLogic, Family::kKindTest);
}

constexpr Op OpFor(const Builtin& builtin) {
  switch (builtin.primitive) {
    case Primitive::kNone:
      return Op::kBuiltin;
#define MJ_OP(name, ...)
#define MJ_PRIMITIVE(name, ...) \
  case Primitive::k##name:      \
    return Op::k##name;
#include "ir/code/ops.def"
  }
}

}  // namespace mj::ir
