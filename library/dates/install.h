// lib_datetime.
#pragma once

#include "seams/seams.h"

namespace mj {

void InstallDates(Seams& seams);

}  // namespace mj
