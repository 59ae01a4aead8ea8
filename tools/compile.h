// The subcommand `compile`.
#pragma once

#include <string>
#include <vector>

#include "runtime/options.h"

namespace mj::command {

int Compile(const Options& options, const std::vector<std::string>& words);

}  // namespace mj::command
