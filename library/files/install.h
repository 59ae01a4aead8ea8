// lib_file.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallFiles(Seams& seams);

}  // namespace mj
