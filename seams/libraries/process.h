// Running another program, with no shell between.
#pragma once

#include <string>
#include <vector>

namespace mj {

struct Outcome {
  bool succeeded = false;
  std::string output;  // The end of what it wrote, or why it did not start.
};

// Looks for `words[0]` in PATH, and runs it in `folder` with no input. The variables by which git
// would find some other repository, as they are set inside a git hook, are not passed on.
Outcome RunProcess(const std::string& folder, std::vector<std::string> words);

}  // namespace mj
