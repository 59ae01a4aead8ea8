// Running another program. Its words reach it as they are, and no shell reads them.
#pragma once

#include <string>
#include <vector>

namespace mj {

struct ProcessResult {
  // For a message: the end of all that it wrote, or why it did not start.
  std::string Summary() const;

  bool succeeded = false;
  std::string output;  // Without the blanks at its end.
  std::string errors;
};

// Looks for `words[0]` in PATH, and runs it in `folder` with no input. Each of `settings` is
// NAME=VALUE. The variables by which git would find some other repository, as they are set inside a
// git hook, are not passed on.
ProcessResult RunProcess(const std::string& folder, std::vector<std::string> words,
                         std::vector<std::string> settings = {});

}  // namespace mj
