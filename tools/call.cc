#include "tools/call.h"

#include <absl/strings/str_format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <map>

#include "ir/passes/pipeline.h"
#include "tools/report.h"

namespace mj::command {
namespace {

class Help final : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App*, std::string) const override {
    std::string usage = "\nUsage:\n";
    const auto add = [&usage](const char* words, const char* effect) {
      absl::StrAppendFormat(&usage, "  metta-jit [OPTION...] %-24s %s\n", words, effect);
    };
    add("FILE [ARG...]", "Run a program; - is standard input");
    add("", "Start the REPL");
    for (const Subcommand& subcommand : Subcommands()) add(subcommand.usage, subcommand.effect);
    return usage;
  }
};

void DescribeInput(CLI::App& app, Call& call) {
  app.add_option("-e", call.expressions, "Run EXPR as a ! form, after FILE if there is one")
      ->type_name("EXPR")
      ->allow_extra_args(false);
  app.add_flag("-i", call.interactive, "Start the REPL after FILE and each EXPR");
  app.add_option("-L", call.options.library_paths, "Look in DIR for (library NAME)")
      ->type_name("DIR")
      ->allow_extra_args(false);
}

template <class Number>
CLI::Option* AddNumber(CLI::App& app, const char* name, Number& number, const char* effect,
                       uint64_t least, uint64_t most) {
  return app.add_option(name, number, effect)
      ->type_name("N")
      ->check(CLI::Range(least, most).description(""));
}

void DescribeTiers(CLI::App& app, Options& options) {
  const std::map<std::string, JitMode> modes{
      {"auto", JitMode::kAuto}, {"off", JitMode::kOff}, {"eager", JitMode::kEager}};
  app.add_option_function<std::string>(
         "--jit", [&options, modes](const std::string& mode) { options.jit = modes.at(mode); },
         "Compile hot code (auto), nothing (off), or everything (eager)")
      ->type_name("TIER")
      ->check(CLI::IsMember(modes).description(""));
  AddNumber(app, "--jit-threshold", options.jit_threshold, "Calls that make a function hot", 1,
            UINT32_MAX);
  std::vector<std::string> passes = ir::PassNames();
  passes.emplace_back("all");
  app.add_option("--disable-pass", options.disabled_passes, "Optimise without PASS, or `all`")
      ->type_name("PASS")
      ->allow_extra_args(false)
      ->check(CLI::IsMember(passes).description(""));
}

void DescribeViews(CLI::App& app, Call& call) {
  Options& options = call.options;
  app.option_defaults()->group("Looking inside");
  app.add_option("--trace", options.traced, "Show each call of NAME, and its answers")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_flag("--stats", call.stats,
               "Say what was compiled, and the time in LLVM and the collector");
  app.add_flag("--profile", options.profile, "Say where the time went, function by function");
  app.add_flag("--perf", options.perf, "Name compiled code for perf, in a map and a jitdump file");
  app.add_flag("--dump-ir", options.dump_ir, "Print the IR of each function as it is lowered");
  app.add_option("--dump-ir-after", options.dump_ir_after,
                 "Optimise each function at once, and print its IR after PASS")
      ->type_name("PASS")
      ->check(CLI::IsMember(ir::PassNames()).description(""));
  app.add_flag("--dump-llvm", options.dump_llvm, "Print the LLVM IR of what is compiled");
  app.add_flag("--gc-stress", options.gc_stress, "Collect at nearly every safepoint");
}

void DescribeLimits(CLI::App& app, Limits& limits, size_t& memory_mb) {
  app.option_defaults()->group("Limits");
  AddNumber(app, "--max-memory", memory_mb, "Most live data, in MB", 1, uint64_t{1} << 40)
      ->type_name("MB");
  app.option_defaults()->always_capture_default();
  AddNumber(app, "--max-depth", limits.frames, "Most calls waiting for an answer", 1, INT64_MAX);
  // GMP counts limbs in an int.
  AddNumber(app, "--max-integer-bits", limits.integer_bits, "Largest integer, in bits", 1,
            uint64_t{1} << 36);
  // The compiler recurses on the native stack.
  AddNumber(app, "--max-nesting", limits.nesting, "Deepest nesting of code", 16, 4000);
  AddNumber(app, "--max-expansion", limits.expansions,
            "Most parts that translator rules make in one function", 1, INT32_MAX);
  AddNumber(app, "--max-specialisations", limits.specialisations,
            "Versions of a function, past which callers share a general one", 1, INT32_MAX);
  AddNumber(app, "--max-threads", limits.threads, "Most threads; further work waits for one", 1,
            INT32_MAX);
}

// Works out what the words after the options mean.
void Resolve(Call& call) {
  std::vector<std::string>& words = call.options.arguments;
  if (words.empty()) {
    if (!call.expressions.empty() || call.interactive) return;
    call.interactive = isatty(STDIN_FILENO) != 0;
    if (!call.interactive) words.emplace_back("-");
    return;
  }
  if (words[0].size() > 1 && words[0][0] == '-') throw CLI::ExtrasError({words[0]});
  for (const Subcommand& subcommand : Subcommands()) {
    if (words[0] == subcommand.name) call.subcommand = &subcommand;
  }
  if (call.subcommand != nullptr && (!call.expressions.empty() || call.interactive)) {
    throw CLI::ValidationError(words[0] + " goes with neither -e nor -i");
  }
}

}  // namespace

std::variant<Call, int> ParseCall(int argc, char** argv) {
  Call call;
  size_t memory_mb = 0;
  CLI::App app("Runs MeTTa programs, compiling their hot equations to native code.", "metta-jit");
  app.formatter(std::make_shared<Help>());
  app.set_version_flag("--version", "metta-jit " MJ_VERSION);
  app.prefix_command();
  DescribeInput(app, call);
  DescribeTiers(app, call.options);
  DescribeViews(app, call);
  DescribeLimits(app, call.options.limits, memory_mb);
  try {
    app.parse(argc, argv);
    call.options.arguments = app.remaining();
    Resolve(call);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  call.options.limits.memory_bytes = memory_mb << 20;
  call.options.progress = IsCapableTerminal(stderr);
  return call;
}

}  // namespace mj::command
