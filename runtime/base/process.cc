#include "runtime/base/process.h"

#include <absl/cleanup/cleanup.h>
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

#include "runtime/base/whole_files.h"

namespace mj {
namespace {

std::vector<std::string> Environment(std::vector<std::string> settings) {
  std::vector<std::string> dropped{
      "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_COMMON_DIR=", "GIT_OBJECT_DIRECTORY="};
  for (const std::string& setting : settings) {
    dropped.push_back(setting.substr(0, setting.find('=') + 1));
  }
  for (char** at = environ; *at != nullptr; ++at) {
    const auto is_named = [at](const std::string& name) {
      return std::string_view(*at).starts_with(name);
    };
    if (std::ranges::none_of(dropped, is_named)) settings.emplace_back(*at);
  }
  return settings;
}

std::vector<char*> NullTerminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

std::string ContentOf(int file) {
  std::string bytes(std::max<off_t>(lseek(file, 0, SEEK_END), 0), '\0');
  bytes.resize(std::max<ssize_t>(pread(file, bytes.data(), bytes.size(), 0), 0));
  absl::StripTrailingAsciiWhitespace(&bytes);
  return bytes;
}

}  // namespace

std::string ProcessResult::Summary() const {
  constexpr size_t kMostBytes = 2000;
  // A character that is cut short must have something after it to be replaced.
  const std::string all = output + "\n" + errors + "   ";
  std::string text;
  utf8::replace_invalid(all.end() - std::min(all.size(), kMostBytes), all.end(),
                        std::back_inserter(text));
  absl::StripAsciiWhitespace(&text);
  return text;
}

ProcessResult RunProcess(const std::string& folder, std::vector<std::string> words,
                         std::vector<std::string> settings) {
  const auto not_started = [program = words[0]](int cause) {
    return ProcessResult{.errors = "`" + program + "` " + SystemFault("run", cause)};
  };
  // Unlike a pipe, a file does not keep us waiting for a server that the program leaves running.
  const int output = memfd_create("output", MFD_CLOEXEC);
  const int errors = memfd_create("errors", MFD_CLOEXEC);
  const int status = memfd_create("status", MFD_CLOEXEC);
  const absl::Cleanup close_files = [=] {
    for (const int file : {output, errors, status}) close(file);
  };
  if (std::min({output, errors, status}) < 0) return not_started(errno);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, status, 3);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  // waitpid() gives no status to a host that ignores SIGCHLD, so a shell writes it down.
  words.insert(words.begin(), {"/bin/sh", "-c", R"("$@" 3>&-; echo $? >&3)", "sh"});
  std::vector<std::string> environment = Environment(std::move(settings));
  pid_t child = 0;
  const int fault = posix_spawn(&child, words[0].c_str(), &actions, nullptr,
                                NullTerminated(words).data(), NullTerminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (fault != 0) return not_started(fault);
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return {ContentOf(status) == "0", ContentOf(output), ContentOf(errors)};
}

}  // namespace mj
