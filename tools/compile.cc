#include "tools/compile.h"

#include <CLI/CLI.hpp>
#include <filesystem>

#include "engine/engine.h"
#include "jit/aot/compile.h"
#include "seams/seams.h"
#include "tools/report.h"

namespace mj::command {

int Compile(const Options& options, const std::vector<std::string>& words) {
  aot::Job job;
  std::string cpu;
  std::vector<std::string> folders;
  CLI::App app("Compiles a MeTTa file, with the files that it imports, to a shared object.",
               "metta-jit compile");
  app.add_option("FILE", job.source, "The library's source")->required();
  app.add_option("-o", job.output, "Write OUT, and not FILE with the extension .so")
      ->type_name("OUT");
  app.add_option("-L", folders, "Look in DIR for (library NAME)")
      ->type_name("DIR")
      ->allow_extra_args(false);
  app.add_option("--cpu", cpu, "Make code for any processor (baseline), or for this one (native)")
      ->check(CLI::IsMember({"baseline", "native"}));
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  if (job.output.empty()) job.output = std::filesystem::path(job.source).replace_extension(".so");
  job.for_this_cpu = cpu == "native";
  Options all = options;
  all.library_paths.insert(all.library_paths.end(), folders.begin(), folders.end());
  job.has_frame_pointers = all.perf;
  all.jit = JitMode::kOff;
  all.perf = all.profile = false;
  Engine engine(std::move(all));
  const Engine::Failure failure = aot::Compile(engine.seams().frontend, job);
  if (failure) Report(*failure);
  return failure ? kError : 0;
}

}  // namespace mj::command
