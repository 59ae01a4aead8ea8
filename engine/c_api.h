// The C interface as a whole: the calls of seams/abi/, and those that make and end an engine.
#pragma once

#include "seams/abi/metta.h"

namespace mj::abi {

const mj_api& Api();

}  // namespace mj::abi
