// How many answers a body can give, and of what kinds. The count follows the choice points that may
// still stand when it returns.
#pragma once

#include <absl/functional/function_ref.h>

#include "ir/code/code.h"

namespace mj::ir {

struct AnswerCount {
  bool operator==(const AnswerCount&) const = default;

  bool many = false;
  bool fails = false;
  bool opens = false;           // It may make variables.
  Type kinds = Type::kNothing;  // Of its answers.
};
constexpr AnswerCount kAnyCount{true, true, true, Type::kAny};

// `open` says whether a value may hold a variable: here the arguments, and in the two callbacks any
// value so far. The first gives the count of a `call` or a `dispatch`, and the second says whether
// an instruction may take its `unbound` branch.
AnswerCount CountAnswers(const Code& code, bool open,
                         absl::FunctionRef<AnswerCount(const Instruction&, bool open)> of_call,
                         absl::FunctionRef<bool(const Instruction&, bool open)> meets_unbound);

}  // namespace mj::ir
