// Finding effects as they happen, where inference cannot follow a call.
#pragma once

#include "runtime/runtime.h"

namespace mj {

struct EffectGuard final : Extension {
  explicit EffectGuard(Runtime&) {}

  // If set, code calls it with the name and Effect of each builtin that is about to write or to do
  // input or output, and it may raise. Program::TouchAll() must follow a change.
  Function* check = nullptr;
};

}  // namespace mj
