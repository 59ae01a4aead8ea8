// `take` and `top`.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallFirstAnswers(Seams& seams);

}  // namespace mj
