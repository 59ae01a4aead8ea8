#include "tools/subcommands.h"

#include "engine/engine.h"
#include "tools/compile.h"
#include "tools/report.h"

namespace mj::command {
namespace {

int Check(const Options& options, const std::vector<std::string>& words) {
  if (words.size() != 1) {
    return RefuseCall("check takes one FILE, and its options come before the word");
  }
  const Engine::Findings findings =
      Engine(options).CheckFile(words[0] == "-" ? "/dev/stdin" : words[0]);
  std::fputs(findings.rules.c_str(), stdout);
  Report(findings.problems);
  return findings.has_errors ? kError : 0;
}

constexpr Subcommand kSubcommands[] = {
    {"check", "check FILE", "Look for mistakes without running it", Check},
    {"compile", "compile FILE -o OUT.so", "Make a library of native code", Compile},
};

}  // namespace

std::span<const Subcommand> Subcommands() { return kSubcommands; }

}  // namespace mj::command
