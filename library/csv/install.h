// lib_csv.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallCsv(Seams& seams);

}  // namespace mj
