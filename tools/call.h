// What the command line asks for.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "runtime/base/options.h"
#include "tools/subcommands.h"

namespace mj::command {

struct Call {
  Options options;  // Its `arguments` are the file or the subcommand, and the words after it.
  const Subcommand* subcommand = nullptr;
  std::vector<std::string> expressions;
  bool interactive = false;
  bool stats = false;
};

// Gives an exit status instead, once it has printed the help, the version or what is wrong.
std::variant<Call, int> ParseCall(int argc, char** argv);

}  // namespace mj::command
