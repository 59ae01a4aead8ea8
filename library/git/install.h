// `git-import!`.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallGit(Seams& seams);

}  // namespace mj
