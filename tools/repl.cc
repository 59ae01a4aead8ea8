#include "tools/repl.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <iostream>
#include <span>

#include "engine/inspect.h"
#include "tools/line_editor.h"
#include "tools/report.h"

namespace mj::command {
namespace {

// A signal handler has no other way to find it.
std::atomic<Engine*> engine_to_interrupt = nullptr;

void OnInterrupt(int) {
  // The terminal has echoed ^C, or holds a half-written entry.
  std::ignore = write(STDERR_FILENO, "\n", 1);
  if (Engine* engine = engine_to_interrupt.load()) engine->Interrupt();
}

std::string Trimmed(const std::string& text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

void Complain(const std::string& message) { Report("metta-jit: error: " + message + "\n"); }

class Repl {
 public:
  explicit Repl(Engine& engine)
      : engine_(engine), editor_(std::bind_front(&Repl::Completions, this)) {}

  void Run() {
    while (!ended_ && !engine_.ExitStatus()) {
      const std::string entry = ReadEntry();
      if (entry.empty()) continue;
      editor_.Remember(entry);
      ++entries_;
      entry.size() > 1 && entry[0] == ':' ? RunCommand(entry) : Enter(entry);
      std::fflush(stdout);
      // Ctrl-D at a `readln!` ends that read only.
      std::cin.clear();
      std::clearerr(stdin);
    }
  }

 private:
  struct Command {
    const char* name;
    const char* operand;  // Empty if it takes none.
    const char* effect;
    void (Repl::*run)(const std::string& operand);
  };
  static std::span<const Command> Commands() {
    static constexpr Command kCommands[] = {
        {":help", "", "Show this", &Repl::Help},
        {":load", "FILE", "Run a file", &Repl::Load},
        {":time", "EXPR", "Run EXPR, and say how long it took", &Repl::Time},
        {":type", "EXPR", "Show the types of EXPR", &Repl::Type},
        {":trace", "NAME", "Start or stop showing a function's calls and answers", &Repl::Trace},
        {":ir", "NAME", "Show a function's IR", &Repl::Show<Listing::kIr>},
        {":asm", "NAME", "Show a function's native code", &Repl::Show<Listing::kAssembly>},
        {":quit", "", "Leave, as Ctrl-D does", &Repl::Quit},
    };
    return kCommands;
  }

  // As many lines as it takes to close every form.
  std::string ReadEntry() {
    std::string text;
    do {
      const LineEditor::Outcome outcome = editor_.Read(text.empty() ? "metta>" : "  ...>", text);
      if (outcome == LineEditor::Outcome::kCancelled) return "";
      ended_ = outcome == LineEditor::Outcome::kEnd;
    } while (!ended_ && IsUnfinished(engine_, text));
    return Trimmed(text);
  }

  std::vector<std::string> Completions(const std::string& start) {
    std::vector<std::string> words = NamesStartingWith(engine_, start);
    for (const Command& command : Commands()) {
      if (std::string_view(command.name).starts_with(start)) words.emplace_back(command.name);
    }
    std::ranges::sort(words);
    return words;
  }

  bool Succeeded(const Engine::Failure& failure) {
    if (failure) Report(*failure);
    return !failure;
  }

  bool RunText(const std::string& text) {
    return Succeeded(engine_.RunText(text, absl::StrCat("<entry ", entries_, ">")));
  }

  void Enter(const std::string& text) {
    if (RunText(text) && LooksLikeCall(engine_, text)) {
      Report("metta-jit: note: this was added to &self as a fact; put `!` in front to run it\n");
    }
  }

  void RunCommand(const std::string& entry) {
    const std::string name = entry.substr(0, entry.find_first_of(" \t\n("));
    const std::string operand = Trimmed(entry.substr(name.size()));
    const auto command = std::ranges::find(Commands(), name, &Command::name);
    if (command == Commands().end()) {
      Complain("there is no command `" + name + "`; `:help` lists them");
    } else if (operand.empty() != (*command->operand == '\0')) {
      Complain("write it as `" + Trimmed(name + " " + command->operand) + "`");
    } else {
      (this->*command->run)(operand);
    }
  }

  void Help(const std::string&) {
    std::puts(
        "Write what you would in a file: an atom is added to &self, and a form after ! is run.\n"
        "An entry goes on until its parentheses close. Tab completes a name, and Ctrl-C stops\n"
        "what is running.\n");
    for (const Command& command : Commands()) {
      absl::PrintF("  %-6s %-4s  %s\n", command.name, command.operand, command.effect);
    }
  }

  void Load(const std::string& path) {
    const bool quoted = path.size() > 1 && path.front() == '"' && path.back() == '"';
    Succeeded(engine_.RunFile(quoted ? path.substr(1, path.size() - 2) : path));
  }

  void Time(const std::string& expression) {
    const auto start = std::chrono::steady_clock::now();
    RunText(expression.starts_with('!') ? expression : "!" + expression);
    const std::chrono::duration<double, std::milli> span = std::chrono::steady_clock::now() - start;
    absl::PrintF("; %.3f ms\n", span.count());
  }

  // The line break ends a comment.
  void Type(const std::string& expression) { RunText("!(get-type " + expression + "\n)"); }

  void Trace(const std::string& name) {
    absl::PrintF("; %s %s\n", engine_.ToggleTrace(name) ? "tracing" : "no longer tracing", name);
  }

  template <Listing kListing>
  void Show(const std::string& name) {
    std::string text;
    Succeeded(List(engine_, name, kListing, text));
    std::fputs(text.c_str(), stdout);
  }

  void Quit(const std::string&) { ended_ = true; }

  Engine& engine_;
  LineEditor editor_;
  size_t entries_ = 0;
  bool ended_ = false;
};

}  // namespace

void RunRepl(Engine& engine) {
  if (isatty(STDIN_FILENO) != 0) {
    std::fputs("metta-jit " MJ_VERSION ". Try !(+ 1 2), or :help.\n", stderr);
  }
  // `readln!` must leave the following entries unread.
  std::setvbuf(stdin, nullptr, _IONBF, 0);
  engine_to_interrupt = &engine;
  const auto before = std::signal(SIGINT, OnInterrupt);
  Repl(engine).Run();
  std::signal(SIGINT, before);
  engine_to_interrupt = nullptr;
}

}  // namespace mj::command
