// The subcommand `compile`.
#pragma once

#include <string>
#include <vector>

#include "runtime/base/options.h"

namespace mj::command {

int Compile(const Options& options, const std::vector<std::string>& words);

}  // namespace mj::command
