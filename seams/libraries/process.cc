#include "seams/libraries/process.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utf8cpp/utf8/checked.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <system_error>

namespace mj {
namespace {

std::vector<char*> Environment() {
  constexpr std::array kDropped{
      "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_COMMON_DIR=", "GIT_OBJECT_DIRECTORY="};
  std::vector<char*> kept;
  for (char** at = environ; *at != nullptr; ++at) {
    const auto is_named = [at](const char* name) {
      return std::string_view(*at).starts_with(name);
    };
    if (std::ranges::none_of(kDropped, is_named)) kept.push_back(*at);
  }
  kept.push_back(nullptr);
  return kept;
}

std::string EndOf(int file) {
  constexpr off_t kMostBytes = 2000;
  std::string bytes(kMostBytes, '\0');
  const off_t from = std::max<off_t>(lseek(file, 0, SEEK_END) - kMostBytes, 0);
  bytes.resize(std::max<ssize_t>(pread(file, bytes.data(), bytes.size(), from), 0));
  absl::StripAsciiWhitespace(&bytes);
  // A character that is cut short must have something after it to be replaced.
  bytes += "   ";
  std::string text;
  utf8::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(text));
  absl::StripTrailingAsciiWhitespace(&text);
  return text;
}

}  // namespace

Outcome RunProcess(const std::string& folder, std::vector<std::string> words) {
  const auto not_started = [&](int cause) {
    return Outcome{false,
                   "cannot run `" + words[0] + "`: " + std::generic_category().message(cause)};
  };
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  // Unlike a pipe, a file does not keep us waiting for a server that the program leaves running.
  const int output = memfd_create("output", MFD_CLOEXEC);
  if (output < 0) return not_started(errno);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int fault =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), Environment().data());
  posix_spawn_file_actions_destroy(&actions);

  int status = -1;
  if (fault == 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  const Outcome outcome = fault != 0 ? not_started(fault) : Outcome{status == 0, EndOf(output)};
  close(output);
  return outcome;
}

}  // namespace mj
