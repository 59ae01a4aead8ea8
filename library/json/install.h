// lib_json.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallJson(Seams& seams);

}  // namespace mj
