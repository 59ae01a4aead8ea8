#include "seams/engine.h"

#include <absl/strings/str_format.h>

#include "frontend/diagnostics.h"
#include "frontend/frontend.h"
#include "jit/tiering.h"
#include "runtime/machine/profile.h"
#include "seams/aot/libraries.h"
#include "seams/check/calls.h"
#include "seams/check/confluence.h"
#include "seams/ending.h"
#include "seams/install.h"
#include "seams/support.h"
#include "seams/trace.h"

namespace mj {

struct Engine::Parts {
  explicit Parts(Options options) : runtime(std::move(options)), frontend(runtime) {
    if (std::getenv("METTA_JIT_PERF") != nullptr) runtime.options.perf = true;
    if (runtime.options.profile) runtime.machine.profile = &profile.emplace();
    runtime.hooks.safepoint.Add(std::bind_front(&Parts::CarriesOn, this));
    InstallTracing(runtime);
    for (const auto install :
         {InstallAutomaticCaching, InstallMemo, InstallTabling, InstallAnnotations,
          InstallGuardedEvaluation, InstallSpaces, InstallNativeSpaces, InstallSnapshots,
          InstallLimits, InstallThreads, InstallExplain, InstallLibraries, InstallPlugins,
          InstallCompiledLibraries, InstallConformance, InstallMeters, InstallPythonSupport}) {
      install(runtime);
    }
    if (runtime.options.jit != JitMode::kOff) tiering.emplace(runtime);
  }

  bool CarriesOn(Machine& m) const {
    if (!interrupted && exit_status == kNoExit) return true;
    m.Raise(Formal(m, "metta_control_signal", {Word(m, "interrupted")}), "interrupted",
            Error::Kind::kFatal);
    return false;
  }

  static constexpr int kNoExit = -1;
  std::atomic<int> exit_status = kNoExit;
  std::atomic<bool> interrupted = false;  // Until the run ends, so that every thread stops.
  Runtime runtime;
  Frontend frontend;
  std::optional<jit::Tiering> tiering;
  std::optional<Profile> profile;
};

Engine::Engine(Options options) : parts_(std::make_unique<Parts>(std::move(options))) {}

Engine::~Engine() {
  runtime().hooks.engine_ending.Notify();
  const std::string reports = runtime().Get<Ending>().TakeReports();
  if (!reports.empty()) std::fputs(reports.c_str(), runtime().options.diagnostics);
}

Engine::Failure Engine::Close() {
  runtime().hooks.engine_ending.Notify();
  Ending& ending = runtime().Get<Ending>();
  ending.closing.Notify();
  const std::string reports = ending.TakeReports();
  return reports.empty() ? Failure() : reports;
}

Engine::Failure Engine::RunFile(const std::string& path) {
  Frontend& frontend = parts_->frontend;
  if (aot::IsCompiledLibrary(path)) {
    Machine& m = parts_->runtime.machine;
    if (aot::RunAsProgram(m, m.runtime.program.self(), path,
                          [this](uint32_t source) { return !Run(source); }))
      return {};
    return LastFailure();
  }
  const uint32_t source = frontend.sources.Add(path);
  if (const std::error_code failure = frontend.sources[source].Open()) {
    return "metta-jit: error: cannot read `" + path + "`: " + failure.message() + "\n";
  }
  frontend.loaded.Note(parts_->runtime.program.self(), path);
  return Run(source);
}

Engine::Failure Engine::RunText(std::string text, std::string name) {
  Sources& sources = parts_->frontend.sources;
  const uint32_t source = sources.Add(std::move(name));
  sources[source].SetText(std::move(text));
  return Run(source);
}

Engine::Failure Engine::Run(uint32_t source) {
  if (ExitStatus()) return "";
  Runtime& runtime = parts_->runtime;
  const auto write = [&](const std::vector<std::string>& answers) {
    if (Frontend::Of(runtime.machine).admits_form) return;
    // A form that had to be interrupted may have millions.
    constexpr size_t kMostAfterInterrupt = 20;
    size_t written = 0;
    while (written < answers.size() && (written < kMostAfterInterrupt || !parts_->interrupted)) {
      runtime.WriteLine(answers[written++]);
    }
    if (written < answers.size()) {
      runtime.WriteLine(absl::StrCat("; and ", answers.size() - written, " more answers"));
    }
    std::fflush(runtime.options.output);
  };
  parts_->interrupted = false;
  const bool fine = parts_->frontend.Run({source, runtime.program.self_scope(), write});
  parts_->interrupted = false;
  return fine ? Failure() : LastFailure();
}

Engine::Failure Engine::LastFailure() {
  Machine& m = parts_->runtime.machine;
  if (!ExitStatus() && m.error.complete && m.error.kind == Error::Kind::kFatal) {
    parts_->exit_status = ExitStatusIn(m, m.value).value_or(Parts::kNoExit);
  }
  return ExitStatus() ? "" : Describe(m, parts_->frontend.sources, m.error);
}

void Engine::RequestExit(int status) {
  int none = Parts::kNoExit;
  parts_->exit_status.compare_exchange_strong(none, status);
  parts_->runtime.machine.Attend();
}

std::optional<int> Engine::ExitStatus() const {
  const int status = parts_->exit_status;
  return status != Parts::kNoExit ? std::optional(status) : std::nullopt;
}

void Engine::Interrupt() {
  parts_->interrupted = true;
  parts_->runtime.machine.Attend();
}

bool Engine::ToggleTrace(const std::string& name) { return runtime().Get<Tracer>().Toggle(name); }

std::vector<std::string> Engine::TracedButNotCalled() {
  return runtime().Get<Tracer>().NotCalled();
}

std::string Engine::ProfileReport() { return parts_->profile ? parts_->profile->Report() : ""; }

Engine::Findings Engine::CheckFile(const std::string& path) {
  auto& checker = parts_->runtime.Get<CallChecker>();
  checker.Start();
  const Failure failure = RunFile(path);
  Findings findings{failure.value_or(""), failure.has_value()};
  for (const CallChecker::Finding& finding : checker.Finish()) {
    findings.problems += finding.text;
    findings.has_errors |= finding.is_error;
  }
  findings.rules = ReportOnRules(parts_->runtime.machine);
  return findings;
}

Runtime& Engine::runtime() { return parts_->runtime; }

std::string Engine::Statistics() {
  const Stats& stats = parts_->runtime.stats;
  return absl::StrFormat(
      "lowered: %d bodies\n%scollector: %d minor and %d full collections, %.1f ms\n", stats.lowered,
      (parts_->tiering ? parts_->tiering->Report() : "") + aot::Statistics(parts_->runtime),
      stats.minor_collections, stats.full_collections, stats.collector_time.count() * 1000);
}

}  // namespace mj
