// The embedding API. An Engine owns all state, so two in one process do not see each other.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/options.h"

namespace mj {

class Runtime;
struct Load;
struct Seams;

class Engine {
 public:
  // An error as a person reads it, with its place and source line. Nothing means success.
  using Failure = std::optional<std::string>;

  explicit Engine(Options options = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // These load a program into &self, and write each answer of its `!` forms to the output.
  Failure RunFile(const std::string& path);
  // `name` stands for the text in errors.
  Failure RunText(std::string text, std::string name = "<text>");

  // Ends the run that is under way with an error that no `catch` takes. Any thread may call it,
  // and so may a signal handler.
  void Interrupt();
  // The same, with no message and for good: every later run fails at once.
  void RequestExit(int status);
  // The status that RequestExit() or the program has asked for, as with Python's `sys.exit`. The
  // run that this ended has an empty Failure.
  std::optional<int> ExitStatus() const;

  // Stops the threads and closes the extensions, for a process that is about to end and will not
  // destroy the engine. Gives the errors that nobody has seen, such as those of futures.
  Failure Close();

  // Adds a name to Options::traced or takes it out, and returns whether it is there now.
  bool ToggleTrace(const std::string& name);
  std::vector<std::string> TracedButNotCalled();

  // Loads a program without running its work, and looks for mistakes in it.
  struct Findings {
    std::string problems;  // Errors and warnings, each with its place.
    bool has_errors = false;
    std::string rules;  // The report on confluence and termination.
  };
  Findings CheckFile(const std::string& path);

  // For tools and extensions that are written in C++.
  Runtime& runtime();
  Seams& seams();

  // What was compiled, and where the time went.
  std::string Statistics();
  // Each function's calls and time, if Options::profile is set.
  std::string ProfileReport();

 private:
  struct Parts;
  Failure Run(const std::function<bool(const Load&)>& start);
  Failure LastFailure();

  std::unique_ptr<Parts> parts_;
};

}  // namespace mj
