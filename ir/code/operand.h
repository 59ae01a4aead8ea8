// What an instruction reads: a register, or a constant.
#pragma once

#include <absl/container/inlined_vector.h>

#include "runtime/terms/term.h"

namespace mj::ir {

// One word, in which a register has the bits of a slot, since no constant has those.
class Operand {
 public:
  // kNone is no operand.
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Operand(Term constant = kNone) : word_(constant) {
    MJ_ASSERT(!IsSlot(constant), "a slot is no constant");
  }
  static constexpr Operand Register(uint32_t number) {
    Operand operand;
    operand.word_ = Slot(number);
    return operand;
  }
  bool operator==(const Operand&) const = default;

  constexpr bool IsRegister() const { return IsSlot(word_); }
  constexpr uint32_t reg() const { return SlotNumber(word_); }
  constexpr Term constant() const {
    MJ_ASSERT(!IsRegister(), "a register has no value until the code runs");
    return word_;
  }
  // Is it a constant for which `test` holds?
  constexpr bool Is(bool (*test)(Term)) const { return !IsRegister() && test(word_); }

 private:
  Term word_;
};

using Operands = absl::InlinedVector<Operand, 8>;

}  // namespace mj::ir
