// The words that may stand in the place of a file, such as `check`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/base/options.h"

namespace mj::command {

struct Subcommand {
  const char* name;
  const char* usage;
  const char* effect;
  // Takes the words after the name, and returns the exit status.
  int (*run)(const Options& options, const std::vector<std::string>& words);
};

std::span<const Subcommand> Subcommands();

}  // namespace mj::command
