// The metta-jit command.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstring>
#include <iostream>
#include <iterator>
#include <map>
#include <new>

#include "runtime/memory/pages.h"
#include "seams/engine.h"

namespace {

constexpr int kError = 1;
constexpr int kWrongCall = 2;

struct Call {
  mj::Options options;
  std::vector<std::string> expressions;
  bool checks = false;
  bool stats = false;
  size_t memory_mb = 0;
};

void Describe(CLI::App& app, Call& call) {
  mj::Options& options = call.options;
  const std::map<std::string, mj::JitMode> modes{
      {"auto", mj::JitMode::kAuto}, {"off", mj::JitMode::kOff}, {"eager", mj::JitMode::kEager}};
  app.set_version_flag("--version", "metta-jit " MJ_VERSION);
  app.footer(
      "Usage with a program: metta-jit [OPTIONS] FILE [ARG...]\nA FILE of - is standard input.\n\n"
      "To look for mistakes without running it: metta-jit [OPTIONS] check FILE");
  app.prefix_command();
  app.add_option("-e", call.expressions, "Run EXPR as a ! form, after FILE if there is one")
      ->type_name("EXPR")
      ->allow_extra_args(false);
  app.add_option("-L", options.library_paths, "Look in DIR for (library NAME)")
      ->type_name("DIR")
      ->allow_extra_args(false);
  app.add_option_function<std::string>(
         "--jit", [&options, modes](const std::string& mode) { options.jit = modes.at(mode); },
         "Compile hot code (auto), nothing (off), or everything before it runs (eager)")
      ->type_name("TIER")
      ->check(CLI::IsMember(modes));
  app.add_option("--jit-threshold", options.jit_threshold, "Calls that make a function hot")
      ->check(CLI::PositiveNumber);
  app.add_flag("--dump-ir", options.dump_ir, "Print the IR of each function as it is lowered");
  app.add_flag("--dump-llvm", options.dump_llvm, "Print the LLVM IR of what is compiled");
  app.add_flag("--stats", call.stats,
               "Say what was compiled, and the time in LLVM and the collector");
  app.add_flag("--perf", options.perf, "Name compiled code for perf, in a map and a jitdump file");
  app.add_flag("--profile", options.profile, "Say where the time went, function by function");
  app.add_flag("--gc-stress", options.gc_stress, "Collect at nearly every safepoint");
  app.add_option("--max-memory", call.memory_mb, "Most live data, in MB")
      ->check(CLI::PositiveNumber);
  app.add_option("--max-depth", options.limits.frames, "Most calls waiting for an answer")
      ->check(CLI::PositiveNumber);
  app.add_option("--max-integer-bits", options.limits.integer_bits, "Largest integer, in bits")
      ->check(CLI::PositiveNumber);
  app.add_option("--max-nesting", options.limits.nesting, "Deepest nesting of code")
      ->check(CLI::Range(16, 4000));
}

mj::Engine::Failure Check(mj::Engine& engine, const std::string& file) {
  const mj::Engine::Findings findings = engine.CheckFile(file);
  std::fputs(findings.rules.c_str(), stdout);
  if (findings.has_errors) return findings.problems;
  std::fputs(findings.problems.c_str(), stderr);
  return std::nullopt;
}

mj::Engine::Failure RunAll(mj::Engine& engine, const Call& call) {
  if (call.checks) return Check(engine, call.options.arguments[1]);
  mj::Engine::Failure failure;
  if (!call.options.arguments.empty()) {
    const std::string& file = call.options.arguments[0];
    failure = file == "-"
                  ? engine.RunText({std::istreambuf_iterator<char>(std::cin), {}}, "<stdin>")
                  : engine.RunFile(file);
  }
  for (const std::string& expression : call.expressions) {
    if (failure) break;
    failure =
        engine.RunText(expression.starts_with('!') ? expression : "!" + expression, "<expression>");
  }
  return failure;
}

int Main(int argc, char** argv) {
  Call call;
  CLI::App app("Runs MeTTa programs, compiling their hot equations to native code.", "metta-jit");
  Describe(app, call);
  try {
    app.parse(argc, argv);
    call.options.arguments = app.remaining();
    const std::string first = call.options.arguments.empty() ? "" : call.options.arguments[0];
    if (first.size() > 1 && first[0] == '-') throw CLI::ExtrasError({first});
    call.checks = first == "check";
    if (call.checks && (call.options.arguments.size() != 2 || !call.expressions.empty())) {
      throw CLI::ValidationError("check takes one FILE, and its options come before the word");
    }
    if (first.empty() && call.expressions.empty()) throw CLI::RequiredError("FILE or -e EXPR");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  call.options.limits.memory_bytes = call.memory_mb << 20;

  mj::Engine engine(call.options);
  mj::Engine::Failure failure = RunAll(engine, call);
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && !failure) {
    failure = "metta-jit: error: cannot write the output\n";
  }
  if (failure) std::fputs(failure->c_str(), stderr);
  std::fputs(engine.ProfileReport().c_str(), stderr);
  if (call.stats) std::fputs(engine.Statistics().c_str(), stderr);
  // Freeing the heap and waiting for the compile thread would only keep the user waiting.
  _exit(failure ? kError : 0);
}

}  // namespace

int main(int argc, char** argv) {
  std::set_new_handler(mj::OutOfMemory);
  try {
    return Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "metta-jit: error: %s\n", error.what());
    return kError;
  }
}
