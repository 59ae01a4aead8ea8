// Registering the builtins of this folder.
#pragma once

#include "seams/support.h"

namespace mj {

inline void AddThreadBuiltin(Runtime& runtime, std::string_view shown, std::string_view spelling,
                             uint32_t arity, BuiltinCode run) {
  AddBuiltinFor(runtime, shown,
                {spelling, arity, run, Type::kAny, Effect::kIo, Answers::kAtMostOne});
}

void InstallFutures(Runtime& runtime);
void InstallChannels(Runtime& runtime);
void InstallMutexes(Runtime& runtime);

}  // namespace mj
