// Typing rules: a space's own say in which values pass its type checks.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallTyping(Seams& seams);

}  // namespace mj
