// The runtime functions that generated code calls, bound by address through one table.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/machine/machine.h"

namespace mj::jit {

// Each takes the machine and some words, and returns a word. A rare one keeps its caller's
// registers, so that it costs the common path nothing. A stub has the signature of an entry.
#define MJ_HELPERS(MJ_HELPER)         \
  MJ_HELPER(Allocate, kRare)          \
  MJ_HELPER(BoxFloat, kRare)          \
  MJ_HELPER(Lock, kRare)              \
  MJ_HELPER(Undo, kRare)              \
  MJ_HELPER(UnwindWithAnswer, kPlain) \
  MJ_HELPER(NoteError, kPlain)        \
  MJ_HELPER(FinishList, kPlain)       \
  MJ_HELPER(Release, kPlain)          \
  MJ_HELPER(Primitive, kPlain)        \
  MJ_HELPER(Unify, kPlain)            \
  MJ_HELPER(TryUnify, kPlain)         \
  MJ_HELPER(MatchConstant, kPlain)    \
  MJ_HELPER(CopyArguments, kPlain)    \
  MJ_HELPER(OpenMatch, kPlain)        \
  MJ_HELPER(OpenJoined, kPlain)       \
  MJ_HELPER(DropChoice, kPlain)       \
  MJ_HELPER(EndCatch, kPlain)         \
  MJ_HELPER(Backtrack, kStub)         \
  MJ_HELPER(BacktrackAtBottom, kStub) \
  MJ_HELPER(RetryAtBottom, kStub)     \
  MJ_HELPER(Interrupt, kStub)         \
  MJ_HELPER(SeekBottom, kStub)        \
  MJ_HELPER(Deoptimise, kStub)        \
  MJ_HELPER(Suspend, kStub)

// Deoptimise and Suspend take a resume point's live values: the first in registers and the rest in
// Registers::spilled, or else the address of them all.
constexpr size_t kPassedInRegisters = 4;
constexpr size_t kMostPassed = kPassedInRegisters + sizeof(Registers::spilled) / sizeof(Term);

enum class Helper : uint8_t {
#define MJ_HELPER(name, convention) k##name,
  MJ_HELPERS(MJ_HELPER)
#undef MJ_HELPER
      kCount
};

struct Helpers {
  enum class Convention : uint8_t { kPlain, kRare, kStub };
  struct Row {
    uintptr_t address;
    Convention convention;
  };

  std::array<Row, static_cast<size_t>(Helper::kCount)> rows;
};

const Helpers& RuntimeHelpers();

}  // namespace mj::jit
